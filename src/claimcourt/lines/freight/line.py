"""The freight line: its tasks, its instructions, and how it deals a claim."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.booked import BookedLine
from claimcourt.lines.freight import grade, tools
from claimcourt.lines.freight.case import FreightCase, FreightObservation
from claimcourt.lines.freight.docket import Docket
from claimcourt.lines.freight.fixed import fixed_files
from claimcourt.lines.freight.papers import terms
from claimcourt.lines.freight.reading import QUESTIONS
from claimcourt.lines.freight.stakes import PAR, best_answers, read_assessments, stakes
from claimcourt.lines.options import Detail, Options, Scheme, Split
from claimcourt.lines.types import Choice, Task
from claimcourt.world.book import Book
from claimcourt.world.figures import Figures, figures
from claimcourt.world.world import Findings, World

DOCKET = Task("freight_docket", "Any claim of the freight book.", grade.MAX_TURNS)
FIXED = {
    "simple_carrier_fault": "Easy: three laptops with screens cracked in transit.",
    "split_liability": "Medium: insulin that was too warm both in transit and in storage.",
    "fraud_detection": "Hard: stolen watches, with the count and the price overstated.",
}

_INSTRUCTIONS: dict[Detail, str] = {
    "brief": "Investigate the freight claim, share the fault, set the payout, and say how sure you are.",
    "full": f"""\
You adjust cargo claims for an insurer. Goods pass from the shipper to a carrier and then to a warehouse. \
Read documents and ask questions, then submit one decision: whether the claim is payable, the payout in US \
dollars (0 if it is not), and the share of the fault of the carrier, the warehouse and the shipper, adding \
up to 100. Fault usually lies between the last clean handover and the first noted one, but any one paper \
can mislead. The payout follows from the cover's terms and the proven loss, not from the amount asked for.

Your grade: {grade.APPROVAL} if you approve or deny rightly, {grade.EACH_SHARE} for each share within \
{grade.SHARE_TOLERANCE} points, {grade.PAYOUT} for a payout within {grade.PAYOUT_TOLERANCE:.0%}, and up to \
{grade.EFFICIENCY} for taking few turns, less up to {grade.MISSING_DOCUMENTS} for critical documents left \
unread. Turns are few, and running out of them scores worst. Your confidence is the probability that your \
approval or denial is right; where it is scored, its squared error is taken off the grade.""",
}


class FreightLine(BookedLine):
    name = "freight"
    shipped_book = Path(__file__).with_name("book.toml")
    observation_type = FreightObservation
    tools = tools.TOOLS
    questions = QUESTIONS

    def __init__(self, book: Book | None = None) -> None:
        super().__init__(book)
        self.tasks = {DOCKET.task_id: DOCKET} | {
            task_id: Task(task_id, text, grade.MAX_TURNS, "grade", is_slice=True, needs_confidence=False)
            for task_id, text in FIXED.items()
        }
        self._dockets: dict[Split, Docket] = {}

    def _fits(self, book: Book) -> None:
        super()._fits(book)
        assessments = read_assessments(book)
        best_answers(list(assessments.values()))
        if assessments["inflated_value"].payout >= PAR:
            raise ClaimcourtError("causes.inflated_value.facts: the factor must be below 1.")
        for name, check in book.checks.items():
            if check.cost:
                raise ClaimcourtError(
                    f"checks.{name} cannot have a cost: the freight grade prices each turn."
                )

    def world(self, book: Book) -> World:
        return World(book, stakes(book))

    def figures(self, split: Split) -> Figures:
        """A decision is right, as for the matrix, where it approves a payable claim or denies another."""
        plan = self.plan(split)
        return figures(plan, np.equal.outer(plan.world.stakes.approves, plan.world.payable))

    def write_manual(self, book: Book) -> str:
        findings = book.findings.items()
        places = ", ".join(f"{name} in {next(iter(f.items), 'the claim itself')}" for name, f in findings)
        rulings = ", ".join(
            f"{cause} {'/'.join(map(str, right.shares))} and {right.payout / PAR:g}"
            for cause, right in read_assessments(book).items()
        )
        return (
            f"{super().write_manual(book)}\nWhere each finding shows: {places}.\n"
            f"The fault of carrier/warehouse/shipper, and the part of the net claim due: {rulings}."
        )

    def deal(self, options: Options, seed: int) -> FreightCase:
        if options.task_id in FIXED:
            return fixed_files()[options.task_id].case()
        return self.variant(options, seed, ())

    def variant(self, options: Options, seed: int, findings: Findings) -> FreightCase:
        if options.split not in self._dockets:
            self._dockets[options.split] = Docket(self.plan(options.split))
        return self._dockets[options.split].deal(options, seed, findings)

    def schemes(self, task: Task) -> tuple[Scheme, ...]:
        return ("proper", "expected", "matrix", "accuracy", "grade") if task is DOCKET else ("grade",)

    def instructions(self, detail: Detail) -> str:
        return _INSTRUCTIONS[detail]

    def rules(self, detail: Detail) -> str:
        if detail == "full":  # the intake gives the terms
            return _INSTRUCTIONS["full"]
        net = "The amount that a short intake names is the net claim."
        return f"{_INSTRUCTIONS['full']}\n\n{terms(read_assessments(self.book), net)}"

    @cached_property
    def menu(self) -> Sequence[Choice]:
        submit = tools.SubmitDecision.name
        decisions = (
            Choice(words, {"action_type": submit, "decision": answer.spelled()}, decision=" ".join(words))
            for words, answer in best_answers(list(read_assessments(self.book).values())).items()
        )
        return (*tools.CHECKS, *decisions)
