"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_CONFIG = Path("fishguard.toml")
ConfigOption = Annotated[Path, typer.Option("--config", "-c", metavar="FILE", help="The farm's config file.")]
