"""The ways to choose checks: a fixed set, a plan's trees, or the best-looking check each time."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from claimcourt.lines.table.costs import Costs
from claimcourt.policy.causes import Causes
from claimcourt.policy.findings import Finding
from claimcourt.policy.planner import STOP, Trees, stop_cost
from claimcourt.policy.scorer import Scorer
from claimcourt.policy.stored import Flags, Floats, Ints, Stored

_CHUNK = 4_000

Choose = Callable[[Ints, Floats, Flags], Ints]
"""From some claims, their belief and which checks they have bought, to each one's next check or STOP."""


class Route(NamedTuple):
    steps: np.ndarray
    """By claim and check: how many were bought before it, or -1 if it was not bought."""
    wanted: Ints
    """The check that each claim is waiting for, or STOP."""
    log_odds: Floats
    """That the claim is unpayable, given what was bought."""
    before: np.ndarray | None = None
    """By claim and check, where they are planned: the log-odds just before it was bought."""


class Fixed(Stored):
    """The same checks on every claim, and then a scorer that reads them all."""

    kind: Literal["fixed"] = "fixed"
    checks: tuple[int, ...]
    scorer: Scorer

    def route(self, at_intake: Floats, at_end: Floats, answered: Flags) -> Route:
        steps, wanted = np.full(answered.shape, -1, np.int8), np.full(len(answered), STOP)
        for step, check in enumerate(self.checks):
            wanted[(wanted == STOP) & ~answered[:, check]] = check
            steps[wanted == STOP, check] = step
        return Route(steps, wanted, np.where(wanted == STOP, at_end, at_intake))


