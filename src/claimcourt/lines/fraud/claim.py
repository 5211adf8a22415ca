"""A fraud claim and its parts, as users receive them."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

from claimcourt.lines.fraud.options import Cover, Jurisdiction

Strength = Literal["STRONG", "MODERATE", "WEAK"]
Lean = Literal["prosecution", "defence", "split"]


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)


class Claimant(_Record):
    name: str
    insured: str
    """The claimant, or on a life claim the person who died."""
    city: str
    jurisdiction: Jurisdiction
    policy_number: str


class Incident(_Record):
    coverage_type: Cover
    description: str
    claimed_for: str
    provider: str
    date: str
    reported: str
    amount_inr: int


class Document(_Record):
    doc_id: str
    doc_type: str
    content: str | None
    """None until it is opened."""


class Debate(_Record):
    prosecutor_argument: str
    prosecutor_strength: Strength
    defender_argument: str
    defender_strength: Strength
    panel_verdict: str
    panel_lean: Lean


class Claim(_Record):
    """The whole file with every paper open, and the truth. Not for an agent's eyes."""

    claim_id: str
    coverage_type: Cover
    jurisdiction: Jurisdiction
    claimant: Claimant
    incident: Incident
    intake: str
    documents: tuple[Document, ...]
    enquiries: dict[str, str]
    """What each tool that opens no document would show, by `action_type`."""
    linked_claims: tuple[str, ...]
    fraud_type: str
    cause: str
    findings: tuple[str, ...]
    """Those that are amiss."""
    levels: dict[str, str]
    """The level of each of them: `present`, or for a graded one `slip` or `gross`."""
    difficulty: str
    payable: bool
    ground_truth: str
    supported_payout_inr: int
