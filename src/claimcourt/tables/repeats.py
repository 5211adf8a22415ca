"""Which rows are copies of one claim.

Rows match because they were copied, or because their columns are coarse. Copies match far more often than
chance explains, and they agree on the label. That test asks nothing about a column's name, so it also finds
the copies that a counter tells apart.
"""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.stats import binom, poisson

from claimcourt.lines.table.store import CLAIM, PAYABLE
from claimcourt.tables.ids import is_unique

_SELDOM = 0.05  # other rows that match a row by chance
_SIGNIFICANT = 0.01
# Real columns depend on each other, so they match a few times as often as independent ones would. It takes
# more to overlook a column that nothing else shows to be an id, since every column is tried.
_EXCESS, _EXCESS_TO_OVERLOOK = 3, 10
_CONFLICTS = 1 / 4  # the most that copies differ in their labels, as a share of what strangers would
_SAMPLE, _FINEST = 5_000, 10  # the claims, and the columns, among which to look for one that implies another
_PROBES = 24  # the rows that are compared with every other

Firsts = NDArray[np.intp]
"""For each row, the first that it matches."""


class Repeats(NamedTuple):
    claims: pl.Series
    """A shuffled number for each row, which it shares with its copies."""
    overlooked: list[str]
    """The facts in which copies differ, as they do in a row index."""


def find_repeats(
    rows: pl.DataFrame, facts: Sequence[str], ids: Sequence[str], sure: Collection[str]
) -> Repeats:
    """Copies agree in the `facts`, bar any that proves to be a counter. Those in `sure` are no counters."""
    kept, claims = np.unique(_behind_ids(rows, facts, ids), return_inverse=True)
    overlooked: list[str] = []
    while found := _behind_counters(rows[kept], [name for name in facts if name not in overlooked], sure):
        counters, firsts = found
        overlooked += counters
        still, merged = np.unique(firsts, return_inverse=True)
        kept, claims = kept[still], merged[claims]
    return Repeats(pl.Series(CLAIM, np.random.default_rng(0).permutation(len(kept))[claims]), overlooked)


def _behind_ids(rows: pl.DataFrame, facts: Sequence[str], ids: Sequence[str]) -> Firsts:
    """A claim entered twice may have two ids. Only where the facts are too coarse must an id agree too."""
    matcher = _Matcher(rows, [*facts, *ids])
    for ignored in (ids, *({*ids} - {name} for name in ids)):
        matches = matcher.without(ignored)
        # A claim sent twice is often refused as a duplicate, so labels settle only what the facts cannot.
        if matches.exceed_chance(_EXCESS) and (matches.are_seldom_by_chance() or matches.agree()):
            return matches.firsts
    return np.arange(len(rows))


def _behind_counters(
    rows: pl.DataFrame, facts: Sequence[str], sure: Collection[str]
) -> tuple[list[str], Firsts] | None:
    """The facts without which some of these rows are copies, and how they then match."""
    matcher = _Matcher(rows, facts)
    for suspects in _suspects(rows, facts, sure):
        matches = matcher.without(suspects)
        if matches.agree() and matches.exceed_chance(_EXCESS_TO_OVERLOOK):
            return suspects, matches.firsts
    return None


def _suspects(rows: pl.DataFrame, facts: Sequence[str], sure: Collection[str]) -> Iterator[list[str]]:
    """Each column alone, which may number the copies; then those that hide each other."""
    names = [name for name in facts if name not in sure]
    yield from ([name] for name in _finest_first(rows, names))
    if len(unique := [name for name in names if is_unique(rows[name])]) > 1:
        yield unique
    # Neither a page nor a line is unique, nor a batch and the day of its export.
    if (
        facts
        and 1 < len(apart := _usual_difference(rows.select(facts))) < len(facts) / 2
        and {*apart} <= {*names}
    ):
        yield apart


