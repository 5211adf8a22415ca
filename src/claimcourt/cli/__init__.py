"""The command line. Each command imports the library inside its body, so that `--help` is instant."""

import sys

import typer

from claimcourt.cli import book
from claimcourt.errors import ClaimcourtError

app = typer.Typer(
    help="Train and test language models that decide insurance claims and say how sure they are.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, keys among them
)
app.callback()(lambda: None)
app.command("book")(book.command)


def main() -> None:
    try:
        app()
    except (ClaimcourtError, OSError) as error:
        sys.exit(f"Error: {error}")
