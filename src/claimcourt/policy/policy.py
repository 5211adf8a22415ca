"""A fitted policy, and what it does with claims."""

from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.special import expit

from claimcourt.lines.table.costs import Costs
from claimcourt.lines.table.spec import Spec
from claimcourt.policy.features import Feature, matrix
from claimcourt.policy.scorer import Scorer
from claimcourt.policy.stored import Flags, Floats, Ints, Stored
from claimcourt.policy.strategies import Fixed, Route, Strategy

Fact = tuple[str, ...]
"""The columns that one reason rests on."""


class Played(NamedTuple):
    route: Route
    effects: dict[Fact, Floats]
    """How far each fact moved the log-odds that each claim is unpayable."""
    with_all: Floats
    """The log-odds given every answer at hand, those of checks that it did not ask for included."""
    worst_unasked: Ints
    """Which of those checks raises them most."""
    levels: list[Ints]
    """By check and claim, where the checks are planned."""


class Policy(Stored):
    spec: Spec
    costs: Costs
    features: tuple[Feature, ...]
    intake: Scorer
    strategy: Strategy

    def play(self, rows: pl.DataFrame, answered: Flags | None = None) -> Played:
        """`answered` is by claim and check: where the answer is there to be read. By default, everywhere."""
        strategy, checks = self.strategy, self.spec.checks
        answered = np.ones((rows.height, len(checks)), bool) if answered is None else answered
        x = matrix(self.features, rows)
        log_odds, effects = self._scored(self.intake, x)
        if isinstance(strategy, Fixed):
            at_end, later = self._scored(strategy.scorer, x) if strategy.checks else (log_odds, effects)
            route = strategy.route(log_odds, at_end, answered)
            done = answered[:, strategy.checks].all(axis=1)
            effects = {fact: np.where(done, moved, effects.get(fact, 0.0)) for fact, moved in later.items()}
            return Played(route, effects, route.log_odds, route.wanted, [])
        levels = [finding.read(x) for finding in strategy.findings]
        route = strategy.route(self.costs, log_odds, levels, self.costs.amounts(rows), answered)
        effects |= zip(checks.values(), strategy.given(log_odds, levels, route.steps >= 0)[1], strict=True)
        with_all, moved = strategy.given(log_odds, levels, answered)
        worst = np.where(route.steps.T < 0, moved, -np.inf).round(6).argmax(axis=0)
        return Played(route, effects, with_all, worst, levels[: len(checks)])

    def _scored(self, scorer: Scorer, x: Floats) -> tuple[Floats, dict[Fact, Floats]]:
        by_feature = scorer.effects(x)
        effects: dict[Fact, Floats] = {}
        for place, moved in zip(scorer.features, by_feature, strict=True):
            fact = self.features[place].columns
            effects[fact] = effects.get(fact, 0.0) + moved
        return scorer.base + by_feature.sum(axis=0), effects


def payable(log_odds: Floats) -> Floats:
    """The probability, rounded so that every machine gives the same one."""
    return np.asarray(expit(-log_odds).round(6).clip(1e-6, 1 - 1e-6))


def decide(costs: Costs, amounts: Floats, stated: Floats) -> Ints:
    """The place in `DECISIONS` of what costs least, if claims are payable as often as `stated`."""
    losses = costs.losses(amounts)
    return np.asarray(
        (losses[..., 0] * (1 - stated[:, None]) + losses[..., 1] * stated[:, None]).argmin(axis=1)
    )


def decision_cost(costs: Costs, amounts: Floats, stated: Floats, decisions: Ints, truth: Floats) -> Floats:
    """`truth` is 1 where a claim is payable. In points, the squared error of what was stated counts too."""
    wrong, right = costs.losses(amounts)[np.arange(len(amounts)), decisions].T
    if not costs.review:
        wrong, right = wrong + stated**2, right + (1 - stated) ** 2
    return np.asarray(wrong * (1 - truth) + right * truth)


def best_cost(costs: Costs, amounts: Floats, log_odds: Floats, truth: Floats) -> Floats:
    """That of the decision that looks best at these log-odds."""
    stated = payable(log_odds)
    return decision_cost(costs, amounts, stated, decide(costs, amounts, stated), truth)


def spent(costs: Costs, route: Route) -> Floats:
    return np.asarray((route.steps >= 0) @ np.array([*costs.checks.values()]))
