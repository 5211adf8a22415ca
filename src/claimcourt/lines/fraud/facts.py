"""The facts that every paper of a claim shares. All are on the intake or drawn apart from the truth."""

from datetime import date
from hashlib import blake2b

from claimcourt.lines.fraud.claim import Claimant, Incident
from claimcourt.lines.fraud.cover import cover_sheet
from claimcourt.lines.fraud.names import FIRMS, STATES, STEMS, registration
from claimcourt.lines.fraud.notation import day, rupees
from claimcourt.lines.options import Cover, Options
from claimcourt.world.sampling import draws

_FIRST_LOSS, _LOSS_DAYS = date(2025, 1, 1).toordinal(), 600
_JURISDICTIONS = tuple(STATES)


class Facts:
    """Knows the two findings of the intake, and nothing else of the truth. Days are ordinals."""

    def __init__(
        self, key: bytes, options: Options, covers: tuple[Cover, ...], late: bool, large: bool
    ) -> None:
        d = draws(key, b"facts")
        self.key, self.late, self.large, self.wording = key, late, large, d[0]
        ids = blake2b(key, digest_size=30, person=b"ids").digest().hex(" ", 6).upper().split()
        self.claim_id, *linked = ["CLM-" + digits for digits in ids]
        self.linked_claims = tuple(linked)

        coverage_type = options.coverage_type or covers[d[1] % len(covers)]
        cover = self.cover = cover_sheet(coverage_type, options.split == "test")
        losses = cover.large if large else cover.usual
        self.loss, low, high = losses[d[2] % len(losses)]
        self.amount = (low + (high - low) * d[3] // 65_536) // cover.rounding * cover.rounding
        account = self.loss.accounts[d[4] % len(self.loss.accounts)]

        self.lost = _FIRST_LOSS + d[5] % _LOSS_DAYS
        self.reported = self.lost + (cover.notice + 5 + d[6] % 35 if late else d[6] % (cover.notice - 1))
        self.filed = max(self.reported, self.lost + self.loss.days) + 12 + d[7] % 14
        self.age = 42 + d[8] % 22
        self.born = self.lost - self.age * 1461 // 4 - 5 - d[9] % 355

        jurisdiction = options.jurisdiction or _JURISDICTIONS[d[10] % len(_JURISDICTIONS)]
        state = self._state = STATES[jurisdiction]
        self._city, self._firm, self._kind = d[11] % len(state.cities), d[12] % len(FIRMS), d[13]
        self._given, self._surname = d[14] % len(state.given), d[15] % len(state.surnames)
        city, plate = state.cities[self._city]
        surname = state.surnames[self._surname]
        self.insured_name = state.given[self._given], surname
        self.claimant_name = (
            (state.given[self._given - 1], surname) if coverage_type == "life" else self.insured_name
        )
        claimant, insured = " ".join(self.claimant_name), " ".join(self.insured_name)
        policy = f"{cover.prefix}/{state.gst_code}/{1_000_000 + d[16] * 137}"
        self.claimant = Claimant(
            name=claimant, insured=insured, city=city, jurisdiction=jurisdiction, policy_number=policy
        )

        self.author = " ".join(self.stranger(d[18]))  # the doctor or surveyor behind DOC-002
        provider, provider_id = self.provider(0)
        self.incident = Incident(
            coverage_type=coverage_type,
            description=account,
            claimed_for=self.loss.work,
            provider=provider,
            date=date.fromordinal(self.lost).isoformat(),
            reported=date.fromordinal(self.reported).isoformat(),
            amount_inr=self.amount,
        )
        self.slots: dict[str, object] = {
            "claim_id": self.claim_id,
            "linked": ", ".join(linked),
            "claimant": claimant,
            "insured": insured,
            "born": day(self.born),
            "age": self.age,
            "city": city,
            "state": jurisdiction,
            "policy": policy,
            "plate": f"{plate} ZX {1000 + d[17] % 9000}",
            "loss": day(self.lost),
            "reported": day(self.reported),
            "filed": day(self.filed),
            "account": account,
            "work": self.loss.work,
            "event": self.loss.event,
            "amount": rupees(self.amount),
            "stem": FIRMS[self._firm],
            "provider": provider,
            "provider_id": provider_id,
        }

    def provider(self, remove: int) -> tuple[str, str]:
        """The name and number of the claim's provider, or at a remove from 1 to 3, of a namesake."""
        kinds = self.cover.providers
        kind = (self._kind + remove) % len(kinds)
        number = registration(self.cover.registry, self.claimant.jurisdiction, self._city, self._firm, kind)
        return f"{FIRMS[self._firm]} {kinds[kind]}", number

    def stranger(self, draw: int) -> tuple[str, str]:
        """Someone whose given name and surname are both plainly not the claimant's or the insured's."""
        given, surnames = self._state.given, self._state.surnames
        return (
            given[(self._given + 1 + draw % (len(given) - 2)) % len(given)],
            surnames[(self._surname + 1 + (draw >> 4) % (STEMS - 1) + (draw >> 12) * STEMS) % len(surnames)],
        )
