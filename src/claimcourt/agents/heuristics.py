"""Two agents that each leave out one thing that the reference does: planning ahead, and using the rates."""

from math import fsum

import numpy as np

from claimcourt.agents.baselines import Pick, blind
from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.types import Choice
from claimcourt.world.confidence import oriented
from claimcourt.world.world import World

ODDS = 1.25
"""What `counting` takes a red flag to do to the odds against a claim. A clean finding does the reverse."""
ENOUGH = 2
"""The findings that it buys. Both numbers are the best of a small grid on the `train` split."""


def greedy(game: Game) -> Pick:
    """Exact Bayes. It makes the check that would pay best if it were the last, for as long as one pays."""
    case, world = game.episode.case, _world(game)
    seen = world.seen(case.opened)

    def value(choice: Choice) -> float:
        opened = case.opened | world.opens[str(choice.check)]
        outcomes = list(world.variations(case.findings, [i for i in world.seen(opened) if i not in seen]))
        shares = [fsum(world.weights(world.evidence(opened, findings).items())) for findings in outcomes]
        values = [world.stop(opened, findings, case.steps + 1).value for findings in outcomes]
        return float(np.average(values, weights=shares)) - world.costs[str(choice.check)]

    values = [(round(value(choice), 12), choice) for choice in _checks(game)]
    best, choice = max(values, key=lambda pair: pair[0], default=(-np.inf, None))
    if choice and best > round(world.stop(case.opened, case.findings, case.steps).value, 12):
        return choice, None
    return blind(game)


def counting(game: Game) -> Pick:
    """It knows the priors, costs and payoffs. It buys the cheapest findings, and weighs them all alike."""
    case, world = game.episode.case, _world(game)
    seen = world.seen(case.opened)
    if len(seen) - len(world.seen(0)) < ENOUGH:
        prices = [
            (world.costs[str(choice.check)] / shown, choice)
            for choice in _checks(game)
            if (shown := len(world.seen(case.opened | world.opens[str(choice.check)])) - len(seen))
        ]
        if prices:
            return min(prices, key=lambda pair: pair[0])[1], None
    lead = sum(1 if case.findings[position] else -1 for position in seen)
    weights = np.where(world.payable, 1.0, ODDS**lead) * world.priors
    causes, stakes = weights / weights.sum(), world.stakes
    best = int((stakes.payoffs(case.opened, case.steps) @ causes).round(12).argmax())
    choice = next(choice for choice in game.menu() if choice.decision == stakes.names[best])
    return choice, round(oriented(float(causes @ world.payable), stakes.approves[best]), 12)


def _checks(game: Game) -> list[Choice]:
    """Those that are left, while there is a step to spare."""
    return [choice for choice in game.menu() if choice.check and game.observation.steps_left > 1]


def _world(game: Game) -> World:
    plan = game.episode.case.plan
    if plan is None:
        raise ClaimcourtError(f"This agent needs a book, and {game.episode.task.task_id} has none.")
    return plan.world
