"""Turn a table of past claims into a task folder."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import polars as pl

from claimcourt.env.catalog import Catalog
from claimcourt.errors import ClaimcourtError, quoted, unknown
from claimcourt.lines.table.spec import SPEC, find_column, spec_text
from claimcourt.lines.table.store import (
    CLAIM,
    PAYABLE,
    ROWS,
    TEST,
    Column,
    Kind,
    Layout,
    Mark,
    read_layout,
    write_rows,
)
from claimcourt.saving import staged
from claimcourt.tables.amounts import only_amount
from claimcourt.tables.cells import Reading, near_miss, read_columns
from claimcourt.tables.labels import Label, read_labels
from claimcourt.tables.screening import screen
from claimcourt.tables.sheet import Hints, Sheet, read_sheet
from claimcourt.tables.split import MIN_EACH, tested

TYPES = (*get_args(Kind), "id")


@dataclass(frozen=True)
class Imported:
    """What an import read and decided."""

    labels: list[Label]
    shown: dict[str, Column]
    left_out: dict[str, str]
    """Each column that no agent will see, and why."""
    amount: str | None
    train: int
    test: int
    notes: list[str]


def import_table(
    table: str | Path,
    out: str | Path,
    *,
    label: str,
    unpayable: Sequence[str],
    undecided: Sequence[str] = (),
    payable: Sequence[str] = (),
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    date: str | None = None,
    amount: str | None = None,
    types: Mapping[str, str] | None = None,
    hints: Hints | None = None,
) -> Imported:
    """Write the task folder `out`. The arguments are the options of `claimcourt import`.

    `types` gives any column one of `TYPES`.
    """
    out, hints = Path(out), hints or Hints()
    _may_write(out)
    sheet = read_sheet(Path(table), [label], hints)
    label = find_column(label, sheet.cells.columns)

    def column(name: str) -> str:
        found = find_column(name, sheet.cells.columns)
        if found == label:
            raise ClaimcourtError(f"{quoted(name)} is the label, and can be nothing else.")
        return found

    dropped, kept = set(map(column, drop)), set(map(column, keep))
    date, amount = date and column(date), amount and column(amount)
    typed = {column(name): kind for name, kind in (types or {}).items()}
    if others := set(typed.values()) - set(TYPES):
        raise ClaimcourtError(unknown("type", min(others), TYPES))
    if both := dropped & kept:
        raise ClaimcourtError(f"{quoted(min(both))} is given to both --drop and --keep.")
    outcomes, labels = read_labels(
        sheet.cells[label], {"unpayable": unpayable, "undecided": undecided, "payable": payable}
    )
    decided = outcomes.is_not_null()
    _has_both(outcomes, labels)
    if sheet.cells.width == 1:
        raise ClaimcourtError(f"{table} has only the label, and no column to judge a claim by.")
    # A dropped column stays text, so that nothing in it can stop the import.
    told = dict.fromkeys(dropped - {date or "", amount or ""}, "text") | typed
    readings = _read(sheet.cells.drop(label).filter(decided), told, hints, sheet.usual_mark)
    columns = {name: reading.column for name, reading in readings.items()}
    for name, kinds, needs in ((date, ("date", "number"), "dates"), (amount, ("number",), "numbers")):
        if name and columns[name].kind not in kinds:
            raise ClaimcourtError(
                f"The column {quoted(name)} must hold {needs}, and does not; "
                f"if enough of it does, add --type {quoted(f'{name}={kinds[0]}')}."
            )

    values = {name: reading.values for name, reading in readings.items()}
    rows = pl.DataFrame(values | {PAYABLE: outcomes.drop_nulls()})
    usable = [name for name in columns if name not in dropped]
    sure = {n for n in columns if n == amount or columns[n].unit or typed.get(n, "id") != "id"}
    ids = [name for name, kind in typed.items() if kind == "id"]
    objections, claims, findings = screen(rows, usable, ids, sure)
    objections |= dict.fromkeys(dropped, "was dropped")
    left_out = {name: objections[name] for name in columns if name in objections and name not in kept}
    shown = {name: columns[name] for name in columns if name not in left_out}
    if not shown:
        reasons = "; ".join(f"{quoted(name)} {reason}" for name, reason in left_out.items())
        raise ClaimcourtError(f"No column is left to judge a claim by: {reasons}.")
    notes = [*sheet.notes, *_unreadable(readings, sheet, decided, shown.keys() - typed), *findings]
    notes += [f"{quoted(name)} {objections[name]}; kept as asked." for name in shown if name in objections]

    rows = rows.with_columns(claims, tested(claims, rows[PAYABLE], rows[date] if date else None))
    rows = rows.sort(TEST, CLAIM, maintain_order=True)
    _has_both(rows[PAYABLE].filter(rows[CLAIM].is_first_distinct() & ~rows[TEST]), labels)
    if date and (undated := rows[date].null_count()):
        notes.append(f"Claims with no {quoted(date)}, all in train: {undated:,}.")

    if not (amount := amount or only_amount(shown)):
        notes.append(
            "No one column is plainly the money claimed; name it with --amount, and triage counts it."
        )
    _write(out, rows, Layout(label=label, columns=columns, first_spec=spec_text(shown, left_out, amount)))
    tests = int(rows[TEST].sum())
    return Imported(labels, shown, left_out, amount, rows.height - tests, tests, notes)


def _read(
    cells: pl.DataFrame, types: Mapping[str, str], hints: Hints, usual_mark: Mark | None
) -> dict[str, Reading]:
    known = {
        name: Column.model_validate({"kind": "text" if kind == "id" else kind})
        for name, kind in types.items()
    }
    readings = read_columns(cells, [hints.decimal, hints.dates], [usual_mark], known)
    for name, kind in types.items():
        if readings[name].unreadable.any() and not readings[name].values.count():
            raise ClaimcourtError(f"No cell of {quoted(name)} can be read as a {kind}.")
    return readings


def _unreadable(
    readings: Mapping[str, Reading], sheet: Sheet, decided: pl.Series, guessed: Collection[str]
) -> Iterator[str]:
    """A note on the cells that count as missing, and on those that kept a `guessed` column text."""
    for name, reading in readings.items():
        nearly = near_miss(reading.values) if name in guessed and reading.column.kind == "text" else None
        column, _, unreadable = nearly or reading
        if len(rows := decided.arg_true().filter(unreadable)):
            outcome = "they count as missing"
            if nearly:
                outcome = f"it is read as text, unless you add --type {quoted(f'{name}={column.kind}')}"
            yield (
                f"{quoted(name)} has {len(rows):,} cells that are not a {column.kind}, such as "
                f"{quoted(sheet.cells[name][rows[0]])} in row {sheet.lines[rows[0]]}; {outcome}."
            )


def _has_both(outcomes: pl.Series, labels: Sequence[Label]) -> None:
    paid = int(outcomes.sum())
    unpaid = outcomes.count() - paid
    if min(paid, unpaid) < MIN_EACH:
        read = ", ".join(f"{quoted(label.value)} as {label.meaning} ({label.rows:,})" for label in labels)
        raise ClaimcourtError(
            f"Fitting needs {MIN_EACH} payable and {MIN_EACH} unpayable claims outside the test split, "
            f"and has {paid:,} and {unpaid:,}, reading {read}."
        )


def _may_write(out: Path) -> None:
    """Only an earlier import's own, unedited files are ever replaced."""
    if out.is_file():
        raise ClaimcourtError(f"{out} is a file; --out names a folder.")
    if out.name in Catalog():
        raise ClaimcourtError(f"{out.name} is the name of a built-in task; choose another --out.")
    if not (out / ROWS).exists() and not (out / SPEC).exists():
        return
    try:
        layout = read_layout(out)
    except ClaimcourtError:
        raise ClaimcourtError(
            f"{out} has a {SPEC} or {ROWS} that is not ours; choose another --out."
        ) from None
    if (out / SPEC).exists() and (out / SPEC).read_bytes() != layout.first_spec.encode():
        raise ClaimcourtError(f"{out / SPEC} has your edits; move it aside, or choose another --out.")


def _write(out: Path, rows: pl.DataFrame, layout: Layout) -> None:
    with staged(out, ROWS, SPEC) as draft:
        write_rows(draft / ROWS, rows, layout)
        (draft / SPEC).write_bytes(layout.first_spec.encode())
        # First, so that an import that is killed never leaves one table's spec beside another's rows.
        (out / SPEC).unlink(missing_ok=True)
