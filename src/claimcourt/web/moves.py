"""Actions as a visitor meets them: what each is called, and the form that sends it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError, unknown
from claimcourt.lines.actions import Tool
from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.lines.fraud import tools as fraud
from claimcourt.lines.fraud.case import FraudObservation
from claimcourt.lines.freight import tools as freight
from claimcourt.lines.freight.case import FreightCase
from claimcourt.lines.types import Choice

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


class Offer(NamedTuple):
    """An entry of the line's menu, as a button or an option."""

    value: str
    caption: str
    tool: str
    choice: Choice
    cost: float | None
    spent: bool
    """It has been played, or would show nothing new."""


class Step(NamedTuple):
    """A turn that has been taken, as an entry in the file."""

    caption: str
    tool: str
    said: str
    """What the player wrote with it."""
    message: str


def words(name: str) -> str:
    """`bill_of_lading` as `Bill of lading`."""
    text = " ".join(word.upper() if word in _ACRONYMS else word for word in name.split("_"))
    return text[:1].upper() + text[1:]


class Offers:
    """The line's menu in the groups that a desk lays out. Only those that it asks for are worked out."""

    def __init__(self, game: Game) -> None:
        self._game, self._menu = game, game.episode.line.menu
        self._left = {choice.words for choice in game.menu()}

    def decisions(self) -> list[Offer]:
        return [self._offer(choice) for choice in self._menu if choice.decision]

    def moves(self) -> list[Offer]:
        """All but the decisions."""
        return [self._offer(choice) for choice in self._menu if not choice.decision]

    def checks(self) -> list[Offer]:
        return [self._offer(choice) for choice in self._menu if choice.check and not _compares(choice)]

    def pairs(self) -> list[Offer]:
        return [self._offer(c) for c in self._menu if _compares(c) and c.words in self._left]

    def flags(self) -> list[Offer]:
        return [self._offer(c) for c in self._menu if c.flag and c.words in self._left]

    def _offer(self, choice: Choice) -> Offer:
        case = self._game.episode.case
        _, call = self._game.episode.read({"confidence": 1.0, **case.action(choice)})
        cost = case.plan.world.costs.get(choice.check or "") if case.plan else None
        spent = choice.words not in self._left
        return Offer(_value(choice), _caption(self._game, call), call.name, choice, cost, spent)


def _compares(choice: Choice) -> bool:
    return choice.action.get("action_type") == fraud.CompareDocuments.name


def steps(game: Game) -> list[Step]:
    found = []
    for turn in game.turns:
        action, call = game.episode.read(turn.action)
        texts = [
            action.reasoning or "",
            *(getattr(call, name, "") for name in ("evidence", "question", "reason")),
        ]
        found.append(Step(_caption(game, call), call.name, "\n".join(filter(None, texts)), turn.message))
    return found


def read_action(game: Game, form: Mapping[str, str]) -> dict[str, Any]:
    """A form names a menu `choice` or an `action_type`. Its other fields are arguments, `a.b` nested."""
    episode, fields = game.episode, dict(form)
    menu = {_value(choice): choice for choice in episode.line.menu}
    sent: dict[str, Any] = {}
    if (value := fields.pop("choice", None)) is not None:
        if value not in menu:
            raise ClaimcourtError(unknown("choice", value, menu))
        sent = episode.case.action(menu[value])
    percent = fields.pop("percent", None)
    nested: dict[str, dict[str, str]] = {}
    for name, text in fields.items():
        group, dot, leaf = name.partition(".")
        if dot:
            nested.setdefault(group, {})[leaf] = text
        else:
            sent[name] = text
    if percent is not None:
        try:
            sent["confidence"] = float(percent) / 100
        except ValueError:
            raise ClaimcourtError("Say how sure you are as a number from 0 to 100.") from None
    # Only what the tool reads is kept, so that stray fields take no memory.
    action, call = episode.read(sent | nested)
    return {"action_type": call.name, "parameters": call.model_dump(), "confidence": action.confidence}


def _value(choice: Choice) -> str:
    return " ".join(choice.words)


def _caption(game: Game, call: Tool) -> str:
    match call:
        case fraud.ValidateDocument():
            return _document(game, call.doc_id)
        case fraud.CompareDocuments():
            return f"{_document(game, call.doc_id_a)} + {_document(game, call.doc_id_b)}"
        case fraud.FlagFraudSignal():
            return f"Red flag: {call.flag_id.replace('_', ' ')}"
        case fraud.EstimatePayout():
            return f"Payout estimate: Rs {call.amount_inr:.0f}"
        case freight.RequestDocument():
            return words(call.document_name)
        case freight.AskQuestion():
            case = game.episode.case
            topic = case.contents.topics.match(call.question) if isinstance(case, FreightCase) else None
            return f"Question on {topic}" if topic else "Question"
        case freight.SubmitDecision():
            return f"Approve ${call.decision.payout_usd:,.0f}" if call.decision.approved else "Deny"
    arguments = " ".join(map(str, call.model_dump(exclude_defaults=True).values()))
    return _CAPTIONS.get(call.name) or words(arguments or call.name)


def _document(game: Game, doc_id: str) -> str:
    seen = game.observation
    assert isinstance(seen, FraudObservation)
    return next((words(paper.doc_type) for paper in seen.documents if paper.doc_id == doc_id), doc_id)
