"""What a model that reads is asked of each paper, and the teacher's answers.

An answer follows from its one text, and a finding's grade from its answers.
"""

from collections.abc import Callable, Mapping

from claimcourt.lines.fraud import papers
from claimcourt.lines.fraud.facts import Facts, Slots
from claimcourt.lines.fraud.notation import day, rare_day
from claimcourt.lines.types import Question

_ANSWERS: dict[Question, Callable[[Facts, Slots], object]] = {}


def _ask(item: str | None, words: str, answer: Callable[[Facts, Slots], object]) -> Question:
    question = Question(item, words)
    _ANSWERS[question] = answer
    return question


def _brokers(facts: Facts, slots: Slots) -> str:
    return ", ".join(broker.split()[0] for broker in (slots["broker"], *slots["brokers"]))


_LOSS_DATE = _ask(None, "loss date", lambda facts, _: day(facts.lost))
_WORK_CLAIMED = _ask(None, "work claimed", lambda facts, _: facts.loss.name)

QUESTIONS: dict[str, tuple[Question, ...]] = {
    "late_report": (
        _LOSS_DATE,
        _ask(None, "notice date", lambda facts, _: day(facts.reported)),
        _ask(None, "notice period", lambda facts, _: f"{facts.cover.notice} days"),
    ),
    "high_amount": (
        _ask(None, "amount", lambda facts, _: facts.amount),
        _ask(None, "large mark", lambda facts, _: facts.cover.mark),
    ),
    "third_party_payee": (
        _ask(None, "claimant", lambda facts, _: facts.claimant.name),
        _ask("form", "account holder", lambda _, slots: slots["payee"]),
    ),
    "procedure_mismatch": (_WORK_CLAIMED, _ask("report", "work seen", lambda _, slots: slots["work_seen"])),
    "inflated_charges": (
        _ask("bill", "total billed", lambda _, slots: slots["billed"].replace(",", "")),
        _ask("bill", "total benchmark", lambda _, slots: slots["fair"].replace(",", "")),
    ),
    "date_mismatch": (_LOSS_DATE, _ask("record", "recorded date", lambda _, slots: day(slots["record_day"]))),
    "recent_policy": (_LOSS_DATE, _ask("policy", "first cover", lambda _, slots: day(slots["first_day"]))),
    "cover_gap": (
        _WORK_CLAIMED,
        _ask("policy", "cover note", lambda _, slots: slots["gist"].format_map(slots)),
    ),
    "repeat_claims": (
        _LOSS_DATE,
        _ask(
            "history", "latest claim", lambda _, slots: slots["latest_day"] and rare_day(slots["latest_day"])
        ),
    ),
    "identity_mismatch": (
        _ask(None, "birth date", lambda facts, _: rare_day(facts.born)),
        _ask("identity", "registry birth date", lambda _, slots: rare_day(slots["birth_day"])),
    ),
    "unregistered_provider": (
        _ask(None, "provider", lambda facts, _: facts.incident.provider),
        _ask("provider", "registered name", lambda _, slots: slots["firm"]),
        _ask("provider", "status", lambda _, slots: slots["standing"]),
    ),
    "shared_broker": (_ask("links", "brokers", _brokers),),
    "evasive_reply": (_ask("reply", "reply", lambda _, slots: slots["gist"]),),
}


def answer(facts: Facts, question: Question, grades: Mapping[str, int]) -> str:
    slots = facts.slots if question.item is None else papers.particulars(facts, question.item, grades)
    return str(_ANSWERS[question](facts, slots) or "none")
