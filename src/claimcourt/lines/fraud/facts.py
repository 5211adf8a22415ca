"""The facts of a claim that are on the intake."""

from types import SimpleNamespace

from claimcourt.lines.fraud.claim import Claimant, Document, Incident
from claimcourt.lines.fraud.tools import DOCUMENTS
from claimcourt.world.sampling import draws


class Facts:
    def __init__(self, key, options, covers, late, large):
        d = draws(key, b"claim")
        self.late, self.large = late, large
        ids = [f"CLM-{d[i]:04X}{d[i + 1]:04X}{d[i + 2]:04X}" for i in (0, 3, 6, 9, 12)]
        self.claim_id, self.linked_claims = ids[0], tuple(ids[1:])
        self.cover = SimpleNamespace(
            unopened=[Document(doc_id=i, doc_type=t, content=None) for i, t in DOCUMENTS.items()]
        )
        self.claimant = Claimant(
            name="Asha Nimbolkar",
            insured="Asha Nimbolkar",
            city="Pune",
            jurisdiction=options.jurisdiction or "MH",
            policy_number="H/4410392",
        )
        self.incident = Incident(
            coverage_type=options.coverage_type or covers[d[15] % len(covers)],
            description="A loss.",
            claimed_for="repairs",
            provider="A provider",
            date="2026-03-01",
            reported="2026-03-02",
            amount_inr=80000,
        )
