"""A table's columns as numbers that a model can use."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Annotated, Literal

import numpy as np
import polars as pl
from pydantic import Field

from claimcourt.lines.table.spec import Spec
from claimcourt.lines.table.store import category
from claimcourt.policy.folds import Folds
from claimcourt.policy.stored import Floats, Stored
from claimcourt.policy.words import Words, fit_words

ABSENT = -1e30
"""An empty cell, or a value that `train` never had. It lies below every number."""
FEW = 12
"""So many values can each be a level of their own."""

_MOST_CODES = 60
_PAIRED_DATES = 6


class Number(Stored):
    """A number, or a date in days. With two columns, the days from the first to the second."""

    kind: Literal["number"] = "number"
    columns: tuple[str, ...]

    def read(self, rows: pl.DataFrame) -> Floats:
        *start, end = (c.dt.epoch("s") / 86_400 if c.dtype == pl.Datetime else c for c in rows[self.columns])
        values = end - start[0] if start else end
        return np.asarray(values.clip(ABSENT / 100, -ABSENT / 100).fill_null(ABSENT).to_numpy())


class Category(Stored):
    """The place of a cell's text among `values`."""

    kind: Literal["category"] = "category"
    columns: tuple[str]
    values: tuple[str, ...]

    def read(self, rows: pl.DataFrame) -> Floats:
        return _looked_up(rows[self.columns[0]], self.values, np.arange(len(self.values)), ABSENT)


class Frequency(Stored):
    """How many `train` claims had a cell's text. One that was seen once is as rare as a new one."""

    kind: Literal["frequency"] = "frequency"
    columns: tuple[str]
    counts: dict[str, int]

    def read(self, rows: pl.DataFrame) -> Floats:
        return _looked_up(rows[self.columns[0]], list(self.counts), np.array([*self.counts.values()]), 1.0)


Feature = Annotated[Number | Category | Frequency | Words, Field(discriminator="kind")]


def matrix(features: Sequence[Feature], rows: pl.DataFrame) -> Floats:
    """By feature and claim."""
    return np.array([feature.read(rows) for feature in features]).reshape(len(features), rows.height)


def fit_features(spec: Spec, rows: pl.DataFrame, folds: Folds) -> tuple[list[Feature], Floats]:
    """The features, and their matrix on these rows. What is learned from labels is scored out of fold."""
    fitted = [found for name in spec.shown for found in _of_column(rows[name], folds)]
    dates = [name for name in spec.shown if rows[name].dtype == pl.Datetime][:_PAIRED_DATES]
    # The delay between two dates often says more than either. One check must be enough to see it.
    pairs = (pair for pair in combinations(dates, 2) if len(checks_of(spec, pair)) < 2)
    fitted += [(Number(columns=pair), None) for pair in pairs]
    x = np.array([feature.read(rows) if held is None else held for feature, held in fitted])
    return [feature for feature, _ in fitted], x


def checks_of(spec: Spec, columns: Sequence[str]) -> list[str]:
    """Those that must be bought to see these columns."""
    return [check for check, shown in spec.checks.items() if not set(shown).isdisjoint(columns)]


def _of_column(column: pl.Series, folds: Folds) -> Iterator[tuple[Feature, Floats | None]]:
    names = (column.name,)
    if column.dtype != pl.String:
        yield Number(columns=names), None
        return
    values, counts = _text(column).rename("").value_counts().sort("")
    if len(values) <= _MOST_CODES:
        yield Category(columns=names, values=tuple(values)), None
    if len(values) > FEW:
        yield fit_words(column, folds)
        repeated = {value: count for value, count in zip(values, counts, strict=True) if count > 1}
        if repeated:
            yield Frequency(columns=names, counts=repeated), None


def _text(column: pl.Series) -> pl.Series:
    return category(column).fill_null("")


def _looked_up(column: pl.Series, values: Sequence[str], numbers: np.ndarray, default: float) -> Floats:
    found = _text(column).replace_strict(list(values), numbers.astype(float), default=default)
    return np.asarray(found.to_numpy())
