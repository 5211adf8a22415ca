"""The fraud line: its tasks, its instructions, and how it deals a claim."""

from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from claimcourt.lines.booked import BookedLine
from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.lines.fraud import tools
from claimcourt.lines.fraud.case import FraudCase, FraudObservation
from claimcourt.lines.fraud.claim import Claim
from claimcourt.lines.options import SLICERS, Cover, Detail, Options, Scheme
from claimcourt.lines.types import Choice, Task
from claimcourt.world.book import Book
from claimcourt.world.sampling import Deck


class FraudLine(BookedLine):
    name = "fraud"
    shipped_book = Path(__file__).with_name("book.toml")
    observation_type = FraudObservation
    slicers = SLICERS
    tools = tools.TOOLS

    def __init__(self, book: Book | None = None) -> None:
        super().__init__(book)
        self.tasks = {"docket": Task("docket", "Any claim of the fraud book.", 28)}
        self._decks: dict[bool, Deck] = {}

    def deal(self, options: Options, seed: int) -> FraudCase:
        plan, key = self.plan(options.split), options.key(seed)
        world, shifted = plan.world, options.split == "shift"
        if shifted not in self._decks:
            self._decks[shifted] = Deck(world)
        findings, cause = self._decks[shifted].deal(key)
        claim = Claim.draw(key, options, world, findings, get_args(Cover))
        payable = world.payable[cause]
        truth = Approve if payable else Escalate if world.causes[cause] == "coordinated_ring" else Deny
        return FraudCase(
            claim_id=claim.claim_id,
            payable=payable,
            ground_truth=truth.name,
            plan=plan,
            findings=findings,
            claim=claim,
            cause=cause,
        )

    def schemes(self, task: Task) -> tuple[Scheme, ...]:
        return "proper", "expected", "matrix", "accuracy", "training", "evaluation"

    def instructions(self, detail: Detail) -> str:
        return "Investigate the insurance claim, decide, and say how sure you are."

    @property
    def menu(self) -> Sequence[Choice]:
        return tools.MENU
