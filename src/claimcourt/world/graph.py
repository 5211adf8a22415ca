"""Backward induction for small books, of which many are planned and each only once.

`planner.solve` takes a node at a time, and on a small book spends its time in calling numpy. Here all the
states of one depth are solved together, and books that differ only in their numbers can share a `Graph`.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimcourt.world.planner import STOP, TIE, Solution, children, spans_of
from claimcourt.world.world import Floats, World

Indices = NDArray[np.intp]


class _Layer(NamedTuple):
    """The states of one depth, none of which leads to another. Their values make a table, check by state."""

    states: Indices
    onward: Indices
    """The states that may follow each cell's check, for all the cells."""
    cells: Indices
    """The cell of each of those, counted through the table."""
    barred: Floats
    """The table with infinity where the check would open nothing, and otherwise 0."""


class Graph:
    """The states of every book with this world's levels, items and limit, where payoffs do not vary."""

    def __init__(self, world: World) -> None:
        spans = spans_of(world)
        self._starts = {node: span.start for node, span in spans.items()}
        starts = np.array(list(self._starts.values()))
        sizes = np.diff(starts, append=spans[0, 0].stop)

        # A state's place in its node is a number with a digit for each finding that is seen, the first
        # changing fastest. These tables have a row for each finding.
        levels = [len(names) for names in world.levels]
        shown = np.array([world.visible(opened) for opened, _ in spans]).T
        bases = np.where(shown, np.array(levels)[:, None], 1).astype(np.int32)
        strides = shown * bases.cumprod(axis=0, dtype=np.int32) // bases
        digits, rest = [], _ranges(0 * starts, sizes).astype(np.int32)
        for base in bases:
            rest, digit = np.divmod(rest, base.repeat(sizes))
            digits.append(digit)

        # Its likelihood is that of one half of the findings times that of the other.
        self._halves = []
        for half in np.array_split(range(len(levels)), 2):
            pattern = np.zeros(len(rest), dtype=np.intp)
            for i in reversed(half):
                pattern = pattern * (levels[i] + 1) + digits[i] + shown[i].repeat(sizes)
            self._halves.append((half, pattern))

        number = {node: place for place, node in enumerate(spans)}
        edges = np.array([(number[n], check, number[to]) for n in spans for check, to in children(world, n)])
        depths = np.array([turns if world.book.max_checks else opened.bit_count() for opened, turns in spans])
        self._layers = []
        for depth in reversed(range(depths.max())):
            parent, check, child = edges[depths[edges[:, 0]] == depth].T
            nodes, counts = np.flatnonzero(depths == depth), sizes[child]
            states, onward = _ranges(starts[nodes], sizes[nodes]), _ranges(starts[child], counts)
            cells = (check * len(states) + states.searchsorted(starts[parent])).repeat(counts)
            for digit, stride in zip(digits, strides, strict=True):
                cells += digit.take(onward) * stride[parent].repeat(counts)
            barred = np.full((len(world.checks), len(states)), np.inf)
            barred.put(cells, 0.0)
            self._layers.append(_Layer(states, onward, cells, barred))

    def solve(self, world: World) -> Solution:
        low, high = (_likelihoods(world, half).take(pattern, axis=1) for half, pattern in self._halves)
        weights = np.vstack([np.ones(len(world.causes)), world.payable, world.stakes.payoffs(0, 0)])
        sums = (weights * world.priors) @ (low * high)
        mass, paid, decided = sums[0], sums[1], sums[2:]
        clean = list(self._starts.values())
        decided[:, clean] -= np.outer(world.stakes.ungrounded, mass[clean])
        worth = decided.max(axis=0) - paid * (1 - paid / mass)
        moves, costs = np.full(len(worth), STOP, dtype=np.int8), np.array(list(world.costs.values()))
        for states, onward, cells, barred in self._layers:
            ahead = np.bincount(cells, worth[onward], barred.size).reshape(barred.shape)
            values = np.vstack([worth[states], ahead - barred - np.outer(costs, mass[states])])
            worth[states] = best = values.max(axis=0)
            moves[states] = STOP + (values >= best - TIE * mass[states]).argmax(axis=0)
        return Solution(self._starts, moves, worth)


def _ranges(starts: Indices, counts: Indices) -> Indices:
    """So many numbers from each start, end to end."""
    return np.asarray(np.arange(counts.sum()) + (starts + counts - counts.cumsum()).repeat(counts))


def _likelihoods(world: World, positions: Iterable[int]) -> Floats:
    """By cause and pattern of these findings, each of which has one more level, its first, for unseen."""
    table = np.ones((len(world.causes), 1))
    for position in positions:
        table = np.hstack([table, *(table * np.array(row)[:, None] for row in world.rates[position])])
    return table
