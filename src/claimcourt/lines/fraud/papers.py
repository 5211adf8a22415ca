"""What each item of the file says.

An item is a function of the shared facts, of its own draws and of its one finding. It is never handed
the cause or another finding, which is why it cannot leak them.
"""

from collections.abc import Callable, Sequence
from datetime import date
from typing import TypeVar

from claimcourt.lines.fraud import money
from claimcourt.lines.fraud.facts import Facts
from claimcourt.lines.fraud.names import BANKS, BROKERS
from claimcourt.lines.fraud.notation import day, rupees, styled
from claimcourt.world.sampling import draws

T = TypeVar("T")
Draws = tuple[int, ...]
Slots = dict[str, object]


def _pick(options: Sequence[T], draw: int) -> T:
    return options[draw % len(options)]


def _form(facts: Facts, d: Draws, third_party: bool) -> Slots:
    return {
        "holder": styled(*(facts.stranger(d[1]) if third_party else facts.claimant_name), d[2]),
        "witness": styled(*facts.stranger(d[3]), d[4]),
        "bank": _pick(BANKS, d[5]),
        "number": 1000 + d[6] % 9000,
    }


def _report(facts: Facts, d: Draws, other_work: bool) -> Slots:
    loss = facts.loss
    if other_work:
        loss = _pick([other for other, _, _ in facts.cover.usual if other is not loss], d[1])
    return {
        "seen": _pick(loss.seen, d[2]),
        "ended": day(facts.lost + loss.days),
        "surveyed": day(facts.reported + 1 + d[3] % 3),
        "author": facts.author,
        "odometer": 9000 + d[5],
    }


def _bill(facts: Facts, d: Draws, inflated: bool) -> Slots:
    lines = money.bill(facts, inflated)
    cells = [(label, rupees(billed), rupees(benchmark)) for label, billed, benchmark in lines]
    return {
        "rows": "\n".join(map(" | ".join, cells)),
        "turned": "\n".join([f"{label} | {benchmark} | {billed}" for label, billed, benchmark in cells]),
        "total": rupees(sum([billed for _, billed, _ in lines])),
        "first": cells[0],
    }


def _record(facts: Facts, d: Draws, other_date: bool) -> Slots:
    dated = facts.lost - (3 + d[1] % 24 if other_date else 0)
    return {
        "dated": day(dated, d[2] % 3),
        "year": date.fromordinal(dated).year,
        "time": f"{7 + d[3] % 16:02}:{d[4] % 12 * 5:02}",
        "serial": 100 + d[5] % 900,
        "bed": 1 + d[6] % 60,
        "signer": " ".join(facts.stranger(d[7])),
    }


def _policy(facts: Facts, d: Draws, recent: bool) -> Slots:
    # Half of the old policies have only just been renewed, so the current year alone tells nothing.
    start = date.fromordinal(facts.lost - (3 + d[1] % 23 if recent or d[2] & 1 else 45 + d[1] % 300))
    year, month, first_day = start.year, start.month, min(start.day, 28)
    years = 0 if recent else 1 + d[3] % facts.cover.oldest
    limit, deductible = money.terms(facts)
    return {
        "first": day(date(year - years, month, first_day).toordinal(), d[4] % 3),
        "start": day(date(year, month, first_day).toordinal(), d[4] % 3),
        "end": day(date(year + 1, month, first_day).toordinal() - 1, d[4] % 3),
        "limit": rupees(limit),
        "deductible": rupees(deductible),
    }


def _history(facts: Facts, d: Draws, repeats: bool) -> Slots:
    recent, old = (2 + d[1] % 2, d[2] % 2) if repeats else (0, d[2] % 3)
    ages = [70 + 300 * n + d[3 + n] % 260 for n in range(recent)]
    ages += [1500 + 1000 * n + d[6 + n] % 900 for n in range(old)]
    rows, rounding = ["Date | For | Paid (Rs)"], facts.cover.rounding
    for n, age in enumerate(ages):
        what, typical = _pick(facts.cover.earlier, d[8] + n)
        paid = typical * (70 + d[9 + n] % 60) // 100 // rounding * rounding
        rows.append(f"{day(facts.lost - age, d[13] % 3)} | {what} | {rupees(paid)}")
    return {"rows": "\n".join(rows) if ages else "No entries.", "recent": recent}


