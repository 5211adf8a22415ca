"""The desk's one form: the action that its pressed button stands for, and the typing that outlives the step.

A button names a menu `choice`, a field to `pick` the choice from, a `document_name`, a `topic` or an
`action_type`. Every other field comes along, whichever was pressed, so that none is lost.
"""

from collections.abc import Mapping
from typing import Any

from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError, MalformedAction, unknown
from claimcourt.lines.actions import ParsedAction, Tool
from claimcourt.lines.fraud import tools as fraud
from claimcourt.lines.freight import tools as freight
from claimcourt.lines.freight.case import FreightCase
from claimcourt.lines.freight.questions import match
from claimcourt.web.amounts import read_money, read_share
from claimcourt.web.captions import words
from claimcourt.web.moves import spelled

Fields = Mapping[str, str]

PARTIES = ("carrier", "warehouse", "shipper")

_DECISION = ("ruling", "percent", "approved", "payout", *PARTIES)
_KEPT = (*_DECISION, "flag", "evidence", "pair", "amount_inr", "question")
_LONGEST = 4000


def draft(form: Fields, played: Tool | None = None) -> dict[str, str]:
    """What to put back in the form: all that was typed, less what the `played` action used up."""
    used = {form.get("pick"), *type(played).model_fields} if played and "topic" not in form else set()
    return {name: form[name][:_LONGEST] for name in _KEPT if name in form and name not in used}


def read_action(game: Game, form: Fields) -> ParsedAction:
    episode, sent = game.episode, _pressed(game, form)
    tool = episode.line.tools.get(sent.get("action_type", ""))
    if tool and tool.decides and "percent" in form:
        sent["confidence"] = read_share(form["percent"], "How sure you are") / 100
    try:
        return episode.read(sent)
    except MalformedAction as error:  # without the names of tools and fields, which a visitor never sees
        raise ClaimcourtError(words(str(error).rpartition(": ")[2])) from None


def check_question(game: Game, call: Tool) -> None:
    """Refuse a question that would use up a step and bring nothing."""
    case = game.episode.case
    if not (isinstance(case, FreightCase) and isinstance(call, freight.AskQuestion)):
        return
    topic = match(call.question, case.contents.topics)
    if topic is None:
        topics = ", ".join(case.contents.topics)
        raise ClaimcourtError(f"The file has nothing on that, so no step was taken. Ask about {topics}.")
    if case.opened & case.contents.bits[topic]:
        raise ClaimcourtError(f"You have had the answer on {topic} already, so no step was taken.")


def _pressed(game: Game, form: Fields) -> dict[str, Any]:
    if "choice" in form or "pick" in form:
        return _choice(game, form)
    if "document_name" in form:
        return {"action_type": freight.RequestDocument.name, "document_name": form["document_name"]}
    if "topic" in form:
        return {"action_type": freight.AskQuestion.name, "question": f"What about the {form['topic']}?"}
    name = form.get("action_type", "")
    match name:
        case freight.AskQuestion.name:
            return {"action_type": name, "question": _needed(form, "question", "Type a question first.")}
        case freight.SubmitDecision.name:
            return {"action_type": name, "decision": _decision(form)}
        case fraud.EstimatePayout.name:
            amount = _needed(form, "amount_inr", "Type your estimate first.")
            return {"action_type": name, "amount_inr": read_money(amount, "Rs", "The estimate")}
    return {"action_type": name}


def _choice(game: Game, form: Fields) -> dict[str, Any]:
    menu = {spelled(choice): choice for choice in game.episode.line.menu}
    value = form.get("choice") or _needed(form, form["pick"], "Choose one first.")
    if value not in menu:
        raise ClaimcourtError(unknown("choice", value, menu))
    action = game.episode.case.action(menu[value])
    if menu[value].flag:
        action["parameters"] = {**action["parameters"], "evidence": form.get("evidence", "")}
    return action


def _decision(form: Fields) -> dict[str, Any]:
    approved = _needed(form, "approved", "Choose Approve or Deny first.") == "true"
    payout = _needed(form, "payout", "Say how much to pay.") if approved else _or_zero(form, "payout")
    shares = {
        f"{party}_liability_pct": read_share(_or_zero(form, party), f"The {party}'s share")
        for party in PARTIES
    }
    return {"approved": approved, "payout_usd": read_money(payout, "$", "The payout"), **shares}


def _or_zero(form: Fields, name: str) -> str:
    return form.get(name, "").strip() or "0"


def _needed(form: Fields, name: str, plea: str) -> str:
    if text := form.get(name, "").strip():
        return text
    raise ClaimcourtError(plea)
