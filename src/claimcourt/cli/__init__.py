"""The command line. Each command imports the library inside its body, so that `--help` is instant."""

import atexit
import gc
import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from claimcourt import __version__
from claimcourt.cli import (
    book,
    eval,
    export,
    fit,
    import_table,
    infer,
    merge,
    report,
    sample,
    serve,
    train,
    triage,
)
from claimcourt.errors import ClaimcourtError
from claimcourt.saving import needs_room

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,  # they would print local variables, keys among them
)
COMMANDS = {
    "train": train,
    "eval": eval,
    "report": report,
    "serve": serve,
    "infer": infer,
    "export": export,
    "book": book,
    "import": import_table,
    "fit": fit,
    "triage": triage,
    "sample": sample,
    "merge": merge,
}
for name, module in COMMANDS.items():
    app.command(name)(module.command)


def _version(asked: bool) -> None:
    if asked:
        print(f"claimcourt {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_version, help="Show the version.")] = False,
) -> None:
    """Train and test language models that decide insurance claims and say how sure they are."""


def main() -> None:
    atexit.register(gc.freeze)  # or Python's last search for garbage takes a tenth of a short run
    if isinstance(sys.stdout, TextIOWrapper):  # a name in a table may be in any script, and a terminal not
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with needs_room("the output"):
            app()
    except (ClaimcourtError, OSError) as error:
        sys.exit(f"Error: {_sentence(error)}")


def _sentence(error: Exception) -> str:
    """The system's own refusals, such as of a read-only folder, lose their errno."""
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    path = error.filename2 or error.filename
    return f"Cannot use {path}: {error.strerror.lower()}." if path else f"{error.strerror}."
