"""Working one fraud claim: opening its papers, raising flags, and settling the decision."""

from dataclasses import dataclass
from typing import Any

from claimcourt.errors import unknown
from claimcourt.lines.actions import Tool
from claimcourt.lines.fraud import tools
from claimcourt.lines.fraud.claim import Claim, Document
from claimcourt.lines.observation import Observation
from claimcourt.lines.types import Case, Choice, Move, Settlement, illegal
from claimcourt.world.plan import Plan

UNSUPPORTED_FLAG = 0.1
PANEL = 0.01


class FraudObservation(Observation):
    documents: tuple[Document, ...]
    linked_claims: tuple[str, ...]
    flags_raised: list[str]
    discovered_signals: list[str]


@dataclass(eq=False, kw_only=True)
class FraudCase(Case):
    plan: Plan
    claim: Claim
    cause: int

    def intake(self) -> str:
        return self.claim.text(None)

    def play(self, call: Tool, reasoning: str) -> Move:
        match call:
            case tools.ValidateDocument():
                return self._open_documents(call.doc_id)
            case tools.CompareDocuments():
                return self._open_documents(call.doc_id_a, call.doc_id_b)
            case tools.QueryLinkedClaim() if call.claim_id not in self.claim.linked_claims:
                return illegal(unknown("linked claim", call.claim_id, self.claim.linked_claims))
            case tools.Enquiry():
                return self._check(call.check)
            case tools.FlagFraudSignal():
                if call.flag_id not in tools.FLAGS:
                    return illegal(unknown("flag", call.flag_id, tools.FLAGS))
                if call.flag_id not in self.flags:
                    self.flags.append(call.flag_id)
                return Move("Noted.")
            case tools.EstimatePayout():
                return Move("Noted.")
        return Move("Heard.", PANEL)

    def _open_documents(self, *doc_ids: str) -> Move:
        for doc_id in doc_ids:
            if doc_id not in tools.DOCUMENTS:
                return illegal(unknown("document", doc_id, tools.DOCUMENTS))
        if len(set(doc_ids)) < len(doc_ids):
            return illegal("Name two different documents.")
        return self._check("_".join([tools.DOCUMENTS[doc_id] for doc_id in sorted(doc_ids)]))

    def _check(self, check: str) -> Move:
        world = self.plan.world
        fresh = [item for item in world.book.checks[check].opens if not self.opened & world.item_bits[item]]
        self.opened |= world.opens[check]
        return Move(" ".join(map(self.claim.text, fresh)) or "Nothing new.", world.costs[check])

    def _supported(self) -> list[str]:
        world = self.plan.world
        evidence = world.evidence(self.opened, self.findings)
        return [flag for flag in self.flags if evidence & world.finding_bits[flag]]

    def settle(self, call: Tool | None, reasoning: str) -> Settlement:
        decisions = self.plan.world.book.decisions
        supported = len(self._supported())
        penalty = UNSUPPORTED_FLAG * (len(self.flags) - supported)
        if call is None:
            worst = min(min(decision.payoff) for decision in decisions.values())
            payoffs = [worst] * len(self.plan.world.causes)
            return Settlement("No decision was made.", None, False, False, worst, payoffs, penalty)
        decision = decisions[call.name]
        return Settlement(
            "Decision recorded.",
            call.name,
            decision.approves,
            call.name == self.ground_truth,
            decision.payoff[self.cause],
            decision.payoff,
            penalty + (0 if supported else decision.ungrounded),
            supported,
        )

    def observe(self, fields: dict[str, Any]) -> FraudObservation:
        bits = self.plan.world.item_bits
        return FraudObservation(
            **fields,
            documents=tuple(
                Document(
                    doc_id=i,
                    doc_type=item,
                    content=self.claim.text(item) if self.opened & bits[item] else None,
                )
                for i, item in tools.DOCUMENTS.items()
            ),
            linked_claims=self.claim.linked_claims,
            flags_raised=self.flags,
            discovered_signals=self._supported() if fields["done"] else [],
        )

    def labels(self) -> dict[str, str]:
        return {"cause": self.plan.world.causes[self.cause], "cover": self.claim.coverage_type}

    def action(self, choice: Choice) -> dict[str, Any]:
        if choice.check == tools.QueryLinkedClaim.check:
            return {**choice.action, "parameters": {"claim_id": self.claim.linked_claims[0]}}
        return dict(choice.action)
