"""The planner and the strategies, on causes that are given and not fitted."""

from itertools import product

import numpy as np
import pytest

from claimcourt.lines.table.costs import DECISIONS, Costs
from claimcourt.policy import planner
from claimcourt.policy.causes import Causes
from claimcourt.policy.findings import Finding
from claimcourt.policy.policy import best_cost, spent
from claimcourt.policy.strategies import Planned
from claimcourt.world.book import Book
from claimcourt.world.planner import solve
from claimcourt.world.world import World

SIZES, UNPAYABLE = (2, 3, 2, 4, 2), np.array([True, True, False, False])
POINTS = {"decisions": ((0.5, -1), (-0.5, -0.5), (-1, 0.5))}
MONEY = {"decisions": ((0, 0), (8e6, 8e6), (8e6, 8e6)), "review": 8e6, "default_amount": 4e7}


def setting(seed, terms):
    rng = np.random.default_rng(seed)
    rates = [rng.dirichlet(np.ones(size), 4).T for size in SIZES]
    prices = rng.uniform(0.005, 0.04, len(SIZES)) * terms.get("review", 1)
    costs = Costs(checks={f"c{place}": price for place, price in enumerate(prices)}, **terms)
    causes = Causes(unpayable=UNPAYABLE, fold=[0] * 4, priors=[0.5] * 4, rates=rates)
    findings = [Finding(features=(), cuts=[np.arange(size - 1)]) for size in SIZES]
    return costs, Planned(findings=findings, causes=causes), np.array([0.15, 0.15, 0.35, 0.35])


def optimum(costs, causes, priors):
    """By the planner of books, to which sums this large leave its Brier term no say."""
    losses = costs.losses(np.array([costs.default_amount]))[0][:, 1 - UNPAYABLE]
    book = {
        "format": 2,
        "line": "table",
        "causes": {f"k{k}": {"prior": priors[k], "payable": not UNPAYABLE[k]} for k in range(4)},
        "findings": {
            check: {"items": [check], "rates": {f"l{i}": tuple(row) for i, row in enumerate(rates[1:])}}
            for check, rates in zip(costs.checks, causes.rates, strict=True)
        },
        "checks": {check: {"opens": [check], "cost": price} for check, price in costs.checks.items()},
        "decisions": {name: {"payoff": tuple(-loss)} for name, loss in zip(DECISIONS, losses, strict=True)},
    }
    starts, _, worth = solve(World(Book.model_validate(book)))
    return -worth[starts[0, 0]]


def expected_cost(costs, strategy, priors):
    levels = np.array(list(product(*map(range, SIZES)))).T
    joint = priors * np.prod(
        [rates[at] for rates, at in zip(strategy.causes.rates, levels, strict=True)], axis=0
    )
    mass, amounts = joint.sum(axis=1), np.full(len(joint), costs.default_amount)
    log_odds, answered = np.full(len(joint), np.log(0.3 / 0.7)), np.ones(levels.T.shape, bool)
    route = strategy.route(costs, log_odds, list(levels), amounts, answered)
    return mass @ (best_cost(costs, amounts, route.log_odds, joint @ ~UNPAYABLE / mass) + spent(costs, route))


@pytest.mark.parametrize("terms", [POINTS, MONEY], ids=["points", "money"])
@pytest.mark.parametrize("seed", range(3))
def test_its_trees_cost_what_the_reference_of_the_same_book_does(seed, terms):
    costs, model, priors = setting(seed, terms)
    trees = planner.plan(model.causes, costs, range(5), priors[None], np.array([costs.default_amount]))
    best = pytest.approx(optimum(costs, model.causes, priors), rel=1e-4)
    assert expected_cost(costs, model.model_copy(update={"trees": trees}), priors) == best
    assert priors @ (trees.fixed[0] + costs.default_amount * trees.paid[0]) == best


@pytest.mark.parametrize("seed", range(3))
def test_looking_one_step_ahead_comes_near_the_optimum(seed):
    costs, model, priors = setting(seed, MONEY)
    best, ours = (
        optimum(costs, model.causes, priors),
        expected_cost(costs, model.model_copy(update={"curiosity": 1.5}), priors),
    )
    assert best * (1 - 1e-6) <= ours < best + 0.1 * (costs.review - best)