def _usual_difference(rows: pl.DataFrame) -> list[str]:
    """The columns in which a row most often differs from the row that is most like it."""
    differences: Counter[tuple[str, ...]] = Counter()
    for probe in range(0, len(rows), len(rows) // _PROBES + 1):
        differs = rows.select(pl.all().ne_missing(pl.all().get(probe)))
        distances = differs.sum_horizontal().to_numpy()
        nearest = differs.row(int(np.where(distances, distances, rows.width + 1).argmin()))
        differences[tuple(compress(rows.columns, nearest))] += 1
    return list(differences.most_common(1)[0][0])


class _Matcher:
    """A row's key is the sum of its cells' hashes, so leaving out a column costs one subtraction."""

    def __init__(self, rows: pl.DataFrame, names: Sequence[str]) -> None:
        self._rows, self._seeds = rows, {name: seed for seed, name in enumerate(names)}
        self._keys = self._sum(names)

    def without(self, ignored: Collection[str]) -> "_Matches":
        keyed = pl.DataFrame({"key": self._keys - self._sum(ignored)}).with_row_index()
        firsts = keyed.select(pl.col("index").min().over("key")).to_series().to_numpy().astype(np.intp)
        return _Matches(self._rows, [name for name in self._seeds if name not in ignored], firsts)

    def _sum(self, names: Collection[str]) -> NDArray[np.uint64]:
        hashes = (self._rows[name].hash(self._seeds[name]).to_numpy() for name in names)
        return sum(hashes, np.zeros(len(self._rows), np.uint64))


class _Matches:
    """How the rows match in the columns `names`."""

    def __init__(self, rows: pl.DataFrame, names: Sequence[str], firsts: Firsts) -> None:
        self._rows, self._names, self.firsts = rows, names, firsts
        self._later = firsts != np.arange(len(firsts))

    def exceed_chance(self, times: float) -> bool:
        pairs = _pairs(np.bincount(self.firsts))
        return (
            pairs > 0 and pairs >= times * self._chance and poisson.sf(pairs - 1, self._chance) < _SIGNIFICANT
        )

    def are_seldom_by_chance(self) -> bool:
        return 2 * self._chance < _SELDOM * len(self._rows)

    def agree(self) -> bool:
        """Whether rows have the label of the row that they match, far more often than strangers would."""
        if not (count := int(self._later.sum())):
            return False
        payable = self._rows[PAYABLE].to_numpy()
        conflicts = int((payable != payable[self.firsts]).sum())
        theirs, everyone = payable[self._later].mean(), payable.mean()
        by_chance = binom.cdf(conflicts, count, theirs * (1 - everyone) + (1 - theirs) * everyone)
        # Chance matches gather among the commonest claims, whose labels are more alike than most.
        return bool(by_chance < _SIGNIFICANT and conflicts <= _CONFLICTS * count * 2 * theirs * (1 - theirs))

    @cached_property
    def _chance(self) -> float:
        """The pairs that would match were the columns independent, bar those that another implies."""
        everyone = math.comb(len(self._rows), 2)
        names = _not_implied(self._rows.filter(~self._later).head(_SAMPLE), self._names)
        return everyone * math.prod(
            _pairs(self._rows[n].unique_counts().to_numpy()) / everyone for n in names
        )


def _not_implied(claims: pl.DataFrame, names: Sequence[str]) -> Iterator[str]:
    """A town implies its region. A column whose values hardly recur implies all others, and shows nothing."""
    recurring: dict[str, int] = {}
    for name in _finest_first(claims, names):
        if all(claims.n_unique([finer, name]) > values for finer, values in recurring.items()):
            yield name
            if len(recurring) < _FINEST and (values := claims[name].n_unique()) <= len(claims) / 2:
                recurring[name] = values


def _finest_first(rows: pl.DataFrame, names: Sequence[str]) -> list[str]:
    return sorted(names, key=lambda name: -rows[name].n_unique())


def _pairs(counts: NDArray[np.intp]) -> float:
    return float(counts.astype(float) @ (counts - 1)) / 2
