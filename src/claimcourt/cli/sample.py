"""`claimcourt sample`."""

from pathlib import Path
from typing import Annotated

import typer


def command(
    file: Annotated[Path, typer.Argument(help="The CSV file to write.")],
    rows: Annotated[int, typer.Option(min=1, help="How many claims.")] = 6_000,
    new: Annotated[bool, typer.Option("--new", help="Claims not yet decided, for triage --claims.")] = False,
    unpayable: Annotated[
        float | None,
        typer.Option(min=0, max=0.44, help="The share that is not payable.", show_default="0.44"),
    ] = None,
    unchecked: Annotated[
        bool, typer.Option("--unchecked", help="Leave empty what checks would show.")
    ] = False,
) -> None:
    """Write a table of generated claims, on which to try import and triage."""
    from claimcourt.tables.sample import write_sample

    write_sample(file, rows, new=new, unpayable=unpayable, unchecked=unchecked)
    print(f"Wrote {rows:,} claims to {file}.")
