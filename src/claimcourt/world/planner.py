"""Backward induction: the best move for everything that can be open and seen."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from claimcourt.errors import ClaimcourtError
from claimcourt.world.world import Floats, World

STOP = -1
MAX_NODES = 20_000
MAX_STATES = 20_000_000
_TIE = 1e-12

Node = tuple[int, int]
"""The items that are open, and the turns spent: always 0 where the book does not limit them."""


def solve(world: World) -> dict[Node, NDArray[np.int8]]:
    """For each node and each pattern of its seen findings, the best check's position, or STOP.

    Values are kept multiplied by the pattern's probability, so that the expectation over what a
    check may show is a plain sum over the axes that it adds.
    """
    count = len(world.finding_bits)
    payable = np.array(world.payable, dtype=float)
    worth: dict[Node, Floats] = {}
    moves = {}
    for node in sorted(_nodes(world), reverse=True):  # a check sets bits, so children sort later
        seen = world.seen(node[0])
        joint = world.joint(seen)
        mass, paid = joint.sum(axis=1), joint @ payable
        decided = joint @ world.stakes.payoffs(*node).T
        decided[0] -= mass[0] * np.array(world.stakes.ungrounded)  # row 0: no finding is present
        best = decided.max(axis=1) - paid * (1 - paid / mass)
        move = np.full(len(best), STOP, dtype=np.int8)
        shape = tuple(2 if i in seen else 1 for i in reversed(range(count)))
        for position, child in _children(world, node):
            after = worth[child]
            shown = tuple(axis for axis in range(count) if after.shape[axis] > shape[axis])
            value = after.sum(axis=shown).ravel() - world.costs[world.checks[position]] * mass
            better = value > best + _TIE * mass
            best[better], move[better] = value[better], position
        worth[node], moves[node] = best.reshape(shape), move
    return moves


def _children(world: World, node: Node) -> Iterator[tuple[int, Node]]:
    opened, turns = node
    limit = world.book.max_checks
    if turns != limit:
        for position, opens in enumerate(world.opens.values()):
            if opens & ~opened:
                yield position, (opened | opens, 0 if limit is None else turns + 1)


def _nodes(world: World) -> set[Node]:
    """Every node that any agent can reach, wasted turns included."""
    nodes, frontier, states = {(0, 0)}, [(0, 0)], 0
    while frontier:
        opened, turns = node = frontier.pop()
        states += 1 << len(world.seen(opened))
        if states > MAX_STATES or len(nodes) > MAX_NODES:
            raise ClaimcourtError(
                f"The book is too large to plan exactly: the limits are {MAX_NODES:,} sets of open items "
                f"and {MAX_STATES:,} states. Use fewer checks or findings."
            )
        children = {child for _, child in _children(world, node)}
        if turns < (world.book.max_checks or 0):
            children.add((opened, turns + 1))
        frontier.extend(children - nodes)
        nodes |= children
    return nodes
