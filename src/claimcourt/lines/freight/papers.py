"""The realistic papers of a generated claim. Each finding is there to be read, and never announced."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import tomli

from claimcourt.lines.freight.grade import Verdict
from claimcourt.lines.freight.shipment import NOTICE_DAYS, Shipment, day, within
from claimcourt.lines.freight.stakes import PAR
from claimcourt.lines.freight.tools import CRITICAL
from claimcourt.world.sampling import draws

_CAUSES = {
    "carrier_damage": "Damage in transit",
    "warehouse_damage": "Damage in storage",
    "shared_fault": "Damage both in transit and in storage",
    "inflated_value": "Damage in transit, with the price overstated",
    "theft": "Theft from the trailer",
    "poor_packing": "Packing too weak for a normal journey",
    "prior_damage": "Goods already damaged at pickup",
}

Dice = tuple[int, ...]


@cache
def wordings(held_out: bool) -> dict[str, list[str]]:
    """The last third of every list is kept for the `test` split."""
    lists = tomli.loads(Path(__file__).with_name("wordings.toml").read_text(encoding="utf-8"))
    return {
        f"{item}.{name}": texts[-(len(texts) // 3) :] if held_out else texts[: -(len(texts) // 3)]
        for item, table in lists.items()
        for name, texts in table.items()
    }


def terms(verdicts: Mapping[str, Verdict], listing: str) -> str:
    """What every intake of a book ends with: how each cause is settled, and what there is to read."""
    rows = (
        f"{_CAUSES[cause]} | {' / '.join(map(str, right.shares))} | "
        + (f"{100 * right.payout / PAR:g}%" if right.approved else "not payable")
        for cause, right in verdicts.items()
    )
    return "\n".join(
        [
            "TERMS OF COVER",
            "Net claim: the amount claimed less salvage, up to the cap, less the deductible.",
            f"Notice: expected within {NOTICE_DAYS} days of finding a loss. Lateness alone bars no claim.",
            "Cause of the loss | Fault: carrier / warehouse / shipper | Part of the net claim paid",
            *rows,
            "",
            listing,
            f"Critical documents: {', '.join(CRITICAL)}.",
        ]
    )


@dataclass(slots=True)
class Papers:
    """Each text depends on the shipment, on dice of its own, and on the one finding that it shows."""

    key: bytes
    claim_id: str
    shipment: Shipment
    words: Mapping[str, list[str]]
    terms: str
    inflated_factor: float

    @property
    def net_claim(self) -> float:
        return self.shipment.net_claim

    def say(self, name: str, die: int) -> str:
        texts = self.words[name]
        return texts[die % len(texts)]

    def intake(self) -> str:
        s, dice = self.shipment, draws(self.key, b"intake")
        loss = self.say("intake.present" if s.missing else "intake.absent", dice[1]).format(s=s)
        form = self.say("intake.form", dice[0]).format(s=s, claim_id=self.claim_id, loss=loss)
        return f"{form}\n\n{self.terms}"

    def text(self, item: str, present: bool) -> str:
        dice = draws(self.key, item.encode()[:16])
        write = _WRITERS.get(item)
        if write is None:  # a topic
            answer = self.say(f"{item}.present" if present else f"{item}.absent", dice[0])
            return answer.format(s=self.shipment)
        fields = write(self, present, dice)
        return self.say(f"{item}.form", dice[0]).format(s=self.shipment, number=100_000 + dice[1], **fields)


def _bill_of_lading(papers: Papers, marked: bool, dice: Dice) -> dict[str, object]:
    name = papers.shipment.cargo.hazard if marked else "absent"
    return {"remark": papers.say(f"bill_of_lading.{name}", dice[2]).format(s=papers.shipment)}


def _delivery_receipt(papers: Papers, marked: bool, dice: Dice) -> dict[str, object]:
    s = papers.shipment
    name = "absent" if not marked else "short" if s.missing else s.cargo.hazard
    return {"remark": papers.say(f"delivery_receipt.{name}", dice[2]).format(s=s)}


def _inspection_report(papers: Papers, weak: bool, dice: Dice) -> dict[str, object]:
    s = papers.shipment
    feature, wanted = s.cargo.protection[dice[2] % len(s.cargo.protection)]
    return {
        "surveyed": day(s.notice_day + within((1, 4), dice[3])),
        "harm": papers.say(f"inspection_report.{s.cargo.hazard}", dice[4]),
        "feature": feature,
        "wanted": wanted,
        "measured": wanted * within((35, 65) if weak else (100, 125), dice[5]) // 100,
    }


def _commercial_invoice(papers: Papers, inflated: bool, dice: Dice) -> dict[str, object]:
    s = papers.shipment
    price = round(s.price_for(papers.inflated_factor), 2) if inflated else s.price
    handling = within((9, 60), dice[2]) * 10
    return {
        "issued": day(s.pickup_day - within((3, 25), dice[3])),
        "price": price,
        "amount": price * s.count,
        "handling": handling,
        "total": price * s.count + handling,
    }


def _transit_log(papers: Papers, excursion: bool, dice: Dice) -> dict[str, object]:
    s = papers.shipment
    gauge = s.cargo.gauge
    readings = [within((gauge.usual, gauge.limit - 1), die) for die in dice[2:8]]
    if excursion:
        readings[within((1, 4), dice[8])] = within((gauge.limit + 5, gauge.worst), dice[9])
    return {"gauge": gauge, "r": readings}


def _warehouse_log(papers: Papers, struck: bool, dice: Dice) -> dict[str, object]:
    """Every log holds an accident. It touched this lot only if it fell in the lot's bay during its stay."""
    s = papers.shipment
    bay, other = within((1, 20), dice[2]), within((21, 40), dice[3])
    if dice[4] % 2:
        bay, other = other, bay
    during = within((s.arrival_day + 1, s.found_day - 1), dice[5])
    earlier = not struck and dice[6] % 3 == 0
    accident = (
        s.arrival_day - within((2, 9), dice[7]) if earlier else during,
        bay if struck or earlier else other,
        papers.say(f"warehouse_log.{s.cargo.hazard}", dice[8]),
    )
    routine = (
        within((s.arrival_day - 9, s.found_day - 1), dice[9]),
        bay if dice[10] % 2 else other,
        papers.say("warehouse_log.routine", dice[11]),
    )
    first, second = ((day(when), where, what) for when, where, what in sorted((accident, routine)))
    return {"bay": bay, "a": first, "b": second}


def _seal_record(papers: Papers, changed: bool, dice: Dice) -> dict[str, object]:
    applied = 1_000_000 + dice[2] * 120 + dice[3] % 120
    return {"applied": applied, "cut": applied + changed * within((1_000, 900_000), dice[4] * 13)}


_WRITERS: dict[str, Callable[[Papers, bool, Dice], dict[str, object]]] = {
    "bill_of_lading": _bill_of_lading,
    "delivery_receipt": _delivery_receipt,
    "inspection_report": _inspection_report,
    "commercial_invoice": _commercial_invoice,
    "transit_log": _transit_log,
    "warehouse_log": _warehouse_log,
    "seal_record": _seal_record,
}
