"""Backward induction for many small books that differ only in their numbers.

`planner.solve` takes a node at a time, and on a small book spends its time in calling numpy. Here the
way from state to state is worked out once, and each book takes a few operations for each item.
"""

from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimcourt.world.planner import STOP, TIE, Solution, spans_of, successors
from claimcourt.world.world import World


class _Layer(NamedTuple):
    """The states in which equally many items are open. None leads to another."""

    states: NDArray[np.intp]
    onward: NDArray[np.intp]
    """By outcome, check and state: the state that follows. Padded with the one past the last."""


class Graph:
    """The states of every book that has this world's findings, levels and checks, and no limit on checks."""

    def __init__(self, world: World) -> None:
        assert world.book.max_checks is None
        spans = spans_of(world)
        self._starts = {node: span.start for node, span in spans.items()}
        self._size = spans[0, 0].stop
        # Each state's place among all patterns, where a finding has one more level for being unseen.
        self._patterns = np.empty(self._size, dtype=np.intp)
        self._layers: list[_Layer] = []
        shape = [len(levels) + 1 for levels in world.levels]
        ways_from = {node: successors(world, self._starts, node) for node in spans}
        outcomes = max(ways.counts.max() for ways in ways_from.values())
        for _, nodes in groupby(sorted(spans, key=_depth, reverse=True), _depth):
            states, onward = [], []
            for node in nodes:
                seen, ways = world.seen(node[0]), ways_from[node]
                # Reversed, because in a node the first finding changes fastest.
                known = np.array(sorted(world.variations(world.clean, seen), key=lambda f: f[::-1]))
                unseen = [i not in seen for i in range(len(shape))]
                self._patterns[spans[node]] = np.ravel_multi_index(np.where(unseen, 0, known + 1).T, shape)
                table = np.full((outcomes, len(world.checks), len(known)), self._size)
                for check, (first, count) in enumerate(zip(ways.bounds[:-1], ways.counts, strict=False)):
                    table[:count, check] = (
                        ways.firsts[first : first + count, None] + known @ ways.strides[check]
                    )
                states.append(np.arange(self._size)[spans[node]])
                onward.append(table)
            self._layers.append(_Layer(np.concatenate(states), np.concatenate(onward, axis=2)))

    def solve(self, world: World) -> Solution:
        joint = np.array(world.priors)[:, None]
        for rates in reversed(world.rates):
            joint = np.concatenate([joint, *(joint * np.array(row)[:, None] for row in rates)], axis=1)
        weights = np.vstack([np.ones(len(world.causes)), world.payable, world.stakes.payoffs(0, 0)])
        sums = (weights @ joint)[:, self._patterns]
        mass, paid, decided = sums[0], sums[1], sums[2:]
        clean = list(self._starts.values())
        decided[:, clean] -= np.outer(world.stakes.ungrounded, mass[clean])
        # A check that opens nothing leads back to its own state, whose worth is still that of stopping.
        worth = np.append(decided.max(axis=0) - paid * (1 - paid / mass), 0.0)
        moves, costs = np.empty(self._size, dtype=np.int8), np.array(list(world.costs.values()))
        for states, onward in self._layers:
            values = np.vstack([worth[states], worth[onward].sum(axis=0) - np.outer(costs, mass[states])])
            worth[states] = best = values.max(axis=0)
            moves[states] = STOP + (values >= best - TIE * mass[states]).argmax(axis=0)
        return Solution(self._starts, moves, worth[:-1])


def _depth(node: tuple[int, int]) -> int:
    return node[0].bit_count()
