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
    world, endings = plan.world, plan.endings
    if right is None:
        payoffs = world.stakes.payoffs(0, 0)
        right = payoffs == payoffs.max(axis=0)
    mass = world.claims.sum(axis=1)
    labels = np.array([as_label(confidence) for confidence in endings["confidence"]])
    decisions = np.bincount(endings["decision"], mass, len(world.stakes.names))
    check_use = dict.fromkeys(world.checks, 0.0)
    for route, _, sets in plan.branches():
        weight = float(mass[sets].sum())
        for check in route:
            check_use[check] += weight
    intakes = world.alike(0, np.arange(len(mass)))
    return Figures(
        reference=float(mass @ endings["reward"]),
        blind=fsum(mass[sets].sum() * world.stop(0, sets.item(0)).value for sets in intakes),
        accuracy=float((world.claims * right[endings["decision"]]).sum()),
        checks=float(mass @ endings["checks"]),
        labels={label: float(mass[labels == label].sum()) for label in NUMBERS},
        decisions=dict(zip(world.stakes.names, decisions.tolist(), strict=True)),
        check_use=check_use,
    )