def _identity(facts: Facts, d: Draws, someone_else: bool) -> Slots:
    given, surname = facts.stranger(d[1]) if someone_else and d[2] & 1 else facts.insured_name
    gap = (1500 + d[3] % 4000) * (1 if d[4] & 1 else -1) if someone_else else 0
    return {
        "name": styled(given, surname, d[5]),
        "birth": day(facts.born + gap, d[6] % 3),
        "pan": f"XXXXX{1000 + d[7] % 9000}{_pick('ABCDEFGHJK', d[8])}",
        "updated": day(facts.lost - 200 - d[9] % 1500, d[6] % 3),
    }


def _provider(facts: Facts, d: Draws, unregistered: bool) -> Slots:
    # Always one entry in force and one lapsed, so that what counts is whose they are.
    in_force, lapsed = (1, 2 * (d[1] & 1)) if unregistered else (0, 1 + (d[1] & 1))
    cover, rows = facts.cover, []
    ahead = day(facts.filed + 90 + d[2] % 800, d[3] % 3)
    for remove, standing, draw in (in_force, cover.in_force, d[4]), (lapsed, cover.lapsed, d[5]):
        name, number = facts.provider(remove)
        past = day(facts.lost - 90 - draw % 900, d[3] % 3)
        rows.append(f"{number} | {name} | {standing.format(ahead=ahead, past=past)}")
    return {"rows": "\n".join(rows[::-1] if d[6] & 1 else rows)}


def _links(facts: Facts, d: Draws, shared: bool) -> Slots:
    sharing, stride = 3 + d[1] % 3 if shared else 1, 1 + d[2] % (len(BROKERS) - 1)
    ours = _pick(BROKERS, d[3])
    rows = [f"This claim | {facts.claimant.name} | {ours}"]
    for n, claim_id in enumerate(facts.linked_claims, 1):
        broker = ours if (n + d[4]) % 4 < sharing - 1 else _pick(BROKERS, d[3] + n * stride)
        rows.append(f"{claim_id} | {' '.join(facts.stranger(d[4 + n]))} | {broker}")
    return {"rows": "\n".join(rows), "broker": ours, "sharing": sharing}


def _reply(facts: Facts, d: Draws, evasive: bool) -> Slots:
    wordings = facts.cover.wordings
    papers, contact = (
        ("papers_withheld", "contact_withheld") if evasive else ("papers_given", "contact_given")
    )
    details = {
        "city": facts.claimant.city,
        "author": facts.author,
        "stranger": " ".join(facts.stranger(d[1])),
        "number": 10_000 + d[2],
        "phone": 1000 + d[3] % 9000,
        "pages": 4 + d[4] % 9,
    }
    return {
        "opening": _pick(wordings["opening"], d[5]),
        "papers": _pick(wordings[papers], d[6]).format_map(details),
        "contact": _pick(wordings[contact], d[7]).format_map(details),
    }


_ITEMS: dict[str, tuple[str, Callable[[Facts, Draws, bool], Slots]]] = {
    "form": ("third_party_payee", _form),
    "report": ("procedure_mismatch", _report),
    "bill": ("inflated_charges", _bill),
    "record": ("date_mismatch", _record),
    "policy": ("recent_policy", _policy),
    "history": ("repeat_claims", _history),
    "identity": ("identity_mismatch", _identity),
    "provider": ("unregistered_provider", _provider),
    "links": ("shared_broker", _links),
    "reply": ("evasive_reply", _reply),
}
FINDINGS = {item: finding for item, (finding, _) in _ITEMS.items()}
"""The one finding that each item shows."""
_ITEM_OF = {finding: item for item, finding in FINDINGS.items()}


def intake(facts: Facts) -> str:
    return _pick(facts.cover.wordings["intake"], facts.wording).format_map(facts.slots)


def write(facts: Facts, item: str, present: bool) -> str:
    d = draws(facts.key, item.encode())
    return _pick(facts.cover.wordings[item], d[0]).format_map(
        facts.slots | _ITEMS[item][1](facts, d, present)
    )


def charge(facts: Facts, finding: str) -> str:
    """A finding that is present, put as the prosecutor would, with the particulars from its paper."""
    slots = facts.slots
    if item := _ITEM_OF.get(finding):
        slots = slots | _ITEMS[item][1](facts, draws(facts.key, item.encode()), True)
    return facts.cover.panel[finding].charge.format_map(slots)
