"""What the page calls each action."""

from claimcourt.agents.game import Game
from claimcourt.lines.actions import Tool
from claimcourt.lines.books.line import ManualCase
from claimcourt.lines.checks import RunCheck
from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.lines.fraud import notation
from claimcourt.lines.fraud import tools as fraud
from claimcourt.lines.fraud.case import FraudObservation
from claimcourt.lines.freight import tools as freight
from claimcourt.lines.freight.case import FreightCase
from claimcourt.lines.freight.questions import match

_CAPTIONS = {
    fraud.RequestInformation.name: "Claimant's reply",
    fraud.LookupPolicyHistory.name: "Policy history",
    fraud.QueryHistoricalData.name: "Earlier claims",
    fraud.VerifyIdentity.name: "Identity registry",
    fraud.VerifyProviderRegistration.name: "Provider registry",
    fraud.QueryLinkedClaim.name: "Linked claims",
    fraud.ConveneDebatePanel.name: "The panel",
    Approve.name: "Approve",
    Deny.name: "Deny",
    Escalate.name: "Escalate",
}
_ACRONYMS = {"fir"}


def words(name: str) -> str:
    """`bill_of_lading` as `Bill of lading`."""
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in name.split("_"))
    return text[:1].upper() + text[1:]


def dollars(amount: float) -> str:
    return f"${amount:,.2f}".removesuffix(".00")


def rupees(amount: float) -> str:
    return f"Rs {notation.rupees(round(amount))}"


def caption(game: Game, call: Tool) -> str:
    case = game.episode.case
    match call:
        case RunCheck() if (
            isinstance(case, ManualCase) and case.wording and call.check in case.wording.titles
        ):
            return f"{call.check}: {case.wording.titles[call.check]}"
        case fraud.ValidateDocument():
            return _document(game, call.doc_id)
        case fraud.CompareDocuments():
            return f"{_document(game, call.doc_id_a)} + {_document(game, call.doc_id_b)}"
        case fraud.FlagFraudSignal():
            return f"Red flag: {call.flag_id.replace('_', ' ')}"
        case fraud.EstimatePayout():
            return f"Payout estimate: {rupees(call.amount_inr)}"
        case freight.RequestDocument():
            return words(call.document_name)
        case freight.AskQuestion():
            topic = match(call.question, case.contents.topics) if isinstance(case, FreightCase) else None
            return f"Question on {topic}" if topic else "Question"
        case freight.SubmitDecision():
            return f"Approve {dollars(call.decision.payout_usd)}" if call.decision.approved else "Deny"
    arguments = " ".join(map(str, call.model_dump(exclude_defaults=True).values()))
    return _CAPTIONS.get(call.name) or words(arguments or call.name)


def _document(game: Game, doc_id: str) -> str:
    seen = game.observation
    assert isinstance(seen, FraudObservation)
    return next((words(paper.doc_type) for paper in seen.documents if paper.doc_id == doc_id), doc_id)
