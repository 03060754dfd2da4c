"""Running a farm: the daemon and its alarms."""

import typer

app = typer.Typer()
