"""The realistic papers of a generated claim. Each finding is there to be read, and never announced."""

from collections.abc import Mapping
from dataclasses import dataclass

from claimcourt.lines.freight.grade import Assessment
from claimcourt.lines.freight.reading import ANSWERS
from claimcourt.lines.freight.shipment import NOTICE_DAYS, Shipment
from claimcourt.lines.freight.slots import WRITERS, Slots
from claimcourt.lines.freight.stakes import PAR
from claimcourt.lines.freight.tools import CRITICAL
from claimcourt.lines.freight.wording import wording
from claimcourt.lines.types import Question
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


def terms(assessments: Mapping[str, Assessment], listing: str) -> str:
    """What every intake of a book ends with: how each cause is settled, and what there is to read."""
    rows = (
        f"{_CAUSES[cause]} | {' / '.join(map(str, right.shares))} | "
        + (f"{100 * right.payout / PAR:g}%" if right.approved else "not payable")
        for cause, right in assessments.items()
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
    """Each text depends on the shipment, on random draws of its own, and on the one finding that it shows."""

    key: bytes
    shipment: Shipment
    held_out: bool
    terms: str

    @property
    def net_claim(self) -> float:
        return self.shipment.net_claim

    def intake(self) -> str:
        return f"{self.particulars()}\n\n{self.terms}"

    def particulars(self) -> str:
        """The intake without the terms of cover. Its findings are in the shipment."""
        return self.text("intake", False)

    def text(self, item: str, present: bool) -> str:
        template, slots = self._draft(item, present)
        return template.format_map(slots)

    def answer(self, question: Question, present: bool) -> str:
        _, slots = self._draft(question.item or "intake", present)
        return ANSWERS[question].format_map(slots)

    def _draft(self, item: str, present: bool) -> tuple[str, Slots]:
        words, drawn = wording(item, self.held_out), draws(self.key, item.encode()[:16])
        return words.template(present, drawn), WRITERS[item](self.shipment, present, drawn, words)
