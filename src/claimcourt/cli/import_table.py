"""`claimcourt import`."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from claimcourt.cli.options import Dates, Decimal, Encoding, SheetName
from claimcourt.errors import ClaimcourtError, needs_extra, quoted

if TYPE_CHECKING:
    from claimcourt.tables.importing import Imported
    from claimcourt.tables.labels import UnnamedLabels

_Many = list[str] | None


def command(
    table: Annotated[Path, typer.Argument(help="A CSV file or workbook of past claims, one a row.")],
    label: Annotated[str, Option(metavar="COLUMN", help="The column that holds each decision.")],
    unpayable: Annotated[
        list[str], Option(metavar="VALUE", help="A label for a claim not paid. Repeatable.")
    ],
    out: Annotated[Path, Option(metavar="DIR", help="The task folder to write.")],
    undecided: Annotated[_Many, Option(metavar="VALUE", help="A label whose rows to leave out.")] = None,
    payable: Annotated[_Many, Option(metavar="VALUE", help="A label for a claim paid. Repeatable.")] = None,
    drop: Annotated[_Many, Option(metavar="COLUMN", help="A column that no agent may see.")] = None,
    keep: Annotated[_Many, Option(metavar="COLUMN", help="Show it, though it looks like a leak.")] = None,
    date: Annotated[
        str | None, Option(metavar="COLUMN", help="Test on the latest claims by this date.")
    ] = None,
    amount: Annotated[str | None, Option(metavar="COLUMN", help="The money claimed, for triage.")] = None,
    type: Annotated[
        _Many, Option(metavar="COLUMN=TYPE", help="Read a column as number, date, text or id. Repeatable.")
    ] = None,
    sheet: SheetName = None,
    encoding: Encoding = None,
    decimal: Decimal = None,
    dates: Dates = None,
) -> None:
    """Turn a table of past claims into a task for eval, train and serve."""
    given = dict(locals())
    with needs_extra("tables"):
        from rich.console import Console

        from claimcourt.lines.table.spec import SPEC
        from claimcourt.tables.importing import import_table
        from claimcourt.tables.labels import UnnamedLabels
        from claimcourt.tables.sheet import Hints

    try:
        with Console(stderr=True).status("Importing"):
            result = import_table(
                table, out, label=label, unpayable=unpayable, undecided=undecided or (),
                payable=payable or (), drop=drop or (), keep=keep or (), date=date, amount=amount,
                types=dict(map(_typed, type or ())), hints=Hints(sheet, encoding, decimal, dates),
            )  # fmt: skip
    except UnnamedLabels as error:
        raise ClaimcourtError(f"{error} Correct these guesses, then run:\n{_again(given, error)}") from None
    _print_columns(result)
    for note in result.notes:
        print(note)
    how = f"by {quoted(date)}" if date else "at random"
    print(f"Split {how}: {result.train:,} train and {result.test:,} test claims.")
    print(f"Wrote {out}. Drop any column that is filled in after the decision: edit {out / SPEC}.")


def _typed(option: str) -> tuple[str, str]:
    column, equals, kind = option.rpartition("=")
    if not equals:
        raise ClaimcourtError(f"--type takes COLUMN=TYPE, such as Route=text, and not {quoted(option)}.")
    return column, kind.strip().lower()


def _again(given: Mapping[str, object], error: "UnnamedLabels") -> str:
    """The command as it was given, with a guess for each label that it did not name."""
    words = ["claimcourt", "import", str(given["table"])]
    for name, value in given.items():
        if name != "table" and value is not None:
            for one in value if isinstance(value, list) else [value]:
                words += [f"--{name}", str(one)]
    for label in error.guesses:
        words += [f"--{label.meaning}", label.value]
    return shlex.join(words)


def _print_columns(result: "Imported") -> None:
    sections = {
        "Labels": {
            quoted(label.value): f"{label.rows:>9,}  {label.meaning}"
            + ", left out" * (label.meaning == "undecided")
            for label in result.labels
        },
        "Shown": {
            name: f"{column.kind} {column.unit}".rstrip() + ", the amount" * (name == result.amount)
            for name, column in result.shown.items()
        },
        "Left out (--keep COLUMN shows one)": result.left_out,
    }
    width = max(len(name) for rows in sections.values() for name in rows)
    for heading, rows in sections.items():
        if rows:
            print(heading, *(f"  {name:<{width}}  {text}" for name, text in rows.items()), sep="\n")
