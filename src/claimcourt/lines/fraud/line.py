"""The fraud line: its tasks, its instructions, and how it deals a claim."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from claimcourt.lines.actions import Tool
from claimcourt.lines.booked import BookedLine
from claimcourt.lines.fraud import instructions
from claimcourt.lines.fraud.case import FraudCase, FraudObservation
from claimcourt.lines.fraud.facts import Facts
from claimcourt.lines.fraud.options import FILTERS, UNFILTERED, FraudFilters
from claimcourt.lines.fraud.panel import Advocate
from claimcourt.lines.fraud.questions import QUESTIONS
from claimcourt.lines.fraud.slices import SLICES, Docket
from claimcourt.lines.fraud.tools import MENU, ConveneDebatePanel, tools_for
from claimcourt.lines.options import Detail, Options, Scheme
from claimcourt.lines.types import Choice, Question, Task
from claimcourt.world.book import Book
from claimcourt.world.world import Findings

FIRST_EDITION = Path(__file__).with_name("first_edition.toml")
"""The book whose findings are all absent or present, and whose refusals are all fraud."""


class FraudLine(BookedLine):
    """With `advocates`, a model argues each side of the panel in place of the script."""

    name = "fraud"
    shipped_book = Path(__file__).with_name("book.toml")
    observation_type = FraudObservation
    filters = FILTERS

    def __init__(self, book: Book | None = None, advocates: Advocate | None = None) -> None:
        super().__init__(book)
        self.tasks = {task_id: entry.task for task_id, entry in SLICES.items()}
        self._advocates = advocates
        self._dockets: dict[bool, Docket] = {}

    def with_book(self, book: Book) -> "FraudLine":
        return FraudLine(book, self._advocates)

    def pattern(self, book: Book) -> Path:
        return FIRST_EDITION if book.format == 1 else self.shipped_book

    @cached_property
    def tools(self) -> Mapping[str, type[Tool]]:  # type: ignore[override]
        return tools_for(self.book.findings)

    @cached_property
    def questions(self) -> Mapping[str, Sequence[Question]]:  # type: ignore[override]
        return {finding: QUESTIONS[finding] for finding in self.book.findings}

    def deal(self, options: Options, seed: int) -> FraudCase:
        return self.variant(options, seed, ())

    def variant(self, options: Options, seed: int, findings: Findings) -> FraudCase:
        shifted = options.split == "shift"
        if shifted not in self._dockets:
            self._dockets[shifted] = Docket(self.plan(options.split))
        docket, wanted = self._dockets[shifted], SLICES[options.task_id]
        filters = options if isinstance(options, FraudFilters) else UNFILTERED
        key = options.key(seed, filters.spelled())
        dealt, cause = docket.sampler(options.task_id, filters.fraud_type, filters.difficulty).deal(key)
        world, findings = docket.plan.world, findings or dealt
        late, large = findings[world.positions["late_report"]], findings[world.positions["high_amount"]]
        facts = Facts(key, filters, options.split == "test", wanted.covers, bool(late), bool(large))
        return FraudCase(
            claim_id=facts.claim_id,
            payable=world.payable[cause],
            ground_truth=docket.truths[cause],
            plan=docket.plan,
            findings=findings,
            cause=cause,
            facts=facts,
            docket=docket,
            brief=options.detail == "brief",
            max_steps=wanted.task.max_steps,
            advocates=self._advocates,
        )

    def schemes(self, task: Task) -> tuple[Scheme, ...]:
        return "proper", "expected", "matrix", "accuracy", "training", "evaluation"

    def instructions(self, detail: Detail) -> str:
        return instructions.BRIEF if detail == "brief" else self._instructions

    def rules(self, detail: Detail) -> str:
        return f"{self._instructions}\n\n{instructions.IDS}" if detail == "brief" else self._instructions

    @cached_property
    def _instructions(self) -> str:
        return instructions.full(self.book)

    @cached_property
    def menu(self) -> Sequence[Choice]:
        return [choice for choice in MENU if choice.flag is None or choice.flag in self.book.findings]

    def waits(self, action_type: str) -> bool:
        return self._advocates is not None and action_type == ConveneDebatePanel.name
