"""The values that fill each freight text, from the shipment, the text's own dice and its one finding.

The slot `gist` is never shown. It is what a text's phrase comes to, in a word.
"""

from collections.abc import Callable
from functools import partial

from claimcourt.lines.freight.shipment import Shipment, day, person, within
from claimcourt.lines.freight.wording import Wording

Dice = tuple[int, ...]
Slots = dict[str, object]

# A document's first die picks its layout, these come next, and its writer has the rest.
_DATES, _NUMBER, _PERSON = 1, 2, 3

_GISTS = {
    "packing": ("checked", "unchecked"),
    "transit": ("planned", "unplanned"),
    "storage": ("stayed", "moved"),
    "value": ("proven", "unproven"),
}


def _number(dice: Dice) -> int:
    return 10_000 + dice[_NUMBER]


def _intake(s: Shipment, _: bool, dice: Dice, words: Wording) -> Slots:
    style = dice[_DATES]
    return {
        "s": s,
        "claim_id": s.claim_id,
        "picked_up": day(s.pickup_day, style),
        "arrived": day(s.arrival_day, style),
        "found": day(s.found_day, style),
        "notified": day(s.notice_day, style),
        "person": person(dice[_PERSON]),
    }


def _bill_of_lading(s: Shipment, marked: bool, dice: Dice, words: Wording) -> Slots:
    return {
        "s": s,
        "number": _number(dice),
        "picked_up": day(s.pickup_day, dice[_DATES]),
        "remark": words.phrase(s.cargo.hazard if marked else "clean", dice[4]).format(s=s),
        "gist": "damaged" if marked else "clean",
    }


def _delivery_receipt(s: Shipment, marked: bool, dice: Dice, words: Wording) -> Slots:
    # A claim with units missing has damaged ones too, and a receiver may notice either.
    gist = "clean" if not marked else "short" if s.missing and dice[5] % 4 else "damaged"
    return {
        "s": s,
        "number": _number(dice),
        "arrived": day(s.arrival_day, dice[_DATES]),
        "person": person(dice[_PERSON]),
        "pallets": words.phrase("pallets", dice[6]),
        "remark": words.phrase(s.cargo.hazard if gist == "damaged" else gist, dice[4]).format(s=s),
        "gist": gist,
    }


def _inspection_report(s: Shipment, weak: bool, dice: Dice, words: Wording) -> Slots:
    feature, amounts = s.cargo.protection[dice[4] % len(s.cargo.protection)]
    required = amounts[dice[5] % len(amounts)]
    return {
        "s": s,
        "number": _number(dice),
        "surveyed": day(s.notice_day + within((1, 4), dice[6]), dice[_DATES]),
        "person": person(dice[_PERSON]),
        "harm": words.phrase(s.cargo.hazard, dice[7]),
        "feature": feature,
        "required": required,
        "measured": required * within((35, 60) if weak else (100, 130), dice[8]) // 100,
    }


def _commercial_invoice(s: Shipment, inflated: bool, dice: Dice, words: Wording) -> Slots:
    # An honest claim drops the cents, so that they do not give away a price worked back from the payout.
    cents = round(100 * s.deflated_price) if inflated else 100 * s.price + dice[4] % 100
    return {
        "s": s,
        "number": _number(dice),
        "issued": day(s.pickup_day - within((3, 14), dice[5]), dice[_DATES]),
        "price": cents / 100,
        "dollars": cents // 100,
        "total": cents * s.count / 100,
        "handling": within((9, 60), dice[6]) * 5,
    }


def _transit_log(s: Shipment, excursion: bool, dice: Dice, words: Wording) -> Slots:
    gauge = s.cargo.gauge
    return {
        "s": s,
        "number": _number(dice),
        "picked_up": day(s.pickup_day, dice[_DATES]),
        "arrived": day(s.arrival_day, dice[_DATES]),
        "gauge": gauge,
        "peak": within(gauge.harmful if excursion else gauge.safe, dice[4]),
        "minutes": within((1, 3), dice[5]) * 5,
    }


def _warehouse_log(s: Shipment, struck: bool, dice: Dice, words: Wording) -> Slots:
    """An accident touched the lot only if it was in the lot's bay. Routine work may be in any."""
    bay = within((10, 59), dice[4])
    other = 10 + (bay + dice[5] % 31) % 50  # at least ten away
    accident = struck or dice[6] % 4 == 0
    where = bay if struck or dice[6] % 4 == 1 else other
    return {
        "s": s,
        "number": _number(dice),
        "arrived": day(s.arrival_day, dice[_DATES]),
        "found": day(s.found_day, dice[_DATES]),
        "when": day(within((s.arrival_day + 1, s.found_day - 1), dice[7]), dice[_DATES]),
        "person": person(dice[_PERSON]),
        "bay": bay,
        "where": where,
        "event": words.phrase(s.cargo.hazard if accident else "routine", dice[8]),
        "gist": where if accident else "none",
    }


def _seal_record(s: Shipment, changed: bool, dice: Dice, words: Wording) -> Slots:
    serial = (dice[4] << 16 | dice[5]) % 900_000
    # Another seal comes from another batch, so it differs from the first digit on.
    gap = 100_000 + (dice[6] << 16 | dice[7]) % 700_000 if changed else 0
    return {
        "s": s,
        "number": _number(dice),
        "picked_up": day(s.pickup_day, dice[_DATES]),
        "arrived": day(s.arrival_day, dice[_DATES]),
        "person": person(dice[_PERSON]),
        "applied": 100_000 + serial,
        "removed": 100_000 + (serial + gap) % 900_000,
        "kind": "bolt" if dice[8] % 2 else "cable",
    }


def _topic(gists: tuple[str, str], s: Shipment, present: bool, dice: Dice, words: Wording) -> Slots:
    return {"s": s, "gist": gists[present]}


WRITERS: dict[str, Callable[[Shipment, bool, Dice, Wording], Slots]] = {
    "intake": _intake,
    "bill_of_lading": _bill_of_lading,
    "delivery_receipt": _delivery_receipt,
    "inspection_report": _inspection_report,
    "commercial_invoice": _commercial_invoice,
    "transit_log": _transit_log,
    "warehouse_log": _warehouse_log,
    "seal_record": _seal_record,
    **{topic: partial(_topic, gists) for topic, gists in _GISTS.items()},
}
