"""What past claims were like: enough to read new ones in the same way, and to tell when they differ."""

import numpy as np
import polars as pl
from pydantic import BaseModel

from claimcourt.errors import quoted
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.store import Column, category
from claimcourt.tables.amounts import beyond, may_be_money
from claimcourt.tables.cells import Reading, Style
from claimcourt.tables.drift import Profile, profiles

_NEVER = 0.001


class Experience(BaseModel):
    """Of one column."""

    column: Column
    ever_empty: bool
    is_money: bool
    least: float | None = None
    most: float | None = None
    values: tuple[str, ...] | None = None
    """All that it may hold, where an ordinary claim hardly ever brings a new one."""

    @classmethod
    def of(cls, cells: pl.Series, column: Column, is_amount: bool) -> "Experience":
        is_money = is_amount or may_be_money(cells.name, column)
        found = cls(column=column, ever_empty=cells.has_nulls(), is_money=is_money)
        if column.kind == "number":
            found.least, found.most = cells.to_frame().min().item(), cells.to_frame().max().item()
        # The share of values seen only once is the chance that an ordinary claim brings a new one.
        if column.kind == "text" and category(cells).is_unique().sum() <= _NEVER * len(cells):
            found.values = tuple(category(cells).drop_nulls().unique().sort())
        return found

    def doubt(self, reading: Reading) -> pl.Expr:
        """Why a cell is unlike those of the claims that the certificate rests on, if it is."""
        values, name = reading.values, quoted(reading.values.name)
        doubt = (
            pl.when(reading.unreadable)
            .then(pl.lit(f"{name} is not a {self.column.kind} like those of past claims"))
            .when(values.is_null() & (not self.ever_empty))
            .then(pl.lit(f"{name} is empty, as it never was in past claims"))
        )
        if self.most is not None:
            return doubt.otherwise(beyond(values, self.least, self.most, self.is_money))
        if self.values is not None:
            unheard = ~category(values).is_in(pl.Series(self.values, dtype=pl.String).implode())
            return doubt.when(unheard).then(pl.lit(f"{name} has a value that no past claim had"))
        return doubt


class Past(BaseModel):
    columns: dict[str, Experience]
    styles: tuple[Style, ...]
    """The decimal marks and orders of dates that the table proved."""
    profiles: tuple[Profile, ...]

    @classmethod
    def of(cls, line: TableLine, steps: np.ndarray | None = None) -> "Past":
        """`steps` says when each check was bought on each distinct `test` claim. Without it, all are read."""
        spec, known = line.spec, line.layout.columns
        train, test = line.distinct("train"), line.distinct("test")
        found = list(profiles(spec.shown if steps is None else spec.intake, train, [test]))
        if steps is not None:
            for columns, when in zip(spec.checks.values(), steps.T, strict=True):
                rows = test.select(columns)
                seen = [rows.filter(when == step) for step in (*range(len(spec.checks)), -1)]
                found += profiles(columns, train, seen)
        return cls(
            columns={
                name: Experience.of(line.rows[name], known[name], name == spec.amount) for name in spec.used
            },
            styles=tuple(sorted({column.style for column in known.values() if column.style})),
            profiles=tuple(found),
        )
