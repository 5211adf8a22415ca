"""Where an episode's reward was lost: its regret against the reference, split exactly in three."""

from typing_extensions import TypedDict

from claimcourt.env import rewards
from claimcourt.env.episode import Episode
from claimcourt.world.plan import Plan


class Lost(TypedDict):
    """In `expected` reward. The three add up to the reference's reward less the agent's."""

    investigating: float
    """The reference, less the best ending from where the agent stopped, after what it had spent."""
    deciding: float
    """That best ending's payoff, less the agent's payoff and penalties."""
    misstating: float
    """The squared distance between the stated probability and the posterior."""


def total(lost: Lost) -> float:
    return lost["investigating"] + lost["deciding"] + lost["misstating"]


def turns_spent(episode: Episode) -> int:
    """Those before the decision. An agent that used up every turn could have decided on the last."""
    decided = episode.observation.status == "decided"
    return min(episode.case.steps - decided, episode.task.max_steps - 1)


def lost(episode: Episode, outcome: rewards.Outcome, plan: Plan) -> Lost:
    case, world = episode.case, plan.world
    stop = world.stop(case.opened, case.findings, turns_spent(episode))
    p, within_reach = stop.payable, stop.value - outcome.costs
    misstating = 1 - p * (1 - p) if outcome.stated is None else (outcome.stated - p) ** 2
    parts = (
        plan.ending(case.findings).reward - within_reach,
        within_reach - rewards.expected(outcome) - misstating,
        misstating,
    )
    # Rounded, so that an agent that lost nothing shows 0 and not the dust of a subtraction.
    investigating, deciding, misstating = (round(part, 12) + 0.0 for part in parts)
    return Lost(investigating=investigating, deciding=deciding, misstating=misstating)
