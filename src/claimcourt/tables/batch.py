"""A table of new claims: read as the import read the past ones, and written back as it came."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.lines.table.spec import SPEC, Spec, folded
from claimcourt.tables import output
from claimcourt.tables.cells import read_columns
from claimcourt.tables.past import Past
from claimcourt.tables.sheet import Hints, read_sheet, unique_names

# A spreadsheet would run these, unless they are a plain number or the dash that means "missing".
_FORMULA, _HARMLESS = r"^\s*[=+\-@]|^[\t\r]", r"^\s*[-+][\d.,]*\s*$"


class Batch:
    def __init__(self, path: Path, spec: Spec, past: Past, hints: Hints) -> None:
        sheet = read_sheet(path, spec.shown, hints)
        cells = sheet.cells
        if _earlier(cells, ("probability", "decision")):
            cells = _by_text(cells, _as_typed)
        theirs = {folded(name): name for name in cells.columns}
        if missing := [name for name in spec.shown if folded(name) not in theirs]:
            raise ClaimcourtError(
                f"{path} lacks {', '.join(map(quoted, missing))}, which the agent was certified with; "
                f"it has {', '.join(map(quoted, theirs.values()))}."
                + " A check that is not yet bought needs its columns too, empty."
                * (missing[0] not in spec.intake)
            )
        # An amount that the agent is not shown still sends a huge claim to a person.
        if spec.amount and folded(spec.amount) not in theirs:
            raise ClaimcourtError(
                f"{path} lacks {quoted(spec.amount)}, by which huge claims are sent to review; "
                f"add it, or change the amount in the table's {SPEC}."
            )
        self.past, self.cells, self.notes = past, cells, sheet.notes
        self.typed = pl.DataFrame({name: cells[theirs[folded(name)]] for name in spec.used})
        """The cells that the spec uses, under its names."""
        known = {name: experience.column for name, experience in past.columns.items()}
        usual = [sheet.usual_mark, *past.styles]
        self._readings = read_columns(self.typed, [hints.decimal, hints.dates], usual, known)
        self.rows = pl.DataFrame({name: reading.values for name, reading in self._readings.items()})
        self.digest = output.digest(self.cells.write_csv().encode())
        """Identifies the claims, whatever their file is called."""

    def is_filled(self, name: str) -> pl.Series:
        """Where a column holds something, readable or not."""
        return self.rows[name].is_not_null() | self._readings[name].unreadable

    def doubts(self, where: Mapping[str, np.ndarray] | None = None) -> pl.Series:
        """Why each claim is unlike any past one, if it is. A column in `where` counts only on those rows."""
        doubts = {name: self.past.columns[name].doubt(reading) for name, reading in self._readings.items()}
        doubts |= {name: pl.when(pl.Series(rows)).then(doubts[name]) for name, rows in (where or {}).items()}
        return pl.select(pl.coalesce(doubts.values())).to_series()

    def with_routes(self, routed: pl.DataFrame) -> pl.DataFrame:
        """Every row as it was typed, then its route. The routes of an earlier triage make way."""
        columns = [*self.cells.drop(_earlier(self.cells, routed.columns)), *routed]
        return pl.DataFrame(dict(zip(unique_names(c.name for c in columns), columns, strict=True)))


def doubt_of_drift(columns: list[str]) -> str:
    return f"the batch is unlike the certified claims in {', '.join(map(quoted, columns))}"


def as_csv(table: pl.DataFrame) -> bytes:
    """One that a spreadsheet opens safely."""
    return _by_text(table, _as_text).write_csv().encode("utf-8-sig")


def _earlier(cells: pl.DataFrame, routes: Sequence[str]) -> list[str]:
    """The last columns in a row that have these names, each with any number that made it unique."""
    plain = [re.sub(r" \(\d+\)$", "", name) for name in cells.columns]
    starts = [at for at in range(cells.width) if plain[at : at + len(routes)] == list(routes)]
    return cells.columns[starts[-1] :][: len(routes)] if starts else []


def _by_text(table: pl.DataFrame, change: Callable[[pl.Series], pl.Series]) -> pl.DataFrame:
    """With every name and every text changed."""
    columns = [change(column) if column.dtype == pl.String else column for column in table]
    return pl.DataFrame(dict(zip(unique_names(change(pl.Series(table.columns))), columns, strict=True)))


def _runs(cells: pl.Series) -> pl.Series:
    return cells.str.contains(_FORMULA) & ~cells.str.contains(_HARMLESS)


def _as_text(cells: pl.Series) -> pl.Series:
    return ("'" + cells).zip_with(_runs(cells), cells).replace("", None)


def _as_typed(cells: pl.Series) -> pl.Series:
    """Without the mark that `_as_text` gave a cell such as `-ve`."""
    bare = cells.str.strip_prefix("'")
    return bare.zip_with(_runs(bare), cells)
