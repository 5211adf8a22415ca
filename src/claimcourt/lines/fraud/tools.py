"""What an adjuster can do to a claim, and the check of the book that each action is."""

from collections.abc import Collection
from itertools import combinations
from typing import ClassVar

from pydantic import Field, create_model

from claimcourt.lines import decisions
from claimcourt.lines.actions import Name, Prose, Tool
from claimcourt.lines.types import Choice

UNSUPPORTED_FLAG = 0.1
PANEL_COST = 0.01

DOCUMENTS = {"DOC-001": "form", "DOC-002": "report", "DOC-003": "bill", "DOC-004": "record"}

# The public list of flags, one for each finding of the book, with its word on the menu.
FLAGS = {
    "procedure_mismatch": "mismatch",
    "identity_mismatch": "impostor",
    "unregistered_provider": "ghost",
    "shared_broker": "broker",
    "date_mismatch": "dates",
    "inflated_charges": "inflated",
    "recent_policy": "recent",
    "repeat_claims": "repeat",
    "third_party_payee": "account",
    "evasive_reply": "vague",
    "late_report": "late",
    "high_amount": "large",
    "cover_gap": "cover",
}


class ValidateDocument(Tool):
    """Open one document."""

    name = "validate_document"

    doc_id: Name


class CompareDocuments(Tool):
    """Open two documents side by side, for less than one after the other."""

    name = "compare_documents"

    doc_id_a: Name
    doc_id_b: Name


class Enquiry(Tool):
    """A tool that is always the same check."""

    check: ClassVar[str]


class RequestInformation(Enquiry):
    """Ask the claimant for their account and the originals."""

    name, check = "request_information", "reply"


class LookupPolicyHistory(Enquiry):
    """See when cover began, and its terms."""

    name, check = "lookup_policy_history", "policy"


class QueryHistoricalData(Enquiry):
    """See the claimant's earlier claims with any insurer."""

    name, check = "query_historical_data", "history"


class VerifyIdentity(Enquiry):
    """See the KYC registry's record of the insured."""

    name, check = "verify_identity", "identity"


class VerifyProviderRegistration(Enquiry):
    """Look up the hospital, garage or supplier in its registry."""

    name, check = "verify_provider_registration", "provider"


class QueryLinkedClaim(Enquiry):
    """See the brokers behind the linked claims. Any one id, or none, opens them all."""

    name, check = "query_linked_claim", "links"

    claim_id: Name | None = None


class FlagFraudSignal(Tool):
    """Record a red flag that you have seen."""

    name = "flag_fraud_signal"

    flag_id: Name = Field(examples=list(FLAGS))
    evidence: Prose = ""


class EstimatePayout(Tool):
    """Record what the bill and the policy's terms would pay if the claim is honest."""

    name = "estimate_payout"

    amount_inr: float = Field(ge=0)


class ConveneDebatePanel(Tool):
    """Hear a prosecutor and a defender argue from what you have seen."""

    name = "convene_debate_panel"


ENQUIRIES = (
    RequestInformation,
    LookupPolicyHistory,
    QueryHistoricalData,
    VerifyIdentity,
    VerifyProviderRegistration,
    QueryLinkedClaim,
)
_OWN = (ValidateDocument, CompareDocuments, *ENQUIRIES, FlagFraudSignal, EstimatePayout, ConveneDebatePanel)
TOOLS: dict[str, type[Tool]] = {tool.name: tool for tool in _OWN} | decisions.TOOLS


def tools_for(findings: Collection[str]) -> dict[str, type[Tool]]:
    """The tools, listing no flag for a finding that the book lacks."""
    flags = [flag for flag in FLAGS if flag in findings]
    if len(flags) == len(FLAGS):
        return TOOLS
    tool, flag_id = FlagFraudSignal, (Name, Field(examples=flags))
    return TOOLS | {
        tool.name: create_model(tool.__name__, __base__=tool, __doc__=tool.__doc__, flag_id=flag_id)
    }


def _choice(words: tuple[str, ...], tool: type[Tool], check: str | None, **parameters: str) -> Choice:
    action = {"action_type": tool.name, "parameters": parameters}
    return Choice(words, action, check=check, flag=parameters.get("flag_id"))


MENU = (
    *(_choice((item,), ValidateDocument, item, doc_id=doc_id) for doc_id, item in DOCUMENTS.items()),
    *(
        _choice(("compare", a, b), CompareDocuments, f"{a}_{b}", doc_id_a=id_a, doc_id_b=id_b)
        for (id_a, a), (id_b, b) in combinations(DOCUMENTS.items(), 2)
    ),
    *(_choice((tool.check,), tool, tool.check) for tool in ENQUIRIES),
    *(_choice(("flag", word), FlagFraudSignal, None, flag_id=flag) for flag, word in FLAGS.items()),
    _choice(("panel",), ConveneDebatePanel, None),
    *decisions.MENU,
)
