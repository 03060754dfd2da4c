"""Setting a farm up and checking it."""

import typer

app = typer.Typer()