class Planned(Stored):
    """Checks chosen claim by claim, on fitted causes: by `trees` or, without them, one step ahead."""

    kind: Literal["planned"] = "planned"
    findings: tuple[Finding, ...]
    """One for each check, and then those of the intake that say which cause is likely."""
    causes: Causes
    trees: Trees | None = None
    curiosity: float = 0.0
    """How much a check counts that would make the decision surer, even if it cannot change it alone."""

    def route(
        self,
        costs: Costs,
        log_odds: Floats,
        levels: Sequence[Ints],
        amounts: Floats,
        answered: Flags,
        folds: Ints | None = None,
    ) -> Route:
        """`levels` is by finding and claim. A check's level is read only once it is bought."""
        checks, parts = answered.shape[1], []
        children = self.trees and self.trees.first_children(
            np.array([f.size for f in self.findings[:checks]])
        )
        for start in range(0, len(amounts), _CHUNK):
            rows = slice(start, start + _CHUNK)
            seen = np.array([level[rows] for level in levels])
            belief = self.causes.belief(
                log_odds[rows], [*seen[checks:]], None if folds is None else folds[rows]
            )
            if self.trees:
                choose = self._by_tree(self.trees, np.asarray(children), costs, belief, seen, amounts[rows])
            else:
                choose = self._looking_ahead(costs, amounts[rows])
            parts.append(self._walk(choose, belief, seen, answered[rows]))
        return Route(*map(np.concatenate, zip(*parts, strict=True)))

    def given(self, log_odds: Floats, levels: Sequence[Ints], known: Flags) -> tuple[Floats, Floats]:
        """The log-odds given the `known` checks; and by check and claim, how far each of them moves those."""
        checks, rates = known.shape[1], self.causes.rates
        after, effects = np.empty(len(known)), np.zeros(known.shape[::-1])
        for start in range(0, len(known), _CHUNK):
            part = slice(start, start + _CHUNK)
            belief = self.causes.belief(log_odds[part], [level[part] for level in levels[checks:]])
            rows = [np.flatnonzero(column) for column in known[part].T]
            factors = [rates[check][levels[check][part][rows[check]]] for check in range(checks)]
            for some, factor in zip(rows, factors, strict=True):
                belief[some] *= factor
            after[part] = self._log_odds(belief)
            for check, (some, factor) in enumerate(zip(rows, factors, strict=True)):
                effects[check, start + some] = after[start + some] - self._log_odds(belief[some] / factor)
        return after, effects

    def _log_odds(self, belief: Floats) -> Floats:
        return np.asarray(np.log(belief @ self.causes.outcomes + np.finfo(float).tiny) @ [1, -1])

    def _walk(self, choose: Choose, belief: Floats, levels: Ints, answered: Flags) -> Route:
        steps, wanted = np.full(answered.shape, -1, np.int8), np.full(len(answered), STOP)
        rates, firsts = self._rates(answered.shape[1])
        rows, before = np.arange(len(answered)), np.zeros(answered.shape, np.float32)
        for step in range(answered.shape[1]):
            checks = choose(rows, belief[rows], steps[rows] >= 0)
            rows, checks = rows[checks != STOP], checks[checks != STOP]
            ready = answered[rows, checks]
            wanted[rows[~ready]] = checks[~ready]
            rows, checks = rows[ready], checks[ready]
            if not len(rows):
                break
            steps[rows, checks], before[rows, checks] = step, self._log_odds(belief[rows])
            joint = belief[rows] * rates[firsts[checks] + levels[checks, rows]]
            belief[rows] = joint / joint.sum(axis=1, keepdims=True)
        return Route(steps, wanted, self._log_odds(belief), before)

    def _rates(self, checks: int) -> tuple[Floats, Ints]:
        """The levels of all checks end to end, and where each check's begin."""
        rates = self.causes.rates[:checks]
        return np.vstack(rates), np.cumsum([0, *map(len, rates[:-1])])

    def _by_tree(
        self, trees: Trees, children: Ints, costs: Costs, belief: Floats, levels: Ints, amounts: Floats
    ) -> Choose:
        losses, prices = costs.losses(amounts).transpose(1, 2, 0), np.array([*costs.checks.values(), 0])
        node = trees.best(belief, amounts, stop_cost(costs, losses, *(belief @ self.causes.outcomes).T))

        def choose(rows: Ints, belief: Floats, bought: Flags) -> Ints:
            checks = np.where(node[rows] == STOP, STOP, trees.checks[node[rows]])
            node[rows] = children[node[rows]] + levels[checks, rows]
            # The tree is a typical claim's. This one stops where even the truth would not be worth the price.
            shares, own = (belief @ self.causes.outcomes).T, losses[..., rows]
            at_stake = stop_cost(costs, own, *shares) - (own.min(axis=0) * shares).sum(axis=0)
            return np.where(at_stake > prices[checks], checks, STOP)

        return choose

    def _looking_ahead(self, costs: Costs, amounts: Floats) -> Choose:
        losses, prices = costs.losses(amounts).transpose(1, 2, 0), np.array([*costs.checks.values()])
        # What taking an outcome for the other costs, beyond the best decision for it.
        stakes = np.take_along_axis(losses, losses.argmin(axis=0)[None, ::-1], 0)[0] - losses.min(axis=0)
        rates, firsts = self._rates(len(prices))
        sums = np.equal.outer(range(len(prices)), np.searchsorted(firsts, range(len(rates)), "right") - 1)
        rates, unpayable = np.vstack([rates, np.ones(rates.shape[1])]), self.causes.unpayable
        gains = np.column_stack([-1.0 * sums, np.ones(len(prices))])  # the last level is that of no check

        def choose(rows: Ints, belief: Floats, bought: Flags) -> Ints:
            ahead = [rates[:, side] @ belief[:, side].T for side in (unpayable, ~unpayable)]
            wrong, needless = (stake[rows] * share for stake, share in zip(stakes, ahead, strict=True))
            doubt = wrong * needless / (wrong + needless + np.finfo(float).tiny)
            gain = np.maximum(
                gains @ stop_cost(costs, losses[..., rows], *ahead), self.curiosity * (gains @ doubt)
            )
            worth = (gain.T / (prices + 1e-6 * costs.point)).round(6) * ~bought
            return np.where(worth.max(axis=1) > 1, worth.argmax(axis=1), STOP)

        return choose


Strategy = Annotated[Fixed | Planned, Field(discriminator="kind")]
