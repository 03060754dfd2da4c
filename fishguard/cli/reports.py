"""Reports."""

import typer

app = typer.Typer()
