"""What each item of the file says.

An item is a function of the shared facts, of its own draws and of the grades of its own findings: 0 clean,
1 a slip or present, 2 gross. It is never handed the cause or another finding, which is why it cannot leak
them. Any grades can meet on one claim, so the ranges here are chosen to agree in every combination.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import cache
from itertools import repeat
from typing import TypeVar

from claimcourt.lines.fraud import money
from claimcourt.lines.fraud.facts import Facts, Slots
from claimcourt.lines.fraud.names import BANKS, BROKERS
from claimcourt.lines.fraud.notation import DATE_STYLES, day, rare_day, rupees, styled
from claimcourt.lines.fraud.replies import ANSWERS, reply
from claimcourt.world.sampling import draws

T = TypeVar("T")
Draws = tuple[int, ...]

# Days before the loss. A record that is weeks out still falls after a new policy began.
_WEEKS_OUT, _NEW_POLICY, _RENEWED = range(14, 19), range(19, 28), range(60, 330)


def _pick(options: Sequence[T], draw: int) -> T:
    return options[draw % len(options)]


def _form(facts: Facts, d: Draws, style: int, grade: int) -> Slots:
    payee = (facts.relative, facts.stranger)[grade - 1](d[1]) if grade else facts.claimant.name
    return {
        "payee": payee,
        "holder": styled(payee, d[2]),
        "witness": facts.stranger(d[3]),
        "bank": _pick(BANKS, d[5]),
        "number": 1000 + d[6] % 9000,
    }


def _report(facts: Facts, d: Draws, style: int, grade: int) -> Slots:
    loss = _pick(facts.cover.unrelated[facts.loss.name], d[1]) if grade == 2 else facts.loss
    work = loss.related if grade == 1 else loss
    examined = facts.reported + 1 + d[3] % 3 if facts.cover.surveyed else facts.lost + (loss.days or 1)
    return {
        "work_seen": work.name,
        "seen": _pick(work.seen, d[2]),
        "examined": day(examined, style),
        "author": facts.author,
    }


def _bill(facts: Facts, d: Draws, style: int, grade: int) -> Slots:
    rows, total, benchmark = [], 0, 0
    for label, billed, fair in money.bill(facts, grade):
        rows.append(f"{label} | {rupees(billed)} | {rupees(fair) if fair else 'nil'}")
        total, benchmark = total + billed, benchmark + fair
    return {"rows": "\n".join(rows), "billed": rupees(total), "fair": rupees(benchmark)}


def _record(facts: Facts, d: Draws, style: int, grade: int) -> Slots:
    slips = (1, 2, -1) if facts.reported > facts.lost else (1, 2)  # never after we were told of it
    dated = facts.lost - _pick(((0,), slips, _WEEKS_OUT)[grade], d[1])
    return {"record_day": dated, "dated": day(dated, style), "time": f"{7 + d[3] % 16}:{d[4] % 6}0"}


def _policy(facts: Facts, d: Draws, style: int, recent: int, gap: int) -> Slots:
    cover, loss = facts.cover, facts.loss
    topic = _topic(facts, d[2], recent)
    due = facts.lost - _pick(_NEW_POLICY if recent else _RENEWED, d[1])
    # Waiting periods last two years, so only a younger policy speaks of them.
    years = 0 if recent else 1 if topic == "waiting" else 1 + d[3] % cover.oldest
    first = _anniversary(due, -years)
    remark, excluded = cover.remarks[topic][gap], loss.exclusion if gap else _pick(cover.exclusions, d[4])
    clause = _pick(remark.clauses, d[6])
    if "{" in clause:
        until = _anniversary(first, 2) if topic == "waiting" else facts.lost + 900
        clause = clause.format(
            name=loss.name,
            excluded=excluded,
            due=day(due, style),
            until=day(until, style),
            days=3 + d[5] % 10,
        )
    limit, deductible = money.terms(facts)
    return {
        "first_day": first,
        "first": rare_day(first, style),
        "end": day((due if topic == "renewal" and gap == 2 else _anniversary(due, 1)) - 1, style),
        "remark": clause,
        "gist": remark.answer,
        "excluded": excluded,
        "limit": rupees(limit),
        "deductible": rupees(deductible),
    }


@cache  # a thousand days, by ten spans
def _anniversary(ordinal: int, years: int) -> int:
    when = date.fromordinal(ordinal)
    return date(when.year + years, when.month, min(when.day, 28) if when.month == 2 else when.day).toordinal()


def _topic(facts: Facts, draw: int, recent: int) -> str:
    """What the policy record remarks on: something that suits the loss and the policy's age."""
    if facts.loss.waits and (recent or draw & 256):
        return "waiting"
    if facts.loss.name in facts.cover.driven and draw & 256:
        return "licence"
    topic = _pick(facts.cover.topics, draw)
    return "cheque" if recent and topic == "renewal" else topic


def _history(facts: Facts, d: Draws, style: int, repeats: int) -> Slots:
    recent, old = (2 + d[1] % 2, 0) if repeats else (0, d[2] % 3)
    ages = [70 + 300 * n + d[3 + n] % 260 for n in range(recent)]
    ages += [1500 + 1000 * n + d[6 + n] % 900 for n in range(old)]
    rows, rounding = [], facts.cover.rounding
    for n, age in enumerate(ages):
        what, typical = _pick(facts.cover.earlier, d[8] + n)
        paid = typical * (70 + d[9 + n] % 60) // 100 // rounding * rounding
        rows.append(f"{rare_day(facts.lost - age, style)} | {what} | {rupees(paid)}")
    return {
        "rows": "\n".join(rows) or "None found | - | -",
        "recent": recent,
        "latest_day": facts.lost - ages[0] if ages else None,
    }


