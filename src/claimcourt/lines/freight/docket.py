"""Dealing the generated claims of a freight book."""

from claimcourt.lines.freight import tools
from claimcourt.lines.freight.brief import BriefFile
from claimcourt.lines.freight.case import FreightCase, ruling
from claimcourt.lines.freight.file import Contents
from claimcourt.lines.freight.stakes import read_verdicts
from claimcourt.lines.options import Options
from claimcourt.world.plan import Plan
from claimcourt.world.sampling import Deck, draws


class Docket:
    """All that the claims of one split share."""

    def __init__(self, plan: Plan) -> None:
        world, book = plan.world, plan.world.book
        self._plan, self._deck = plan, Deck(world)
        self._verdicts = tuple(read_verdicts(book).values())
        self._contents = Contents(book.items, list(tools.DOCUMENTS), tools.CRITICAL, list(tools.TOPICS))
        self._shown: dict[str | None, dict[str, int]] = {}
        for name, finding in book.findings.items():
            self._shown.setdefault(next(iter(finding.items), None), {})[name] = world.finding_bits[name]

    def deal(self, options: Options, seed: int) -> FreightCase:
        key = options.key(seed)
        findings, cause = self._deck.deal(key)
        right, dice = self._verdicts[cause], draws(key, b"claim")
        return FreightCase(
            claim_id=f"CLM-{dice[0]:04X}{dice[1]:04X}{dice[2]:04X}",
            payable=right.approved,
            ground_truth=ruling(right.approved),
            plan=self._plan,
            findings=findings,
            file=BriefFile(findings, self._shown),
            contents=self._contents,
            right=right,
            by_cause=self._verdicts,
            about={"cause": self._plan.world.causes[cause]},
        )
