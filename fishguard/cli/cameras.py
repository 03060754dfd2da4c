"""Looking at pictures and footage."""

import typer

app = typer.Typer()
