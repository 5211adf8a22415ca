"""Whether a batch of new claims is like those on which a certificate rests.

Each column is cut into ranges on the `train` claims. The batch's share in each range, and below each cut, is
then compared with that of the certified claims by Fisher's exact test, under one Bonferroni correction.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.stats import hypergeom

from claimcourt.lines.table.store import category
from claimcourt.tables import names

FALSE_ALARMS = 0.01
SMALLEST_CHANGE = 0.2
"""In Cohen's h: from 50% of claims to 60%, or from 5% to 10%. A huge batch could prove far less."""

_CUTS, _VALUES, _COMMON_WORDS, _PAIRED_DATES = 21, 30, 300, 6
_SAMPLE = 20_000

Counts = NDArray[np.intp]


class Profile(BaseModel):
    """How the certified claims fall among one column's ranges. The first range is that of empty cells."""

    columns: tuple[str, ...]
    """Two for the delay between dates."""
    kind: Literal["number", "category", "words", "calendar"]
    """Free text is measured by its count of common words. The calendar moves on, so only its gaps count."""
    values: tuple[str, ...] = ()
    cuts: tuple[float, ...] = ()
    counts: list[list[int]] = []
    """By step and range. For a check's column, the step is that at which it was bought, and last, never."""

    def ranges(self, rows: pl.DataFrame) -> Counts:
        """The one in which each claim falls."""
        measured = self.measure(rows)
        values = measured.to_numpy()
        places = values if self.kind == "category" else np.searchsorted(self.cuts, values)
        return np.where(measured.is_null().to_numpy(), 0, places + 1).astype(np.intp)

    def count(self, ranges: Counts) -> Counts:
        return np.bincount(ranges, minlength=len(self.values if self.kind == "category" else self.cuts) + 2)

    def measure(self, rows: pl.DataFrame) -> pl.Series:
        *start, cells = rows[self.columns]
        if start:
            return (cells - start[0]).dt.total_days()
        if self.kind == "calendar":
            return cells.is_null().replace_strict({True: None, False: 0}, return_dtype=pl.Int8)
        if self.kind == "category":
            places = category(cells).replace_strict(
                self.values, range(len(self.values)), default=len(self.values)
            )
            return places.set(cells.is_null(), None)
        if self.kind == "words":
            return _words(cells).list.eval(pl.element().is_in(self.values)).list.sum()
        return cells


def profiles(columns: Sequence[str], train: pl.DataFrame, seen: Sequence[pl.DataFrame]) -> Iterator[Profile]:
    """`seen` is the certified claims, by step."""
    train = train.head(_SAMPLE)
    dates = [name for name in columns if train[name].dtype == pl.Datetime][:_PAIRED_DATES]
    delays = [Profile(columns=pair, kind="number") for pair in combinations(dates, 2)]
    for profile in (*(_unmeasured(train[name]) for name in columns), *delays):
        if profile.kind in ("number", "words") and len(known := profile.measure(train).drop_nulls()):
            cuts = np.quantile(known.cast(float), np.linspace(0, 1, _CUTS), method="lower")
            profile.cuts = tuple(np.unique([np.nextafter(cuts[0], -np.inf), *cuts]).tolist())
        profile.counts = [profile.count(profile.ranges(rows)).tolist() for rows in seen]
        yield profile


def unlike(compared: Iterable[tuple[Profile, Counts, int | None]]) -> list[str]:
    """The columns that differ. With each profile come the new claims' ranges, and the steps that count."""
    tests = [
        (
            profile,
            _sets(profile, np.array(profile.counts)[:steps].sum(axis=0)),
            _sets(profile, profile.count(ranges)),
        )
        for profile, ranges, steps in compared
    ]
    level = FALSE_ALARMS / max(1, sum(len(past) - 1 for _, past, _ in tests))
    differing = [profile.columns for profile, past, new in tests if _differs(past, new, level)]
    return list(dict.fromkeys(name for columns in differing for name in columns))


def _unmeasured(cells: pl.Series) -> Profile:
    columns = (cells.name,)
    if cells.dtype == pl.Datetime or names.is_calendar(cells.name):
        return Profile(columns=columns, kind="calendar")
    if cells.dtype != pl.String:
        return Profile(columns=columns, kind="number")
    values, counts = _commonest(category(cells), _VALUES)
    if 2 * counts.sum() >= cells.count():
        return Profile(columns=columns, kind="category", values=tuple(values))
    return Profile(
        columns=columns, kind="words", values=tuple(_commonest(_words(cells).explode(), _COMMON_WORDS)[0])
    )


def _commonest(text: pl.Series, most: int) -> list[pl.Series]:
    return (
        text.drop_nulls()
        .rename("")
        .value_counts()
        .sort("count", "", descending=True)
        .head(most)
        .get_columns()
    )


def _words(cells: pl.Series) -> pl.Series:
    return cells.str.to_lowercase().str.extract_all(r"\w+")


def _sets(profile: Profile, counts: Counts) -> Counts:
    """The claims in each set that is tested, and last, all of them."""
    below = np.cumsum(counts[1:])[1:-1] if profile.cuts else counts[:0]
    return np.array([*counts, *below, counts.sum()])


def _differs(past: Counts, new: Counts, level: float) -> bool:
    (*then, certified), (*now, batch) = past, new
    if not (certified and batch):
        return False
    before, after = np.array(then), np.array(now)
    change = 2 * abs(np.arcsin(np.sqrt(after / batch)) - np.arcsin(np.sqrt(before / certified)))
    before, after = before[change >= SMALLEST_CHANGE], after[change >= SMALLEST_CHANGE]
    if not len(after):
        return False
    draw = (certified + batch, before + after, batch)
    return bool((2 * np.minimum(hypergeom.cdf(after, *draw), hypergeom.sf(after - 1, *draw)) < level).any())
