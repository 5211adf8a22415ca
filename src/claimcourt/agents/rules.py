"""The `rules` agent: the red-flag checklist that an insurer would write, with no knowledge of the rates."""

from claimcourt.agents.baselines import Pick
from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.lines.fraud.case import FraudCase
from claimcourt.lines.fraud.tools import MENU
from claimcourt.world.confidence import NUMBERS, Label

ROUTINE = ("form_record", "report_bill", "policy", "identity", "provider")
FOLLOW_UP = ("history", "links", "reply")
"""Made only once something has been found."""

SERIOUS = (
    "procedure_mismatch",
    "date_mismatch",
    "identity_mismatch",
    "unregistered_provider",
    "shared_broker",
    "cover_gap",
)
"""Two points each; any other red flag is one. A slip is one point, and anything gross is five."""
_POINTS = {"slip": 1, "gross": 5}

_CHOICES = {choice.check or choice.flag or choice.decision: choice for choice in MENU}


def pick(game: Game) -> Pick:
    case = game.episode.case
    if not isinstance(case, FraudCase):
        raise ClaimcourtError(
            f"The rules agent is a fraud checklist; it cannot play {game.episode.task.task_id}."
        )
    world = case.plan.world
    found = world.found(case.opened, case.findings)
    decision, label = _verdict(found)
    checks = (*ROUTINE, *FOLLOW_UP) if found else ROUTINE
    to_do = [check for check in checks if world.opens[check] & ~case.opened]
    to_do += [flag for flag in found if flag not in case.flags and decision != Approve.name]
    if to_do and case.steps + 1 < case.max_steps:
        return _CHOICES[to_do[0]], None
    return _CHOICES[decision], NUMBERS[label]


def _verdict(found: dict[str, str]) -> tuple[str, Label]:
    points = sum(_POINTS.get(level, 2 if flag in SERIOUS else 1) for flag, level in found.items())
    if points <= 2:
        return Approve.name, "HIGH" if points <= 1 else "MED"
    if points <= 4:
        return Escalate.name, "LOW"
    return Escalate.name if "shared_broker" in found else Deny.name, "MED" if points <= 6 else "HIGH"