def _identity(facts: Facts, d: Draws, style: int, grade: int) -> Slots:
    name, birth = facts.stranger(d[1]) if grade == 2 else facts.claimant.insured, facts.born
    if grade == 1:  # the wrong day of the right month
        born = date.fromordinal(birth)
        birth += (born.day + d[3] % 9) % 28 + 1 - born.day
    elif grade == 2:  # years away, and in another season
        birth += ((5 + d[3] % 10) * 1461 // 4 + 70 + d[2] % 220) * (1 if d[4] & 1 else -1)
    return {
        "name": styled(name, d[5]),
        "birth_day": birth,
        "birth": rare_day(birth, style),
        "pan": f"XXXXX{1000 + d[7] % 9000}{_pick('ABCDEFGHJK', d[8])}",
        "updated": rare_day(facts.lost - 200 - d[9] % 1500, style),
    }


def _provider(facts: Facts, d: Draws, style: int, grade: int) -> Slots:
    standings, weeks = facts.cover.standings, 3 + d[2] % 6
    firm: str | None = facts.incident.provider
    standing = "overdue" if grade == 1 else "active"
    if grade == 2:
        firm, standing = (facts.other_firm(d[3]), "active") if d[1] & 1 else (None, "none")
    status = _pick(standings[standing], d[4])
    if "{" in status:
        due, since = facts.filed - 7 * weeks, facts.lost - 400 - d[5] % 1500
        status = status.format(weeks=weeks, due=day(due, style), since=rare_day(since, style))
    return {
        "provider_id": facts.provider_id,
        "firm": firm,
        "holder": firm or _pick(standings["nobody"], d[6]),
        "standing": standing,
        "status": status,
    }


def _links(facts: Facts, d: Draws, style: int, shared: int) -> Slots:
    sharing, stride = 3 + d[1] % 3 if shared else 1, 1 + d[2] % (len(BROKERS) - 1)
    ours = _pick(BROKERS, d[3])
    brokers = [
        ours if (n + d[4]) % 4 < sharing - 1 else _pick(BROKERS, d[3] + n * stride) for n in range(1, 5)
    ]
    rows = map(" | ".join, zip(facts.linked_claims, brokers, strict=True))
    return {
        "rows": "\n".join([f"This claim | {ours}", *rows]),
        "broker": ours,
        "brokers": brokers,
        "sharing": sharing,
    }


def _reply(facts: Facts, d: Draws, style: int, evasive: int) -> Slots:
    details = {
        "city": facts.claimant.city,
        "contact": facts.stranger(d[9]) if facts.cover.surveyed else f"Dr {facts.author}",
        "stranger": facts.stranger(d[10]),
        "number": 10_000 + d[11],
        "phone": 1000 + d[12] % 9000,
        "pages": 4 + d[13] % 9,
    }
    said = reply(facts.cover.held_out, bool(evasive), d[1:9], details)
    written = "nclos" in said or "attached" in said  # nothing can be enclosed with a call
    contact, note = ("letter from", "Covering") if written else ("call with", "Call")
    return {"said": said, "gist": ANSWERS[evasive], "contact": contact, "note": note}


_ITEMS: dict[str, tuple[Callable[..., Slots], tuple[str, ...]]] = {
    "form": (_form, ("third_party_payee",)),
    "report": (_report, ("procedure_mismatch",)),
    "bill": (_bill, ("inflated_charges",)),
    "record": (_record, ("date_mismatch",)),
    "policy": (_policy, ("recent_policy", "cover_gap")),
    "history": (_history, ("repeat_claims",)),
    "identity": (_identity, ("identity_mismatch",)),
    "provider": (_provider, ("unregistered_provider",)),
    "links": (_links, ("shared_broker",)),
    "reply": (_reply, ("evasive_reply",)),
}
FINDINGS = {item: findings for item, (_, findings) in _ITEMS.items()}
"""Those that each item shows, in the order in which it takes their grades."""
_ITEM_OF = {finding: item for item, findings in FINDINGS.items() for finding in findings}


def intake(facts: Facts) -> str:
    return facts.cover.paper("intake").layout(facts.wording).format_map(facts.slots)


def particulars(facts: Facts, item: str, grades: Mapping[str, int]) -> Slots:
    """The values that an item shows, and the plain ones behind them for a teacher's answers."""
    return _particulars(facts, item, grades, draws(facts.key, item.encode()))


def _particulars(facts: Facts, item: str, grades: Mapping[str, int], d: Draws) -> Slots:
    writer, findings = _ITEMS[item]
    return facts.slots | writer(facts, d, d[31] % DATE_STYLES, *map(grades.get, findings, repeat(0)))


def write(facts: Facts, item: str, grades: Mapping[str, int]) -> str:
    d = draws(facts.key, item.encode())
    layout = facts.cover.paper("record_private" if facts.private and item == "record" else item).layout(d[0])
    slots = _particulars(facts, item, grades, d)
    slots["serial"] = 100 + d[30] % 900
    if "{clerk}" in layout:
        slots["clerk"] = facts.stranger(d[29])
    if "{filed}" in layout:
        slots["filed"] = day(facts.filed, d[31] % DATE_STYLES)
    return layout.format_map(slots)


def charge(facts: Facts, finding: str, seen: Mapping[str, int]) -> str:
    """A finding that is amiss, put as the prosecutor would, with the particulars from its paper."""
    slots = facts.slots
    if item := _ITEM_OF.get(finding):
        slots = particulars(facts, item, seen)
    return facts.cover.panel[finding].charges[seen[finding] - 1].format_map(slots)
