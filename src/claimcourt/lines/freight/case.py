"""Working one freight claim: collecting documents, asking questions, and grading the decision."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from claimcourt.errors import unknown
from claimcourt.lines.actions import Tool
from claimcourt.lines.decisions import Approve, Deny
from claimcourt.lines.freight.file import Contents, File
from claimcourt.lines.freight.grade import MAX_TURNS, PARTS, Assessment, ClaimDecision, conduct, grade, merit
from claimcourt.lines.freight.papers import Papers
from claimcourt.lines.freight.questions import match
from claimcourt.lines.freight.reading import ANSWERS
from claimcourt.lines.freight.stakes import PAR
from claimcourt.lines.freight.tools import AskQuestion, RequestDocument, SubmitDecision
from claimcourt.lines.observation import Observation
from claimcourt.lines.types import Case, Choice, Question, Settlement, StepResult, illegal
from claimcourt.lines.unchecked import unchecked

LISTED_DOCUMENT = 0.05
UNLISTED_DOCUMENT = -0.05
QUESTION = 0.02

_SEPARATORS = str.maketrans(" -", "__")


class FreightObservation(Observation):
    turn: int
    available_documents: tuple[str, ...]
    question_topics: tuple[str, ...]
    collected_documents: dict[str, str]
    right_decision: ClaimDecision | None
    """None until the episode ends."""


def ruling(approved: bool) -> str:
    return Approve.name if approved else Deny.name


@dataclass(eq=False, kw_only=True)
class FreightCase(Case):
    file: File
    contents: Contents
    right: Assessment
    """Like `by_cause`, for a net claim of PAR."""
    by_cause: Sequence[Assessment] = ()
    cause: str
    cargo: str
    collected: dict[str, str] = field(default_factory=dict)
    asked_in_vain: bool = False
    fines: float = 0.0

    def intake(self) -> str:
        return self.file.intake()

    def text(self, item: str | None) -> str:
        if item is not None:
            return self.file.text(item, self._present(item))
        return self.file.particulars() if isinstance(self.file, Papers) else self.file.intake()

    def answer(self, question: Question) -> str:
        if not isinstance(self.file, Papers):  # a brief or fixed file has none of the values asked for
            return super().answer(question)
        return self.file.answer(question, self._present(question.item))

    def quote(self, question: Question) -> str:
        return "" if ANSWERS[question] == "{gist}" else self.answer(question)

    def _present(self, item: str | None) -> bool:
        shows = self.contents.shows
        return item is not None and item in shows and bool(self.findings[shows[item]])

    def play(self, call: Tool, reasoning: str) -> StepResult:
        if isinstance(call, RequestDocument):
            return self._request(call.document_name)
        assert isinstance(call, AskQuestion)
        return self._ask(call.question)

    def _request(self, asked: str) -> StepResult:
        documents = self.contents.documents
        name = asked if asked in documents else asked.strip().lower().translate(_SEPARATORS)
        if name not in documents:
            result = illegal(unknown("document", asked, documents), UNLISTED_DOCUMENT)
            self.fines += result.cost
            return result
        result = self._open(name, LISTED_DOCUMENT)
        self.collected.setdefault(name, result.message)
        return result

    def _ask(self, question: str) -> StepResult:
        topics = self.contents.topics
        if topic := match(question, topics):
            return self._open(topic, QUESTION)
        shaping, self.asked_in_vain = 0.0 if self.asked_in_vain else QUESTION, True
        message = f"There is no information on that. You can ask about: {', '.join(topics)}."
        return StepResult(message, shaping=shaping)

    def _open(self, item: str, shaping: float) -> StepResult:
        bit = self.contents.bits[item]
        if self.opened & bit:
            return StepResult("Nothing new.")
        self.opened |= bit
        return StepResult(self.text(item), shaping=shaping)

    def settle(self, call: Tool | None, reasoning: str) -> Settlement:
        if not isinstance(call, SubmitDecision):
            worst = dict(zip(PARTS, (0.0, 0.0, 0.0, *conduct(MAX_TURNS, 0, 1)), strict=True))
            return Settlement(
                "No decision was made.", None, False, False, 0.0, [0.0] * len(self.by_cause),
                penalty=-self.fines,  # an undecided claim scores -1 in all, however the turns were spent
                breakdown=worst, components=worst,
            )  # fmt: skip
        decision, contents = call.decision, self.contents
        given = Assessment(
            decision.approved, decision.shares, decision.payout_usd * PAR / self.file.net_claim
        )
        work = conduct(self.steps, (self.opened & contents.critical).bit_count(), contents.required)
        parts = merit(given, self.right) + work
        named = dict(zip(PARTS, parts, strict=True))
        return Settlement(
            "Decision recorded.",
            ruling(given.approved),
            given.approved,
            given.approved == self.payable,
            grade(parts),
            [grade(merit(given, right) + work) for right in self.by_cause],
            breakdown=named,
            components=named,
        )

    def observe(self, fields: dict[str, Any]) -> FreightObservation:
        contents, done = self.contents, fields["done"]
        fields["turn"] = self.steps
        fields["available_documents"] = contents.documents
        fields["question_topics"] = contents.topics
        fields["collected_documents"] = self.collected.copy()
        scale = self.file.net_claim / PAR
        fields["right_decision"] = unchecked(ClaimDecision, self.right.spelled(scale)) if done else None
        if not done:
            fields["reward_breakdown"] = {
                "critical_docs_collected": float((self.opened & contents.critical).bit_count()),
                "critical_docs_required": float(contents.required),
                "turns_remaining": float(MAX_TURNS - self.steps),
            }
        return unchecked(FreightObservation, fields)

    def truths(self) -> list[str]:
        return [ruling(assessment.approved) for assessment in self.by_cause]

    def labels(self) -> dict[str, str]:
        return {"cause": self.cause, "cargo": self.cargo}

    def action(self, choice: Choice) -> dict[str, Any]:
        if choice.decision is None:
            return dict(choice.action)
        decision = choice.action["decision"]
        payout = round(decision["payout_usd"] * self.file.net_claim / PAR, 6)
        return {**choice.action, "decision": {**decision, "payout_usd": payout}}
