"""The best tree of checks for typical claims, by backward induction on the fitted causes.

`world.planner` solves one world, under a reward. Here the amount and the intake differ from claim to claim,
so many starts are solved in one array, and a claim follows whichever of their trees is best for it.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from math import prod

import numpy as np
from sklearn.cluster import KMeans

from claimcourt.lines.table.costs import Costs
from claimcourt.policy.causes import Causes
from claimcourt.policy.stored import Floats, Ints, Stored

STOP = -1
MAX_STATES = 2_500_000
"""Of the checks that are planned together: each is unbought, or at one of its levels."""

_STARTS, _CLUSTERED = 32, 3_000
_BATCH = 12_000_000  # states times starts
_NEGLIGIBLE = 1e-6  # a branch with a smaller share of what is at stake is not followed
_TIE = 1e-5  # the values are in single precision


class Trees(Stored):
    """All nodes of all trees, each tree breadth first. A node has a child for each level of its check."""

    checks: Ints
    """The check to buy at each node, or STOP."""
    roots: Ints
    fixed: Floats
    """By tree and cause: the expected cost, apart from the amount."""
    paid: Floats
    """By tree and cause: the chance that the amount is lost."""

    def best(self, belief: Floats, amounts: Floats, at_once: Floats) -> Ints:
        """Each claim's root, or STOP where no tree beats deciding `at_once`."""
        costs = np.column_stack([at_once, belief @ self.fixed.T + amounts[:, None] * (belief @ self.paid.T)])
        # The first that is as good as the best, so that every processor breaks a tie alike.
        least = costs.min(axis=1, keepdims=True)
        return np.asarray(np.append(STOP, self.roots)[(costs <= least + 1e-9 * abs(least)).argmax(axis=1)])

    def first_children(self, sizes: Ints) -> Ints:
        children = np.append(sizes, 0)[self.checks]
        trees = np.searchsorted(self.roots, np.arange(len(children)), "right")
        return np.asarray(np.cumsum(children) - children + trees)


def stop_cost(costs: Costs, losses: np.ndarray, unpayable: np.ndarray, payable: np.ndarray) -> np.ndarray:
    """Of the best decision, weighted as the two outcomes are. `losses` is by decision and outcome first."""
    offered = losses[:2] if costs.review else losses  # in money, denying is the same as referring
    least = reduce(np.minimum, (wrong * unpayable + right * payable for wrong, right in offered))
    if not costs.review:  # in points, the squared error of the probability counts too
        least += unpayable * payable / (unpayable + payable + np.finfo(least.dtype).tiny)
    return np.asarray(least)


def states(sizes: Sequence[int]) -> int:
    return prod(size + 1 for size in sizes)


