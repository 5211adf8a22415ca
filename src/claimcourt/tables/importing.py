"""Turn a table of past claims into a task folder."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.lines.table.spec import SPEC, find_column, spec_text
from claimcourt.lines.table.store import CLAIM, PAYABLE, ROWS, TEST, Column, Layout, read_layout, write_rows
from claimcourt.saving import staged
from claimcourt.tables import leaks
from claimcourt.tables.cells import Reading, filled, read_columns
from claimcourt.tables.labels import Label, read_labels
from claimcourt.tables.sheet import Hints, Sheet, read_sheet
from claimcourt.tables.split import number_claims, tested

MIN_EACH = 5
"""The fewest `train` claims of each outcome: one for each fold of the boosting agent."""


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
    hints: Hints | None = None,
) -> Imported:
    """Write the task folder `out`. The arguments are the options of `claimcourt import`."""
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
    if both := dropped & kept:
        raise ClaimcourtError(f"{quoted(min(both))} is given to both --drop and --keep.")
    outcomes, labels = read_labels(
        sheet.cells[label], {"unpayable": unpayable, "undecided": undecided, "payable": payable}
    )
    decided = outcomes.is_not_null()
    _has_both(outcomes, labels)
    if sheet.cells.width == 1:
        raise ClaimcourtError(f"{table} has only the label, and no column to judge a claim by.")
    readings = _read(sheet, decided, label, dropped - {date, amount}, hints)
    columns = {name: reading.column for name, reading in readings.items()}
    for name, kinds, needs in ((date, ("date", "number"), "dates"), (amount, ("number",), "numbers")):
        if name and columns[name].kind not in kinds:
            raise ClaimcourtError(f"The column {quoted(name)} must hold {needs}, and does not.")
    notes = [*sheet.notes, *_unreadable(readings, sheet, decided)]

    values = {name: reading.values for name, reading in readings.items()}
    rows = pl.DataFrame(values | {PAYABLE: outcomes.drop_nulls()})
    ids = leaks.find_ids(rows.select(name for name in columns if name != amount and not columns[name].unit))
    objections, order = leaks.screen(rows, [name for name in columns if name not in dropped], ids)
    objections |= dict.fromkeys(dropped, "was dropped")
    left_out = {name: objections[name] for name in columns if name in objections and name not in kept}
    shown = {name: columns[name] for name in columns if name not in left_out}
    if not shown:
        reasons = "; ".join(f"{quoted(name)} {reason}" for name, reason in left_out.items())
        raise ClaimcourtError(f"No column is left to judge a claim by: {reasons}.")
    notes += [f"{quoted(name)} {objections[name]}; kept as asked." for name in shown if name in objections]
    if order:
        notes.append(f"The row order predicts the label (AUROC {order:.2f}); shuffling hides it.")

    # A leak has no say in what is a duplicate, or claims of one outcome would be merged more often.
    facts = [name for name in columns if name == date or name not in objections]
    claims = number_claims(rows, facts, [name for name in ids if name != date])
    rows = rows.with_columns(claims, tested(claims, rows[date] if date else None))
    rows = rows.sort(TEST, CLAIM, maintain_order=True)
    _has_both(rows[PAYABLE].filter(rows[CLAIM].is_first_distinct() & ~rows[TEST]), labels)
    if repeats := len(claims) - claims.n_unique():
        notes.append(f"Rows that repeat another, and stay on its side of the split: {repeats:,}.")
    if date and (undated := rows[date].null_count()):
        notes.append(f"Claims with no {quoted(date)}, all in train: {undated:,}.")

    amount = amount or _only_amount(shown)
    _write(out, rows, Layout(label=label, columns=columns, first_spec=spec_text(shown, left_out, amount)))
    tests = int(rows[TEST].sum())
    return Imported(labels, shown, left_out, amount, rows.height - tests, tests, notes)


def _read(
    sheet: Sheet, decided: pl.Series, label: str, dropped: set[str], hints: Hints
) -> dict[str, Reading]:
    """A dropped column stays text, so that nothing in it can stop the import."""
    cells = sheet.cells.drop(label).filter(decided)
    readings = read_columns(cells.drop(dropped), [hints.decimal, hints.dates], [sheet.usual_mark])
    return {
        column.name: readings.get(column.name) or Reading(Column(), filled(column), column.is_null())
        for column in cells
    }


def _unreadable(readings: Mapping[str, Reading], sheet: Sheet, decided: pl.Series) -> Iterator[str]:
    for name, reading in readings.items():
        if len(rows := decided.arg_true().filter(reading.unreadable)):
            yield (
                f"{quoted(name)} has {len(rows):,} cells that are not a {reading.column.kind} and count as "
                f"missing, such as {quoted(sheet.cells[name][rows[0]])} in row {sheet.lines[rows[0]]}."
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


def _only_amount(shown: Mapping[str, Column]) -> str | None:
    money = [
        name
        for name, column in shown.items()
        if column.kind == "number" and column.unit != "%" and (column.unit or re.search("(?i)amount", name))
    ]
    return money[0] if len(money) == 1 else None


def _may_write(out: Path) -> None:
    """Only an earlier import's own, unedited files are ever replaced."""
    if out.is_file():
        raise ClaimcourtError(f"{out} is a file; --out names a folder.")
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
