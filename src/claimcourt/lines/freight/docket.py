"""Dealing the generated claims of a freight book."""

from claimcourt.lines.freight import tools
from claimcourt.lines.freight.brief import BriefFile
from claimcourt.lines.freight.cargo import cargo_of
from claimcourt.lines.freight.case import FreightCase, ruling
from claimcourt.lines.freight.file import Contents, File
from claimcourt.lines.freight.papers import Papers, terms
from claimcourt.lines.freight.shipment import Shipment
from claimcourt.lines.freight.stakes import PAR, read_assessments
from claimcourt.lines.options import Options
from claimcourt.world.plan import Plan
from claimcourt.world.sampling import Sampler, draws
from claimcourt.world.world import Findings


class Docket:
    """All that the claims of one world share."""

    def __init__(self, plan: Plan) -> None:
        world, book = plan.world, plan.world.book
        assessments = read_assessments(book)
        self._plan, self._sampler, self._assessments = plan, Sampler(world), tuple(assessments.values())
        shows = {
            item: world.positions[name] for name, finding in book.findings.items() for item in finding.items
        }
        self._contents = Contents(
            book.items, list(tools.DOCUMENTS), tools.CRITICAL, list(tools.TOPICS), shows
        )
        self._terms = terms(assessments, self._contents.listing)
        self._inflated_factor = assessments["inflated_value"].payout / PAR

    def deal(self, options: Options, seed: int, findings: Findings) -> FreightCase:
        key, world = options.key(seed), self._plan.world
        dealt, cause = self._sampler.deal(key)
        findings = findings or dealt
        drawn = draws(key, b"claim")
        claim_id = f"CLM-{drawn[0]:04X}{drawn[1]:04X}{drawn[2]:04X}"
        short = bool(findings[world.positions["units_missing"]])
        late = bool(findings[world.positions["late_notice"]])
        file: File
        if options.detail == "brief":
            file = BriefFile(short, late)
        else:
            shipment = Shipment(claim_id, drawn, short, late, self._inflated_factor)
            file = Papers(key, shipment, options.split == "test", self._terms)
        right = self._assessments[cause]
        return FreightCase(
            claim_id=claim_id,
            payable=right.approved,
            ground_truth=ruling(right.approved),
            plan=self._plan,
            findings=findings,
            file=file,
            contents=self._contents,
            right=right,
            by_cause=self._assessments,
            cause=world.causes[cause],
            cargo=cargo_of(drawn).kind,
        )
