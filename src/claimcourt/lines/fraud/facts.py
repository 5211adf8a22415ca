"""The facts that every paper of a claim shares. All are on the intake or drawn apart from the truth."""

from datetime import date
from typing import Any

from claimcourt.lines.fraud.claim import Claimant, Incident
from claimcourt.lines.fraud.cover import cover_sheet
from claimcourt.lines.fraud.names import FIRMS, STATES, STEMS, registration
from claimcourt.lines.fraud.notation import DATE_STYLES, day, rare_day, rupees
from claimcourt.lines.fraud.options import Cover, FraudFilters
from claimcourt.lines.unchecked import unchecked
from claimcourt.world.sampling import digest, draws

Slots = dict[str, Any]

_FIRST_LOSS, _LOSS_DAYS = date(2025, 1, 1).toordinal(), 600
_JURISDICTIONS = tuple(STATES)


class Facts:
    """Knows the two findings of the intake, and nothing else of the truth. Days are ordinals."""

    def __init__(
        self,
        key: bytes,
        filters: FraudFilters,
        held_out: bool,
        covers: tuple[Cover, ...],
        late: bool,
        large: bool,
    ) -> None:
        d = draws(key, b"facts")
        self.key, self.late, self.large, self.wording = key, late, large, d[0]
        ids = digest(key, b"ids", 18).hex().upper()
        self.claim_id = f"CLM-{ids[:12]}"
        self.linked_claims = f"CLM-{ids[12:18]}", f"CLM-{ids[18:24]}", f"CLM-{ids[24:30]}", f"CLM-{ids[30:]}"

        coverage_type = filters.coverage_type or covers[d[1] % len(covers)]
        cover = self.cover = cover_sheet(coverage_type, held_out)
        bands = cover.large if large else cover.usual
        loss, low, high = bands[d[2] % len(bands)]
        self.loss = loss
        self.amount = (low + (high - low) * d[3] // 65_536) // cover.rounding * cover.rounding
        account, work = loss.accounts[d[4] % len(loss.accounts)], loss.works[d[19] % len(loss.works)]
        self.private = bool(cover.private_record) and not loss.police
        self.folder = cover.folders[self.private]

        self.lost = _FIRST_LOSS + d[5] % _LOSS_DAYS
        self.reported = self.lost + (
            cover.notice + 14 + d[6] % 35 if late else d[6] % (cover.notice // 3 + 2)
        )
        self.filed = max(self.reported, self.lost + loss.days) + 12 + d[7] % 14
        self.born = self.lost - (42 + d[8] % 22) * 1461 // 4 - 5 - d[9] % 355

        jurisdiction = filters.jurisdiction or _JURISDICTIONS[d[10] % len(_JURISDICTIONS)]
        state = self._state = STATES[jurisdiction]
        self._city, self._firm, self._kind = d[11] % len(state.cities), d[12] % len(FIRMS), d[13] % 4
        self._given, self._surname = d[14] % len(state.given), d[15] % len(state.surnames)
        self._author = d[18]
        city, plate = state.cities[self._city]
        surname = state.surnames[self._surname]
        insured = f"{state.given[self._given]} {surname}"
        claimant = f"{state.given[self._given - 1]} {surname}" if coverage_type == "life" else insured
        policy = f"{cover.prefix}/{state.gst_code}/{100_000 + d[16] * 13}"
        self.claimant = unchecked(
            Claimant,
            {
                "name": claimant,
                "insured": insured,
                "city": city,
                "jurisdiction": jurisdiction,
                "policy_number": policy,
            },
        )

        provider = f"{FIRMS[self._firm]} {cover.providers[self._kind]}"
        self.incident = unchecked(
            Incident,
            {
                "coverage_type": coverage_type,
                "description": account,
                "claimed_for": work,
                "provider": provider,
                "date": day(self.lost, 2),
                "reported": day(self.reported, 2),
                "amount_inr": self.amount,
            },
        )
        style = d[20] % DATE_STYLES
        self.slots: Slots = {
            "claim_id": self.claim_id,
            "linked": ", ".join(self.linked_claims),
            "papers": self.folder.listed,
            "claimant": claimant,
            "insured": insured,
            "born": rare_day(self.born, style),
            "city": city,
            "policy": policy,
            "plate": f"{plate} ZX {1000 + d[17] % 9000}",
            "lost": day(self.lost, style),
            "reported": day(self.reported, style),
            "account": account,
            "work": work,
            "event": loss.event,
            "amount": rupees(self.amount),
            "provider": provider,
        }

    @property
    def author(self) -> str:
        """The doctor or surveyor behind DOC-002."""
        return self.stranger(self._author)

    @property
    def provider_id(self) -> str:
        return registration(
            self.cover.registry, self.claimant.jurisdiction, self._city, self._firm, self._kind
        )

    def other_firm(self, draw: int) -> str:
        """A firm of another name that could hold the provider's number."""
        return f"{FIRMS[self._firm ^ (1 + draw % 3)]} {self.cover.providers[draw >> 14]}"

    def relative(self, draw: int) -> str:
        """Someone of the family who is neither the claimant nor the insured."""
        return f"{self._other_given(draw)} {self._state.surnames[self._surname]}"

    def stranger(self, draw: int) -> str:
        """Someone whose given name and surname are both plainly not the claimant's or the insured's."""
        surnames = self._state.surnames
        surname = (self._surname + 1 + (draw >> 5) % (STEMS - 1) + (draw >> 14) * STEMS) % len(surnames)
        return f"{self._other_given(draw)} {surnames[surname]}"

    def _other_given(self, draw: int) -> str:
        given = self._state.given
        return given[(self._given + 1 + draw % (len(given) - 2)) % len(given)]
