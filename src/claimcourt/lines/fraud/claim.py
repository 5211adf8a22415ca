"""A generated claim: its people, its papers and its truth."""

from dataclasses import dataclass

from pydantic import BaseModel, ConfigDict

from claimcourt.lines.fraud.brief import SENTENCES
from claimcourt.lines.options import Cover, Options
from claimcourt.world.sampling import draws
from claimcourt.world.world import World


class Document(BaseModel):
    model_config = ConfigDict(frozen=True)

    doc_id: str
    doc_type: str
    content: str | None


@dataclass(slots=True)
class Claim:
    key: bytes
    options: Options
    world: World
    findings: int
    claim_id: str
    coverage_type: Cover
    linked_claims: tuple[str, ...]

    @classmethod
    def draw(
        cls, key: bytes, options: Options, world: World, findings: int, covers: tuple[Cover, ...]
    ) -> "Claim":
        d = draws(key, b"claim")
        ids = [f"CLM-{d[i]:04X}{d[i + 1]:04X}{d[i + 2]:04X}" for i in (0, 3, 6, 9)]
        return cls(key, options, world, findings, ids[0], covers[d[12] % len(covers)], tuple(ids[1:]))

    def text(self, item: str | None) -> str:
        """What an item shows once it is open; None is the intake."""
        return " ".join(
            SENTENCES[name][bool(self.findings & self.world.finding_bits[name])]
            for name, finding in self.world.book.findings.items()
            if finding.items == ((item,) if item else ())
        )
