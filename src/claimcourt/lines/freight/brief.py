"""One fixed sentence for each finding, absent and present. Every token here costs training time."""

from dataclasses import dataclass

from claimcourt.lines.freight.stakes import PAR

_COUNT = ("Count complete.", "Units missing.")
_NOTICE = ("Prompt notice.", "Late report.")
SENTENCES = {
    "bill_of_lading": ("Left clean.", "Old marks."),
    "delivery_receipt": ("Delivery fine.", "Damage noted."),
    "inspection_report": ("Strong boxes.", "Weak packing."),
    "commercial_invoice": ("Fair price.", "Value inflated."),
    "transit_log": ("Smooth ride.", "Rough trip."),
    "warehouse_log": ("Safe storage.", "Storage accident."),
    "seal_record": ("Same seal.", "Seal changed."),
    "packing": ("Goods tested.", "Never checked."),
    "transit": ("Direct route.", "Extra stop."),
    "storage": ("One place.", "Many moves."),
    "value": ("Payment shown.", "No proof."),
}
_OPENING = f"Claim ${PAR:g}."


@dataclass(slots=True)
class BriefFile:
    """The claim scaled to PAR, so that all claims open alike and a payout can still be named."""

    short: bool
    late: bool
    net_claim: float = PAR

    def intake(self) -> str:
        return f"{_OPENING} {_COUNT[self.short]} {_NOTICE[self.late]}"

    def text(self, item: str, present: bool) -> str:
        return SENTENCES[item][present]
