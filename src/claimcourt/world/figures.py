"""The exact figures that say whether a book is worth training on."""

from dataclasses import dataclass
from math import fsum

import numpy as np

from claimcourt.world.confidence import NUMBERS, Label, as_label
from claimcourt.world.plan import Plan


@dataclass(frozen=True)
class Figures:
    """Expectations over every claim of the book. All but `blind` are the reference's."""

    reference: float
    blind: float
    accuracy: float
    checks: float
    labels: dict[Label, float]
    decisions: dict[str, float]
    check_use: dict[str, float]


def figures(plan: Plan, right: np.ndarray | None = None) -> Figures:
    """`right[decision, cause]` says what counts as accurate: by default, the best-paid decision."""
    world = plan.world
    if right is None:
        payoffs = world.stakes.payoffs(0, 0)
        right = payoffs == payoffs.max(axis=0)
    labels = dict.fromkeys(NUMBERS, 0.0)
    decisions, check_use = dict.fromkeys(world.stakes.names, 0.0), dict.fromkeys(world.checks, 0.0)
    reference = accuracy = 0.0
    for ending in plan.endings():
        weights = world.weights(world.evidence(ending.opened, ending.findings).items())
        mass = fsum(weights)
        reference += mass * ending.reward
        accuracy += float(right[ending.decision] @ weights)
        labels[as_label(ending.confidence)] += mass
        decisions[world.stakes.names[ending.decision]] += mass
        for check in ending.route:
            check_use[check] += mass
    blind = fsum(
        fsum(world.weights(world.evidence(0, intake).items())) * world.stop(0, intake).value
        for intake in world.variations(world.clean, world.seen(0))
    )
    return Figures(reference, blind, accuracy, fsum(check_use.values()), labels, decisions, check_use)
