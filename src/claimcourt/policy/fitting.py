"""Fit every strategy to a table's `train` claims, and keep the one that costs least on their real labels."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from scipy.stats import chi2

from claimcourt.lines.table.costs import Costs
from claimcourt.lines.table.spec import Spec
from claimcourt.lines.table.store import PAYABLE
from claimcourt.policy import planner
from claimcourt.policy.causes import fit_causes
from claimcourt.policy.features import checks_of, fit_features
from claimcourt.policy.findings import Finding, fit_finding
from claimcourt.policy.folds import Folds
from claimcourt.policy.policy import Fact, Policy, best_cost, payable, spent
from claimcourt.policy.scorer import fit_scorer
from claimcourt.policy.stored import Flags, Floats, Ints
from claimcourt.policy.strategies import Fixed, Planned

_SEARCHED = 5_000  # claims on which sets of checks are proposed
_DROPS_TRIED = 3
_TUNED = 30_000
_CURIOSITY = (0.0, 1.0, 1.5, 2.2, 3.3)
_MOST_AT_INTAKE, _BY_CHANCE = 8, 0.01


class Fitted(NamedTuple):
    policy: Policy
    baselines: dict[str, Policy]
    """`buying_nothing`, `buying_everything`, and the `best_fixed_set` that was found."""
    exact: bool
    """Whether all the checks could be planned together."""


class _Tried(NamedTuple):
    strategy: Fixed | Planned
    cost: Floats
    """Of each claim, out of fold."""


def fit_policy(spec: Spec, costs: Costs, train: pl.DataFrame) -> Fitted:
    fitting = _Fitting(spec, costs, train)
    everything = tuple(range(len(spec.checks)))
    fixed, plans, exact = fitting.fixed(()), [], True
    if everything:
        unplanned, levels = fitting.causes()
        fixed = min(fixed, fitting.best_fixed(fitting.best_set(unplanned, levels)), key=_mean)
        exact = planner.states([f.size for f in unplanned.findings[: len(everything)]]) <= planner.MAX_STATES
        plans = list(fitting.plans(unplanned, levels, exact))
    best = fixed
    if plans:
        planned = min(plans, key=_mean)
        # A plan is the better bet until a fixed set leads by more than its standard error.
        lead = planned.cost - fixed.cost
        best = fixed if lead.mean() > lead.std() / np.sqrt(len(lead)) else planned
    baselines = {
        "buying_nothing": fitting.fixed(()),
        "buying_everything": fitting.fixed(everything),
        "best_fixed_set": fixed,
    }
    return Fitted(fitting.policy(best), {name: fitting.policy(t) for name, t in baselines.items()}, exact)


def _mean(tried: _Tried) -> float:
    return float(tried.cost.mean())


class _Fitting:
    def __init__(self, spec: Spec, costs: Costs, train: pl.DataFrame) -> None:
        self.spec, self.costs, self.amounts = spec, costs, costs.amounts(train)
        self.truth = train[PAYABLE].to_numpy().astype(float)
        self.folds = Folds(self.truth == 0)
        self.features, self.x = fit_features(spec, train, self.folds)
        self.prices = np.array([*costs.checks.values()])
        needs = [checks_of(spec, feature.columns) for feature in self.features]
        self.at_intake = [place for place, checks in enumerate(needs) if not checks]
        self.behind = [[place for place, checks in enumerate(needs) if c in checks] for c in spec.checks]
        self.intake, self.log_odds = fit_scorer(self.features, self.at_intake, self.x, self.folds)
        nothing = Fixed(checks=(), scorer=self.intake)
        self._fixed: dict[tuple[int, ...], _Tried] = {(): _Tried(nothing, self._cost(self.log_odds))}

    def policy(self, tried: _Tried) -> Policy:
        return Policy(
            spec=self.spec,
            costs=self.costs,
            features=tuple(self.features),
            intake=self.intake,
            strategy=tried.strategy,
        )

    def _cost(self, log_odds: Floats) -> Floats:
        return best_cost(self.costs, self.amounts[: len(log_odds)], log_odds, self.truth[: len(log_odds)])

    def fixed(self, checks: tuple[int, ...]) -> _Tried:
        if checks not in self._fixed:
            chosen = sorted([*self.at_intake, *(place for check in checks for place in self.behind[check])])
            scorer, log_odds = fit_scorer(self.features, chosen, self.x, self.folds)
            cost = self._cost(log_odds) + self.prices[list(checks)].sum()
            self._fixed[checks] = _Tried(Fixed(checks=checks, scorer=scorer), cost)
        return self._fixed[checks]

    def best_fixed(self, proposed: tuple[int, ...]) -> _Tried:
        """The best of a few likely sets, less any of its weakest checks that it does better without."""
        everything = tuple(range(len(self.prices)))
        worthwhile = tuple(check for check, worth in self._worths(everything).items() if worth > 0)
        best = min((proposed, worthwhile, everything), key=lambda checks: _mean(self.fixed(checks)))
        worths = self._worths(best)
        for weak in sorted(best, key=worths.__getitem__)[:_DROPS_TRIED]:
            fewer = tuple(check for check in best if check != weak)
            best = min(best, fewer, key=lambda checks: _mean(self.fixed(checks)))
        return self.fixed(best)

    def _worths(self, checks: tuple[int, ...]) -> dict[int, float]:
        """What the scorer of these checks would expect to lose without each answer, less its price."""
        strategy = self.fixed(checks).strategy
        assert isinstance(strategy, Fixed)
        scorer, amounts = strategy.scorer, self.amounts[:_SEARCHED]
        effects = scorer.effects(self.x[:, :_SEARCHED])
        log_odds = scorer.base + effects.sum(axis=0)

        def without(places: Sequence[int]) -> float:
            rest = log_odds - effects[np.isin(scorer.features, places)].sum(axis=0)
            return float(best_cost(self.costs, amounts, rest, payable(log_odds)).mean())

        return {check: without(self.behind[check]) - without([]) - self.prices[check] for check in checks}

    def causes(self) -> tuple[Planned, list[Ints]]:
        """The findings and their causes, with no plan yet, and each finding's level on each claim."""
        found = [fit_finding(self.features, places, self.x, self.folds) for places in self.behind]
        found += self._telling([levels for _, levels in found])
        findings, levels = zip(*found, strict=True)
        causes = fit_causes(levels, [finding.size for finding in findings], self.folds)
        return Planned(findings=findings, causes=causes), list(levels)

    def _telling(self, answers: Sequence[Ints]) -> list[tuple[Finding, Ints]]:
        """The intake's features that say what a check will show, beyond what the outcome says."""
        rows = self.folds.thinned(np.arange(len(self.truth)))
        found = [fit_finding(self.features, [place], self.x, self.folds) for place in self.at_intake]
        unpayable, answers = self.folds.unpayable[rows], [answer[rows] for answer in answers]
        chances = [
            min(_log_chance(levels[rows], answer, unpayable) for answer in answers) for _, levels in found
        ]
        bar = np.log(_BY_CHANCE / max(1, len(found) * len(answers)))
        telling: dict[Fact, tuple[Finding, Ints]] = {}
        for place in np.argsort(chances, kind="stable"):
            if chances[place] < bar:  # one for each column, or the causes would model their likeness
                telling.setdefault(self.features[self.at_intake[place]].columns, found[place])
        return list(telling.values())[:_MOST_AT_INTAKE]

    def _set_cost(self, model: Planned, levels: Sequence[Ints]) -> Callable[[Sequence[int]], float]:
        """What the causes expect a fixed set of checks to cost."""
        checks, causes = len(self.prices), model.causes
        seen = [level[:_SEARCHED] for level in levels]
        belief = causes.belief(self.log_odds[:_SEARCHED], seen[checks:])
        factors = [causes.rates[check][seen[check]] for check in range(checks)]
        losses = self.costs.losses(self.amounts[:_SEARCHED]).transpose(1, 2, 0)

        def cost(chosen: Sequence[int]) -> float:
            joint = belief.copy()
            for check in chosen:
                joint *= factors[check]
            shares = (joint @ causes.outcomes).T
            deciding = planner.stop_cost(self.costs, losses, *shares / shares.sum(axis=0))
            return float(deciding.mean() + self.prices[list(chosen)].sum())

        return cost

    def best_set(self, model: Planned, levels: Sequence[Ints]) -> tuple[int, ...]:
        """By adding and dropping checks, from none and from all: some tell nothing except together."""
        cost, everything, ends = self._set_cost(model, levels), range(len(self.prices)), []
        for chosen in (set(), set(everything)):
            least, before = cost(sorted(chosen)), np.inf
            while least < before:
                before = least
                for check in np.argsort(-self.prices, kind="stable").tolist():
                    if (changed := cost(sorted(chosen ^ {check}))) < least:
                        chosen, least = chosen ^ {check}, changed
            ends.append((least, tuple(sorted(chosen))))
        return min(ends)[1]

    def plans(self, model: Planned, levels: Sequence[Ints], exact: bool) -> Iterator[_Tried]:
        checks = list(range(len(self.prices)))
        if not exact:
            eager = [model.model_copy(update={"curiosity": curiosity}) for curiosity in _CURIOSITY]
            best = min(eager, key=lambda one: _mean(self._tried(one, levels, _TUNED)))
            yield self._tried(best, levels)
            checks = self._shortlist(model, levels)
        belief = model.causes.belief(
            self.log_odds[:_SEARCHED], [v[:_SEARCHED] for v in levels[len(self.prices) :]]
        )
        trees = planner.plan(model.causes, self.costs, checks, belief, self.amounts)
        yield self._tried(model.model_copy(update={"trees": trees}), levels)

    def _shortlist(self, model: Planned, levels: Sequence[Ints]) -> list[int]:
        """As many checks as can be planned together: those that a set of all would miss most."""
        cost, checks = self._set_cost(model, levels), list(range(len(self.prices)))
        while planner.states([model.findings[check].size for check in checks]) > planner.MAX_STATES:
            order = sorted(checks, key=lambda out: cost([check for check in checks if check != out]))
            checks = sorted(order[1 + len(checks) // 8 :])
        return checks

    def _tried(self, strategy: Planned, levels: Sequence[Ints], most: int | None = None) -> _Tried:
        amounts, log_odds, folds = self.amounts[:most], self.log_odds[:most], self.folds.across[:most]
        answered = np.ones((len(amounts), len(self.prices)), bool)
        route = strategy.route(
            self.costs, log_odds, [level[:most] for level in levels], amounts, answered, folds
        )
        return _Tried(strategy, self._cost(route.log_odds) + spent(self.costs, route))


def _log_chance(first: Ints, second: Ints, unpayable: Flags) -> float:
    """That two findings would seem so dependent within each outcome, if they were not: the G-test."""
    shape = (2, first.max() + 1, second.max() + 1)
    places = np.ravel_multi_index((unpayable.astype(np.intp), first, second), shape)
    counts = np.bincount(places, minlength=np.prod(shape)).reshape(shape)
    rows, columns = counts.sum(axis=2, keepdims=True), counts.sum(axis=1, keepdims=True)
    expected, seen = rows * columns / counts.sum(axis=(1, 2), keepdims=True), counts > 0
    freedom = (((rows > 0).sum(axis=1) - 1) * ((columns > 0).sum(axis=2) - 1)).sum()
    return float(chi2.logsf(2 * counts[seen] @ np.log(counts[seen] / expected[seen]), max(freedom, 1)))