def plan(causes: Causes, costs: Costs, checks: Sequence[int], belief: Floats, amounts: Floats) -> Trees:
    """Trees that buy only these `checks`, for claims like those with this belief and these amounts."""
    belief, amounts = _starts(causes, belief[:_CLUSTERED], amounts[:_CLUSTERED], amounts.max())
    count = states([len(causes.rates[check]) for check in checks])
    grown = []
    for batch in np.array_split(np.arange(len(belief)), -(-count * len(belief) // _BATCH)):
        values = _solve(causes, costs, checks, belief[batch], amounts[batch])
        for start, value in zip(batch, values.T, strict=True):
            grown.append(_grow(causes, costs, checks, belief[start], amounts[start], value))
    nodes, fixed, paid = zip(*{tree[0].tobytes(): tree for tree in grown}.values(), strict=True)
    roots = np.cumsum([0, *map(len, nodes[:-1])])
    return Trees(checks=np.concatenate(nodes), roots=roots, fixed=np.array(fixed), paid=np.array(paid))


def _starts(causes: Causes, belief: Floats, amounts: Floats, largest: float) -> tuple[Floats, Floats]:
    """Typical claims, in bands of the amount and of what the intake suggests."""
    shares = belief @ causes.outcomes
    scale = amounts.mean() or 1.0
    sizes = np.log(amounts / scale + 0.01)
    mix = np.sqrt(belief / (shares @ causes.outcomes.T))
    points = np.column_stack([np.log(shares[:, 0] / shares[:, 1]), sizes, mix]).round(6)
    # Each distinct claim counts once, so that the rare and large are planned for too.
    points, first = np.unique(points, axis=0, return_index=True)
    band = np.arange(len(points))
    if len(points) > _STARTS:
        band = KMeans(_STARTS - 1, n_init=1, random_state=0).fit_predict(points)
    members = [first[band == one] for one in np.unique(band)]
    typical = [np.median(amounts[rows]) for rows in members]
    beliefs = [belief[rows].mean(axis=0) for rows in members]
    if largest > max(typical):
        return np.array([*beliefs, beliefs[np.argmax(typical)]]), np.array([*typical, largest])
    return np.array(beliefs), np.array(typical)


def _solve(
    causes: Causes, costs: Costs, checks: Sequence[int], belief: Floats, amounts: Floats
) -> np.ndarray:
    """By state and start: the least cost still to come, in points, times the state's probability."""
    # One more level, which is certain, stands for a check that has not been bought.
    rates = [np.vstack([causes.rates[check], np.ones(belief.shape[1])]) for check in checks]
    first, second = (
        reduce(lambda a, b: (a[:, None] * b).reshape(-1, a.shape[1]), half, np.ones((1, belief.shape[1])))
        for half in (rates[: len(rates) // 2], rates[len(rates) // 2 :])
    )
    unpayable, payable = (
        (
            first[:, side].astype(np.float32)
            @ (second[:, None, side] * belief[:, side]).reshape(-1, side.sum()).T.astype(np.float32)
        ).reshape(*map(len, rates), len(belief))
        for side in (causes.unpayable, ~causes.unpayable)
    )
    losses = (costs.losses(amounts) / costs.point).transpose(1, 2, 0).astype(np.float32)
    values = stop_cost(costs, losses, unpayable, payable)
    prices = [float(price) / costs.point for price in np.array([*costs.checks.values()])[list(checks)]]
    _induct(values, unpayable + payable, prices, 0)
    return values.reshape(-1, len(belief))


def _induct(values: np.ndarray, mass: np.ndarray, prices: Sequence[float], axis: int) -> None:
    """Lower each value to that of buying any check from `axis` on, wherever that is better."""
    if axis < len(prices):
        bought, unbought = ((*[slice(None)] * axis, part) for part in (slice(-1), slice(-1, None)))
        _induct(values[bought], mass[bought], prices, axis + 1)
        buying = values[bought].sum(axis, keepdims=True) + prices[axis] * mass[unbought]
        np.minimum(values[unbought], buying, out=values[unbought])
        _induct(values[unbought], mass[unbought], prices, axis + 1)


def _grow(
    causes: Causes, costs: Costs, checks: Sequence[int], belief: Floats, amount: float, values: np.ndarray
) -> tuple[Ints, Floats, Floats]:
    """One start's tree, a depth at a time, with its `fixed` and `paid`."""
    sizes = np.array([len(causes.rates[check]) for check in checks], dtype=np.intp)
    strides = np.array([states(sizes[place + 1 :].tolist()) for place in range(len(checks))], dtype=np.intp)
    rates = np.vstack([np.empty((0, len(belief))), *(causes.rates[check] for check in checks)])
    prices = np.array([*costs.checks.values()])[list(checks)]
    losses, outcome = costs.losses(np.array([amount]))[0], (~causes.unpayable).astype(np.intp)
    chances, state = np.ones((1, len(belief))), np.array([len(values) - 1])
    nodes, fixed, paid, least = [], np.zeros(len(belief)), np.zeros(len(belief)), None
    while len(state):
        shares = (chances * belief) @ causes.outcomes
        mass, stop = shares.sum(axis=1), stop_cost(costs, losses, *shares.T)
        at_stake = stop - shares @ losses.min(axis=0)
        least = _NEGLIGIBLE * at_stake[0] if least is None else least
        buying = _buying(values, state, sizes, strides)
        options = [
            stop - _TIE * abs(stop),
            *(v * costs.point + p * mass for v, p in zip(buying, prices, strict=True)),
        ]
        move = np.where(at_stake > least, np.argmin(options, axis=0) - 1, STOP)
        nodes.append(np.append(checks, STOP).astype(np.intp)[move])

        ends = move == STOP
        decision = (shares[ends] @ losses.T).argmin(axis=1)
        cost = np.array(costs.decisions)[decision]
        if not costs.review:
            cost += (shares[ends] / mass[ends, None])[:, ::-1] ** 2
        fixed += (chances[ends] * cost[:, outcome]).sum(axis=0) + prices[move[~ends]] @ chances[~ends]
        paid += chances[ends][decision == 0].sum(axis=0) * causes.unpayable

        parent = np.repeat(np.flatnonzero(~ends), sizes[move[~ends]])
        level, bought = np.arange(len(parent)) - np.searchsorted(parent, parent), move[parent]
        chances = chances[parent] * rates[(np.cumsum(sizes) - sizes)[bought] + level]
        state = state[parent] - (sizes[bought] - level) * strides[bought]
    return np.concatenate(nodes), fixed, paid


def _buying(values: np.ndarray, state: Ints, sizes: Ints, strides: Ints) -> Iterator[Floats]:
    """For each check, the sum of the values of all that it may show; infinite where it is bought already."""
    for size, stride in zip(sizes, strides, strict=True):
        unbought = state // stride % (size + 1) == size
        total = np.full(len(state), np.inf)
        total[unbought] = values[state[unbought, None] - stride * np.arange(1, size + 1)].sum(axis=1)
        yield total
