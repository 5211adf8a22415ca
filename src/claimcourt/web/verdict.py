"""What a finished claim has to teach: how the exact probability moved, and what each move was worth."""

from typing import NamedTuple

from claimcourt.agents.baselines import Scripted, reference
from claimcourt.agents.game import Game
from claimcourt.env.episode import Episode
from claimcourt.env.prices import names
from claimcourt.evaluation.record import Record, record
from claimcourt.evaluation.review import Review, review
from claimcourt.lines.books.line import ManualCase
from claimcourt.lines.freight.tools import SubmitDecision
from claimcourt.lines.types import Case
from claimcourt.web.captions import dollars
from claimcourt.web.file import entries
from claimcourt.web.moves import Offer, Offers

_NEGLIGIBLE = 0.005


class Look(NamedTuple):
    """The exact probability that the claim is payable, before and after one look at the file."""

    step: int
    caption: str
    before: float
    after: float
    found: list[str]
    """The findings that it showed to be amiss, each with its level where it is graded."""


class Verdict(NamedTuple):
    game: Game
    record: Record
    trail: list[Look]
    """Empty where the claim has no book."""
    review: Review | None

    @property
    def sound(self) -> bool:
        """The evidence called for this decision, and for making it now, whatever came of it."""
        prices = self.record.get("prices")
        if not prices or self.record["decision"] is None:
            return False
        return sum(lost for part, lost in prices[-1]["lost"].items() if part != "misstating") < _NEGLIGIBLE

    @property
    def against_the_odds(self) -> bool:
        """It approved a claim that was probably not payable, or refused one that probably was."""
        posterior = self.record["posterior"]
        return posterior is not None and not self.sound and (posterior > 0.5) != self.record["approves"]

    @property
    def score(self) -> float:
        """The score that `reward_breakdown` adds up to, which on a slice is not the task's own."""
        return self.record["scores"].get("proper", self.record["score"])


def verdict(game: Game) -> Verdict:
    """Holds the truth, so it is for a game that is over."""
    kept = record(game)
    return Verdict(game, kept, _trail(game, kept), review(_captioned(game, kept)))


def reference_verdict(game: Game) -> Verdict | None:
    """The reference's own go at the same claim, where there is one."""
    episode = game.episode
    if episode.case.plan is None:
        return None
    again = Game(Episode(episode.line, episode.options, episode.seed))
    return verdict(next(Scripted(reference).play([again])))


def _captioned(game: Game, kept: Record) -> Record:
    """With each move called what the page calls it, and not what the book does."""
    if "prices" not in kept:
        return kept
    offers = zip(names(game.episode.line), Offers(game).all, strict=True)
    ours = {name: _renamed(name, offer) for name, offer in offers}
    prices = [price.copy() for price in kept["prices"]]
    for price in prices:
        price["best"], price["move"] = ours[price["best"]], ours.get(price["move"] or "", price["move"])
    return {**kept, "menu": list(ours.values()), "prices": prices}


def _renamed(name: str, offer: Offer) -> str:
    if isinstance(call := offer.call, SubmitDecision):
        decision, shares = call.decision, "/".join(f"{share:g}" for share in call.decision.shares)
        terms = f"approve {dollars(decision.payout_usd)}" if decision.approved else "deny"
        return f"decide {terms} {shares}"
    return f"check “{offer.caption}”" if offer.choice.check else name


def _trail(game: Game, kept: Record) -> list[Look]:
    case = game.episode.case
    if case.plan is None or kept["reference"] is None:
        return []
    world, start = case.plan.world, kept["reference"]["intake_posterior"]
    opened, known = 0, world.found(0, case.findings)
    trail = [Look(0, "The claim as filed", start, start, _named(case, known))]
    turns = zip(entries(game)[1:], game.turns, kept["turns"], strict=True)
    for number, (entry, turn, noted) in enumerate(turns, 1):
        if turn.opened != opened and noted["posterior"] is not None:
            evidence = world.found(turn.opened, case.findings)
            found = _named(case, {name: level for name, level in evidence.items() if name not in known})
            trail.append(Look(number, entry.caption, trail[-1].after, noted["posterior"], found))
            opened, known = turn.opened, evidence
    return trail


def _named(case: Case, found: dict[str, str]) -> list[str]:
    if isinstance(case, ManualCase) and case.wording:
        return [case.wording.fact(name, level) for name, level in found.items()]
    return [name if level == "present" else f"{name} ({level})" for name, level in found.items()]
