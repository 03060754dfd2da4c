"""Training, scoring and exporting detectors."""

import typer

app = typer.Typer()
