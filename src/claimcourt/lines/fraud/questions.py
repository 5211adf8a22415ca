"""What a model that reads is asked of each paper, and the teacher's answers.

An answer follows from its one text, and a finding's grade from its answers.
"""

from collections.abc import Callable, Mapping

from claimcourt.lines.fraud import papers
from claimcourt.lines.fraud.facts import Facts, Slots
from claimcourt.lines.fraud.notation import day, rare_day
from claimcourt.lines.types import Question

Answer = Callable[[Facts, Slots], object]

_QUOTES: dict[Question, str] = {}
_ANSWERS: dict[Question, Answer] = {}


def _ask(item: str | None, words: str, quote: str, answer: Answer | None = None) -> Question:
    """`quote` is a template of the words that the answer rests on. With no `answer`, they are the answer."""
    question = Question(item, words)
    _QUOTES[question], _ANSWERS[question] = quote, answer or (lambda _, slots: quote.format_map(slots))
    return question


def _brokers(facts: Facts, slots: Slots) -> str:
    return ", ".join(broker.split()[0] for broker in (slots["broker"], *slots["brokers"]))


def _latest_claim(facts: Facts, slots: Slots) -> str | None:
    return rare_day(slots["latest_day"]) if slots["latest_day"] else None


_LOSS_DATE = _ask(None, "loss date", "{lost}", lambda facts, _: day(facts.lost))
_WORK_CLAIMED = _ask(None, "work claimed", "{work}", lambda facts, _: facts.loss.name)

QUESTIONS: dict[str, tuple[Question, ...]] = {
    "late_report": (
        _LOSS_DATE,
        _ask(None, "notice date", "{reported}", lambda facts, _: day(facts.reported)),
        _ask(None, "notice period", "{notice} days"),
    ),
    "high_amount": (_ask(None, "amount", "{amount}"), _ask(None, "large mark", "{mark}")),
    "third_party_payee": (
        _ask(None, "claimant", "{claimant}"),
        _ask("form", "account holder", "{holder}", lambda _, slots: slots["payee"]),
    ),
    "procedure_mismatch": (
        _WORK_CLAIMED,
        _ask("report", "work seen", "{seen}", lambda _, slots: slots["work_seen"]),
    ),
    "inflated_charges": (
        _ask("bill", "total billed", "", lambda _, slots: slots["billed"]),
        _ask("bill", "total benchmark", "", lambda _, slots: slots["fair"]),
    ),
    "date_mismatch": (
        _LOSS_DATE,
        _ask("record", "recorded date", "{dated}", lambda _, slots: day(slots["record_day"])),
    ),
    "recent_policy": (
        _LOSS_DATE,
        _ask("policy", "first cover", "{first}", lambda _, slots: day(slots["first_day"])),
    ),
    "cover_gap": (
        _WORK_CLAIMED,
        _ask("policy", "cover note", "{remark}", lambda _, slots: slots["gist"].format_map(slots)),
    ),
    "repeat_claims": (_LOSS_DATE, _ask("history", "latest claim", "", _latest_claim)),
    "identity_mismatch": (
        _ask(None, "birth date", "{born}", lambda facts, _: rare_day(facts.born)),
        _ask("identity", "registry birth date", "{birth}", lambda _, slots: rare_day(slots["birth_day"])),
    ),
    "unregistered_provider": (
        _ask(None, "provider", "{provider}"),
        _ask("provider", "registered name", "{holder}", lambda _, slots: slots["firm"]),
        _ask("provider", "status", "{status}", lambda _, slots: slots["standing"]),
    ),
    "shared_broker": (_ask("links", "brokers", "", _brokers),),
    "evasive_reply": (_ask("reply", "reply", "{said}", lambda _, slots: slots["gist"]),),
}


def answer(facts: Facts, question: Question, grades: Mapping[str, int]) -> str:
    return str(_ANSWERS[question](facts, _slots(facts, question, grades)) or "none")


def quote(facts: Facts, question: Question, grades: Mapping[str, int]) -> str:
    return _QUOTES[question].format_map(_slots(facts, question, grades))


def _slots(facts: Facts, question: Question, grades: Mapping[str, int]) -> Slots:
    if question.item is None:
        return {**facts.cover.words, **facts.slots}
    return papers.particulars(facts, question.item, grades)
