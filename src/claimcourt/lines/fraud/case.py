"""Working one fraud claim: opening its papers, raising flags, and settling the decision."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any

from claimcourt.errors import unknown
from claimcourt.lines.actions import Tool
from claimcourt.lines.decisions import Decide, Deny, settle
from claimcourt.lines.fraud import brief, marks, money, panel, papers, questions, tools
from claimcourt.lines.fraud.claim import Claim, Claimant, Debate, Document, Incident
from claimcourt.lines.fraud.facts import Facts
from claimcourt.lines.fraud.slices import Docket
from claimcourt.lines.observation import Observation
from claimcourt.lines.types import Case, Choice, Question, Settlement, StepResult, illegal
from claimcourt.lines.unchecked import unchecked
from claimcourt.world.plan import Plan

_NOTED = StepResult("Noted.")
_PLACES = {item: (place, doc_id) for place, (doc_id, item) in enumerate(tools.DOCUMENTS.items())}
_CHECKS = {
    doc_ids: "_".join(tools.DOCUMENTS[doc_id] for doc_id in sorted(doc_ids))
    for count in (1, 2)
    for doc_ids in permutations(tools.DOCUMENTS, count)
}


class FraudObservation(Observation):
    claimant: Claimant
    incident: Incident
    documents: tuple[Document, ...]
    linked_claims: tuple[str, ...]
    flags_raised: list[str]
    discovered_signals: list[str]
    """The flags that were supported; filled at the end."""
    debate_transcript: Debate | None


@dataclass(eq=False, kw_only=True)
class FraudCase(Case):
    """All text comes from `facts` and the grades of its own findings; none from `cause`."""

    plan: Plan
    cause: int
    facts: Facts
    docket: Docket
    brief: bool
    max_steps: int
    advocates: panel.Advocate | None

    def __post_init__(self) -> None:
        self._grades = self.docket.graded(self.findings)
        self._documents = list(self.facts.folder.unopened)
        self._debate: Debate | None = None
        self._debated: int | None = None
        self._estimate: float | None = None
        self._cited: set[str] | None = None  # None until a reason is given

    def intake(self) -> str:
        facts = self.facts
        return brief.intake(facts.late, facts.large) if self.brief else papers.intake(facts)

    def play(self, call: Tool, reasoning: str) -> StepResult:
        match call:
            case tools.Enquiry():
                linked = self.facts.linked_claims
                if type(call) is tools.QueryLinkedClaim and call.claim_id not in (None, *linked):
                    return illegal(unknown("linked claim", call.claim_id, linked))
                return self._check(call.check)
            case tools.ValidateDocument():
                return self._open_documents(call.doc_id)
            case tools.CompareDocuments():
                return self._open_documents(call.doc_id_a, call.doc_id_b)
            case tools.FlagFraudSignal():
                if call.flag_id not in self.docket.grades:
                    return illegal(unknown("flag", call.flag_id, self.docket.grades))
                if call.flag_id not in self.flags:
                    self.flags.append(call.flag_id)
                    self._hear(call.evidence, reasoning)
                return _NOTED
            case tools.EstimatePayout():
                self._estimate = call.amount_inr
                return _NOTED
        return self._convene()

    def _open_documents(self, *doc_ids: str) -> StepResult:
        if check := _CHECKS.get(doc_ids):
            return self._check(check)
        for doc_id in doc_ids:
            if doc_id not in tools.DOCUMENTS:
                return illegal(unknown("document", doc_id, tools.DOCUMENTS))
        return illegal("Name two different documents.")

    def _check(self, check: str) -> StepResult:
        world, shown = self.plan.world, []
        for item, bit in self.docket.opens[check]:
            if not self.opened & bit:
                text = self.text(item)
                if item in _PLACES:
                    place, doc_id = _PLACES[item]
                    self._documents[place] = self._document(item, text)
                    text = text if self.brief else f"{doc_id} {text}"
                shown.append(text)
        self.opened |= world.opens[check]
        return StepResult((" " if self.brief else "\n\n").join(shown) or "Nothing new.", world.costs[check])

    def text(self, item: str | None) -> str:
        if item is None:
            return self.intake()
        if self.brief:
            return " ".join([brief.SENTENCES[name][self._grades[name]] for name in self.docket.shows[item]])
        return papers.write(self.facts, item, self._grades)

    def answer(self, question: Question) -> str:
        return questions.answer(self.facts, question, self._grades)

    def quote(self, question: Question) -> str:
        return questions.quote(self.facts, question, self._grades)

    def _document(self, item: str, text: str) -> Document:
        place, doc_id = _PLACES[item]
        doc_type = self._documents[place].doc_type
        return unchecked(Document, {"doc_id": doc_id, "doc_type": doc_type, "content": text})

    def _convene(self) -> StepResult:
        world = self.plan.world
        if self._debate is None or self._debated != self.opened:
            debate = panel.convene(self.docket.weights, self._seen(), None if self.brief else self.facts)
            if self.advocates:
                opened = [self.text(item) for item, bit in world.item_bits.items() if self.opened & bit]
                debate = panel.reargue(debate, self.advocates, "\n\n".join([self.intake(), *opened]))
            self._debate, self._debated = debate, self.opened
        minutes = brief.LEANS[self._debate.panel_lean] if self.brief else panel.minutes(self._debate)
        return StepResult(minutes, tools.PANEL_COST)

    def _hear(self, *reasons: str) -> None:
        if text := " ".join(reasons).strip():
            self._cited = marks.cited(text).union(self._cited or ())

    def _seen(self) -> dict[str, int]:
        """The grade of each finding that the agent has seen."""
        names, grades = self.docket.names, self._grades
        return {names[position]: grades[names[position]] for position in self.plan.world.seen(self.opened)}

    def _supported(self) -> list[str]:
        if not self.flags:
            return []
        world = self.plan.world
        seen, positions = world.seen(self.opened), world.positions
        return [flag for flag in self.flags if self.findings[positions[flag]] and positions[flag] in seen]

    def settle(self, call: Tool | None, reasoning: str) -> Settlement:
        book = self.plan.world.book
        settlement = settle(book, self.cause, self.ground_truth, call)
        raised, supported = len(self.flags), len(self._supported())
        penalty = tools.UNSUPPORTED_FLAG * (raised - supported)
        needed = self.plan.ending(self.findings).opened
        evidence = marks.evidence(self.opened, needed, raised, supported, type(call) is Deny)
        components = {"fraud_detection": 0.0, "evidence_quality": evidence}
        if isinstance(call, Decide):
            penalty += 0 if supported else book.decisions[call.name].ungrounded
            components["fraud_detection"] = float(settlement.approves == self.payable)
            self._hear(call.reason, reasoning)
        if self._cited is not None:
            components["reasoning_quality"] = marks.reasoning(self._cited, self._seen())
        if self._estimate is not None:
            components["payout_accuracy"] = marks.payout(self._estimate, self._payout())
        return settlement._replace(
            penalty=penalty,
            supported_flags=0 if call is None else supported,
            evidence=evidence,
            efficiency=marks.efficiency(self.steps, self.max_steps),
            components=components,
        )

    def _payout(self) -> int:
        return money.payout(self.facts, self._grades["inflated_charges"])

    def observe(self, fields: dict[str, Any]) -> FraudObservation:
        facts = self.facts
        fields["claimant"] = facts.claimant
        fields["incident"] = facts.incident
        fields["documents"] = tuple(self._documents)
        fields["linked_claims"] = facts.linked_claims
        fields["flags_raised"] = self.flags.copy()
        fields["discovered_signals"] = self._supported() if fields["done"] else []
        fields["debate_transcript"] = self._debate
        return unchecked(FraudObservation, fields)

    def truths(self) -> tuple[str, ...]:
        return self.docket.truths

    def labels(self) -> dict[str, str]:
        return {
            "cause": self.plan.world.causes[self.cause],
            "cover": self.facts.incident.coverage_type,
            "difficulty": self.docket.difficulty(self.findings, self.cause),
        }

    def action(self, choice: Choice) -> dict[str, Any]:
        # A brief intake lists no ids, so a demonstration there must not conjure one.
        if choice.check == tools.QueryLinkedClaim.check and not self.brief:
            return {**choice.action, "parameters": {"claim_id": self.facts.linked_claims[0]}}
        return dict(choice.action)

    @property
    def claim(self) -> Claim:
        facts, labels, world = self.facts, self.labels(), self.plan.world
        found = world.found(sum(world.item_bits.values()), self.findings)
        return Claim(
            claim_id=self.claim_id,
            coverage_type=facts.incident.coverage_type,
            jurisdiction=facts.claimant.jurisdiction,
            claimant=facts.claimant,
            incident=facts.incident,
            intake=self.intake(),
            documents=tuple(self._document(item, self.text(item)) for item in _PLACES),
            enquiries={tool.name: self.text(tool.check) for tool in tools.ENQUIRIES},
            linked_claims=facts.linked_claims,
            fraud_type=self.docket.fraud_types[self.cause],
            cause=labels["cause"],
            findings=tuple(found),
            levels=found,
            difficulty=labels["difficulty"],
            payable=self.payable,
            ground_truth=self.ground_truth,
            supported_payout_inr=self._payout(),
        )
