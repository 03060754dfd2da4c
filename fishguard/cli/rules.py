"""Rule tools."""

import typer

app = typer.Typer()
