"""The `fishguard` command in the test's own process, which is quick. Bad input raises InputError."""

from typer.testing import CliRunner

from fishguard.cli import app


def run_command(*words, typed=""):
    return CliRunner().invoke(app, [*map(str, words)], input=typed, catch_exceptions=False)
