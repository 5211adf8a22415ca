"""The values that fill each freight text, from the shipment, the text's own random draws and its one finding.

The slot `gist` is never shown. It is what a text's phrase comes to, in a word.
"""

from collections.abc import Callable
from functools import partial

from claimcourt.lines.freight.shipment import Shipment, day, person, within
from claimcourt.lines.freight.wording import Wording

Draws = tuple[int, ...]
Slots = dict[str, object]

# A document's first draw picks its layout, these come next, and its writer has the rest.
_DATES, _NUMBER, _PERSON = 1, 2, 3

_GISTS = {
    "packing": ("checked", "unchecked"),
    "transit": ("planned", "unplanned"),
    "storage": ("stayed", "moved"),
    "value": ("proven", "unproven"),
}


def _number(drawn: Draws) -> int:
    return 10_000 + drawn[_NUMBER]


def _intake(s: Shipment, _: bool, drawn: Draws, words: Wording) -> Slots:
    style = drawn[_DATES]
    return {
        "s": s,
        "claim_id": s.claim_id,
        "picked_up": day(s.pickup_day, style),
        "arrived": day(s.arrival_day, style),
        "found": day(s.found_day, style),
        "notified": day(s.notice_day, style),
        "person": person(drawn[_PERSON]),
    }


def _bill_of_lading(s: Shipment, marked: bool, drawn: Draws, words: Wording) -> Slots:
    return {
        "s": s,
        "number": _number(drawn),
        "picked_up": day(s.pickup_day, drawn[_DATES]),
        "remark": words.phrase(s.cargo.hazard if marked else "clean", drawn[4]).format(s=s),
        "gist": "damaged" if marked else "clean",
    }


def _delivery_receipt(s: Shipment, marked: bool, drawn: Draws, words: Wording) -> Slots:
    # A claim with units missing has damaged ones too, and a receiver may notice either.
    gist = "clean" if not marked else "short" if s.missing and drawn[5] % 4 else "damaged"
    return {
        "s": s,
        "number": _number(drawn),
        "arrived": day(s.arrival_day, drawn[_DATES]),
        "person": person(drawn[_PERSON]),
        "pallets": words.phrase("pallets", drawn[6]),
        "remark": words.phrase(s.cargo.hazard if gist == "damaged" else gist, drawn[4]).format(s=s),
        "gist": gist,
    }


def _inspection_report(s: Shipment, weak: bool, drawn: Draws, words: Wording) -> Slots:
    feature, amounts = s.cargo.protection[drawn[4] % len(s.cargo.protection)]
    required = amounts[drawn[5] % len(amounts)]
    return {
        "s": s,
        "number": _number(drawn),
        "surveyed": day(s.notice_day + within((1, 4), drawn[6]), drawn[_DATES]),
        "person": person(drawn[_PERSON]),
        "harm": words.phrase(s.cargo.hazard, drawn[7]),
        "feature": feature,
        "required": required,
        "measured": required * within((35, 60) if weak else (100, 130), drawn[8]) // 100,
    }


def _commercial_invoice(s: Shipment, inflated: bool, drawn: Draws, words: Wording) -> Slots:
    # An honest claim drops the cents, so that they do not give away a price worked back from the payout.
    cents = round(100 * s.deflated_price) if inflated else 100 * s.price + drawn[4] % 100
    return {
        "s": s,
        "number": _number(drawn),
        "issued": day(s.pickup_day - within((3, 14), drawn[5]), drawn[_DATES]),
        "price": cents / 100,
        "dollars": cents // 100,
        "total": cents * s.count / 100,
        "handling": within((9, 60), drawn[6]) * 5,
    }


def _transit_log(s: Shipment, excursion: bool, drawn: Draws, words: Wording) -> Slots:
    gauge = s.cargo.gauge
    return {
        "s": s,
        "number": _number(drawn),
        "picked_up": day(s.pickup_day, drawn[_DATES]),
        "arrived": day(s.arrival_day, drawn[_DATES]),
        "gauge": gauge,
        "peak": within(gauge.harmful if excursion else gauge.safe, drawn[4]),
        "minutes": within((1, 3), drawn[5]) * 5,
    }


def _warehouse_log(s: Shipment, struck: bool, drawn: Draws, words: Wording) -> Slots:
    """An accident touched the lot only if it was in the lot's bay. Routine work may be in any."""
    bay = within((10, 59), drawn[4])
    other = 10 + (bay + drawn[5] % 31) % 50  # at least ten away
    accident = struck or drawn[6] % 4 == 0
    where = bay if struck or drawn[6] % 4 == 1 else other
    return {
        "s": s,
        "number": _number(drawn),
        "arrived": day(s.arrival_day, drawn[_DATES]),
        "found": day(s.found_day, drawn[_DATES]),
        "when": day(within((s.arrival_day + 1, s.found_day - 1), drawn[7]), drawn[_DATES]),
        "person": person(drawn[_PERSON]),
        "bay": bay,
        "where": where,
        "event": words.phrase(s.cargo.hazard if accident else "routine", drawn[8]),
        "gist": where if accident else "none",
    }


def _seal_record(s: Shipment, changed: bool, drawn: Draws, words: Wording) -> Slots:
    serial = (drawn[4] << 16 | drawn[5]) % 900_000
    # Another seal comes from another batch, so it differs from the first digit on.
    gap = 100_000 + (drawn[6] << 16 | drawn[7]) % 700_000 if changed else 0
    return {
        "s": s,
        "number": _number(drawn),
        "picked_up": day(s.pickup_day, drawn[_DATES]),
        "arrived": day(s.arrival_day, drawn[_DATES]),
        "person": person(drawn[_PERSON]),
        "applied": 100_000 + serial,
        "removed": 100_000 + (serial + gap) % 900_000,
        "kind": "bolt" if drawn[8] % 2 else "cable",
    }


def _topic(gists: tuple[str, str], s: Shipment, present: bool, drawn: Draws, words: Wording) -> Slots:
    return {"s": s, "gist": gists[present]}


WRITERS: dict[str, Callable[[Shipment, bool, Draws, Wording], Slots]] = {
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
