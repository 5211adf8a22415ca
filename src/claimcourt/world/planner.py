"""Backward induction: the best move, and its value, for everything that can be open and seen."""

from collections.abc import Iterator, Mapping
from functools import cache, reduce
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from claimcourt.errors import ClaimcourtError
from claimcourt.world.world import Findings, Floats, World

STOP = -1
MAX_NODES = 20_000
MAX_STATES = 20_000_000
TIE = 1e-12

Node = tuple[int, int]
"""The items that are open, and the turns spent: always 0 where the book does not limit them."""


class Solution(NamedTuple):
    """One entry for each state: each node, and each pattern of its seen findings."""

    starts: dict[Node, int]
    """Where each node's patterns begin."""
    moves: NDArray[np.int8]
    """The best check's position, or STOP."""
    worth: Floats
    """The state's value times its probability, so that the mean over what a check may show is a plain sum."""


class Successors(NamedTuple):
    """Where the states lie that one node's moves lead to: each check in turn, and then an idle turn."""

    firsts: NDArray[np.intp]
    """One for each thing that each move may show, where nothing seen so far is amiss."""
    strides: NDArray[np.intp]
    """By move and finding: how much further on they lie for each level of that finding."""
    counts: NDArray[np.intp]
    bounds: NDArray[np.intp]
    """How many of `firsts` are each move's, and where they begin."""

    def states(self, known: Findings) -> NDArray[np.intp]:
        return np.asarray(self.firsts + self.strides.dot(known).repeat(self.counts))


def solve(world: World) -> Solution:
    tallies = np.array([[1.0] * len(world.causes), world.payable])
    likelihoods = cache(world.likelihoods)
    spans = spans_of(world)
    states = spans[0, 0].stop
    moves, worth = np.empty(states, dtype=np.int8), np.empty(states)
    for node, span in spans.items():
        seen = world.seen(node[0])
        # A pattern's likelihood is that of one half times that of the other, so no table of all is built.
        low, high = likelihoods(seen[: len(seen) // 2]), likelihoods(seen[len(seen) // 2 :])
        weights = np.concatenate([tallies, world.stakes.payoffs(*node)]) * world.priors
        sums = ((weights[:, None] * high).reshape(-1, len(world.causes)) @ low.T).reshape(len(weights), -1)
        mass, paid, decided = sums[0], sums[1], sums[2:]
        decided[:, 0] -= mass[0] * np.array(world.stakes.ungrounded)  # pattern 0: nothing is amiss
        best = decided.max(axis=0) - paid * (1 - paid / mass)
        move, tie = np.full(len(best), STOP, dtype=np.int8), TIE * mass
        for position, child in children(world, node):
            value = _before(world, worth[spans[child]], world.seen(child[0]), seen)
            value = value - world.costs[world.checks[position]] * mass
            better = value > best + tie
            np.putmask(best, better, value)
            np.putmask(move, better, position)
        worth[span], moves[span] = best, move
    return Solution({node: span.start for node, span in spans.items()}, moves, worth)


def spans_of(world: World) -> dict[Node, slice]:
    """Where each node's patterns lie among all states. A node comes after those that it leads to."""
    spans, states = {}, 0
    for node, size in sorted(_nodes(world).items(), reverse=True):  # a check sets bits: children sort later
        spans[node] = slice(states, states := states + size)
    return spans


def successors(world: World, starts: Mapping[Node, int], node: Node) -> Successors:
    (opened, turns), before = node, world.seen(node[0])
    firsts, strides, counts = [], [], []
    for opens in (*world.opens.values(), 0):
        states = [starts[opened | opens, turns + 1 if world.book.max_checks else 0]]
        row, stride = list(world.clean), 1
        for position in world.seen(opened | opens):
            levels = len(world.levels[position])
            if position in before:
                row[position] = stride
            else:
                states = [state + stride * level for level in range(levels) for state in states]
            stride *= levels
        firsts += states
        strides.append(row)
        counts.append(len(states))
    return Successors(
        np.array(firsts), np.array(strides, dtype=np.intp), np.array(counts), np.cumsum([0, *counts[:-1]])
    )


def _before(world: World, worth: Floats, seen: tuple[int, ...], known: tuple[int, ...]) -> Floats:
    """The worth of each pattern of the `known` findings: the sum over what the others of `seen` may show."""
    stride = len(worth)
    for position in reversed(seen):
        levels = len(world.levels[position])
        stride //= levels
        if position not in known:
            worth = reduce(np.add, worth.reshape(-1, levels, stride).swapaxes(0, 1)).ravel()
    return worth


def children(world: World, node: Node) -> Iterator[tuple[int, Node]]:
    """The position of each check that would open something here, and the node that it leads to."""
    opened, turns = node
    limit = world.book.max_checks
    if turns != limit:
        for position, opens in enumerate(world.opens.values()):
            if opens & ~opened:
                yield position, (opened | opens, 0 if limit is None else turns + 1)


def _nodes(world: World) -> dict[Node, int]:
    """Every node that any agent can reach, wasted turns included, with the number of its patterns."""
    sizes, nodes, frontier, states = {}, {(0, 0)}, [(0, 0)], 0
    patterns, limit = cache(world.patterns), world.book.max_checks or 0
    while frontier:
        opened, turns = node = frontier.pop()
        sizes[node] = patterns(world.seen(opened))
        states += sizes[node]
        if states > MAX_STATES or len(nodes) > MAX_NODES:
            raise ClaimcourtError(
                f"The book is too large to plan exactly: the limits are {MAX_NODES:,} sets of open items "
                f"and {MAX_STATES:,} states. Use fewer checks or findings."
            )
        onward = {child for _, child in children(world, node)}
        if turns < limit:
            onward.add((opened, turns + 1))
        frontier.extend(onward - nodes)
        nodes |= onward
    return sizes
