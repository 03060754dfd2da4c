"""Logger files."""

import typer

app = typer.Typer()
