"""One fixed sentence for each finding, absent and present. Every token here costs training time."""

from collections.abc import Mapping
from dataclasses import dataclass

from claimcourt.lines.freight.stakes import PAR

SENTENCES = {
    "units_missing": ("Count complete.", "Units missing."),
    "late_notice": ("Prompt notice.", "Late report."),
    "pickup_exception": ("Left clean.", "Old marks."),
    "arrival_exception": ("Delivery fine.", "Damage noted."),
    "weak_packing": ("Strong boxes.", "Weak packing."),
    "price_inflated": ("Fair price.", "Value inflated."),
    "transit_excursion": ("Smooth ride.", "Rough trip."),
    "storage_incident": ("Safe storage.", "Storage accident."),
    "seal_changed": ("Same seal.", "Seal changed."),
    "packing_unchecked": ("Goods tested.", "Never checked."),
    "unplanned_stop": ("Direct route.", "Extra stop."),
    "rehandled": ("One place.", "Many moves."),
    "payment_unproven": ("Payment shown.", "No proof."),
}
_OPENING = f"Claim ${PAR:g}."


@dataclass(slots=True)
class BriefFile:
    """The claim scaled to PAR, so that all claims open alike and a payout can still be named."""

    findings: int
    shown: Mapping[str | None, Mapping[str, int]]
    """The findings, with their bits, that each item shows; None is the intake."""
    net_claim: float = PAR

    def intake(self) -> str:
        return f"{_OPENING} {self.text(None)}"

    def text(self, item: str | None) -> str:
        return " ".join([SENTENCES[name][self.findings & bit != 0] for name, bit in self.shown[item].items()])
