"""The command line, in this process."""

from typer.testing import CliRunner

from claimcourt.cli import app


def claimcourt(command, *more):
    """What it prints. `command` is split into words; each of `more`, such as a path, is one word."""
    return CliRunner().invoke(app, [*command.split(), *map(str, more)], catch_exceptions=False).stdout
