"""What a model that reads is asked about each freight finding, and the right answers."""

from claimcourt.lines.types import Question

# Each answer is a template over the slots of the question's own text, so it can know nothing else.
_ASKED = {
    "units_missing": {
        Question(None, "units shipped"): "{s.count}",
        Question(None, "units counted"): "{s.on_hand}",
    },
    "late_notice": {
        Question(None, "discovery date"): "{s.found}",
        Question(None, "notice date"): "{s.notified}",
    },
    "pickup_exception": {Question("bill_of_lading", "pickup condition"): "{gist}"},
    "arrival_exception": {Question("delivery_receipt", "arrival condition"): "{gist}"},
    "weak_packing": {
        Question("inspection_report", "packing required"): "{required}",
        Question("inspection_report", "packing found"): "{measured}",
    },
    "price_inflated": {
        Question(None, "claimed unit price"): "{s.price}",
        Question("commercial_invoice", "invoice unit price"): "{dollars}",
    },
    "transit_excursion": {
        Question("transit_log", "limit"): "{gauge.limit}",
        Question("transit_log", "peak reading"): "{peak}",
    },
    "storage_incident": {
        Question("warehouse_log", "storage bay"): "{bay}",
        Question("warehouse_log", "accident bay"): "{gist}",
    },
    "seal_changed": {
        Question("seal_record", "seal applied"): "{applied}",
        Question("seal_record", "seal removed"): "{removed}",
    },
    "packing_unchecked": {Question("packing", "goods checked"): "{gist}"},
    "unplanned_stop": {Question("transit", "stops"): "{gist}"},
    "rehandled": {Question("storage", "handling"): "{gist}"},
    "payment_unproven": {Question("value", "payment"): "{gist}"},
}

QUESTIONS = {finding: tuple(asked) for finding, asked in _ASKED.items()}
ANSWERS = {question: answer for asked in _ASKED.values() for question, answer in asked.items()}
