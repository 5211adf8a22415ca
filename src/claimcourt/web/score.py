"""A finished claim's score as named parts that add up to it, and a freight decision beside the right one."""

from typing import NamedTuple

from claimcourt.agents.game import Game
from claimcourt.lines.fraud import tools as fraud
from claimcourt.lines.fraud.case import FraudCase, FraudObservation
from claimcourt.lines.freight.case import FreightCase, FreightObservation
from claimcourt.lines.freight.fixed import FixedFile
from claimcourt.lines.freight.grade import PARTS, ClaimDecision, payout_hit, shares_hit
from claimcourt.lines.freight.stakes import PAR
from claimcourt.lines.freight.tools import SubmitDecision
from claimcourt.lines.types import ILLEGAL_ACTION
from claimcourt.web.captions import dollars, words
from claimcourt.web.moves import critical

_GRADED = ("Approval or denial", "Shares of the fault", "Payout", "Steps saved")


class Ruling(NamedTuple):
    """How a freight claim was settled, and how it should have been."""

    given: ClaimDecision | None
    right: ClaimDecision
    working: str
    """How the right payout is reached."""

    @property
    def miss(self) -> str:
        """The worst thing about the payout and the shares, if anything is wrong with them."""
        given, right = self.given, self.right
        if given is None:
            return ""
        if not payout_hit(given.payout_usd, right.payout_usd):
            over = given.payout_usd - right.payout_usd
            return f"the payout was {dollars(abs(over))} too {'high' if over > 0 else 'low'}"
        return "the fault lay elsewhere" if shares_hit(given.shares, right.shares) < len(right.shares) else ""


class Estimate(NamedTuple):
    """The last payout estimate on a fraud claim, and what the file supports."""

    given: float
    supported: int


def parts(game: Game) -> list[tuple[str, float]]:
    """They add up to the `proper` score, or to the grade where there is no other."""
    episode, end = game.episode, game.observation
    assert episode.outcome
    settlement, decided = episode.outcome.settlement, end.status == "decided"
    if not decided:
        rows = [("No decision: the worst outcome", settlement.payoff)]
    elif isinstance(episode.case, FreightCase):
        rows = _graded(episode.case, end.reward_breakdown)
    else:
        rows = [("The decision", settlement.payoff)]
    if "brier" in end.reward_breakdown:
        error = "Squared error of the confidence" if decided else "No confidence: the worst error"
        rows.append((error, end.reward_breakdown["brier"]))
        rows += [(name, -charge) for name, charge in _charges(game, settlement.penalty) if round(charge, 9)]
    return rows


def ruling(game: Game) -> Ruling | None:
    case, end = game.episode.case, game.observation
    if not (isinstance(case, FreightCase) and isinstance(end, FreightObservation) and end.right_decision):
        return None
    last = game.turns[-1].parsed.call if game.turns else None
    if isinstance(case.file, FixedFile):
        working = case.file.working
    elif case.payable:
        net, part = dollars(case.file.net_claim), case.right.payout / PAR
        working = f"The net claim is {net}, and for this cause the cover pays {part:.0%} of it."
    else:
        working = "The cover pays nothing for this cause."
    return Ruling(last.decision if isinstance(last, SubmitDecision) else None, end.right_decision, working)


def estimate(game: Game) -> Estimate | None:
    case = game.episode.case
    calls = (turn.parsed.call for turn in reversed(game.turns))
    last = next((call for call in calls if isinstance(call, fraud.EstimatePayout)), None)
    if last is None or not isinstance(case, FraudCase):
        return None
    return Estimate(last.amount_inr, case.claim.supported_payout_inr)


def _graded(case: FreightCase, breakdown: dict[str, float]) -> list[tuple[str, float]]:
    *earned, missing = (breakdown[part] for part in PARTS)
    rows = list(zip(_GRADED, earned, strict=True))
    if unread := [words(name).lower() for name in critical(case) if name not in case.collected]:
        rows.append((f"Critical documents unread: {', '.join(unread)}", missing))
    if (total := sum(earned) + missing) < 0:
        rows.append(("A grade is never below 0", -total))
    return rows


def _charges(game: Game, penalty: float) -> list[tuple[str, float]]:
    episode, end = game.episode, game.observation
    panel = fraud.PANEL_COST * sum(isinstance(t.parsed.call, fraud.ConveneDebatePanel) for t in game.turns)
    illegal = ILLEGAL_ACTION * episode.illegal
    rows = [("Checks", episode.costs - panel - illegal), ("The panel", panel)]
    if not isinstance(end, FraudObservation):  # freight takes its fines back from a claim left undecided
        return [*rows, ("Actions that were not allowed", illegal + penalty)]
    unsupported = [flag for flag in end.flags_raised if flag not in end.discovered_signals]
    return [
        *rows,
        ("Actions that were not allowed", illegal),
        *((f"Unsupported flag: {words(flag).lower()}", fraud.UNSUPPORTED_FLAG) for flag in unsupported),
        ("No supported flag behind the decision", penalty - fraud.UNSUPPORTED_FLAG * len(unsupported)),
    ]
