"""`claimcourt sample`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[Path, typer.Argument(help="The CSV file to write.")],
    rows: Annotated[int, typer.Option(min=1, help="How many claims.")] = 6_000,
    new: Annotated[bool, typer.Option("--new", help="Claims not yet decided, for triage --claims.")] = False,
) -> None:
    """Write a table of generated claims, on which to try import and triage."""
    from claimcourt.tables.sample import write_sample

    write_sample(file, rows, new=new)
    print(f"Wrote {rows:,} claims to {file}.")
