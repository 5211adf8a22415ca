"""The three fixed tasks, read from their data file."""

from functools import cache, cached_property
from pathlib import Path

import tomli
from pydantic import BaseModel, ConfigDict

from claimcourt.lines.freight.case import FreightCase, ruling
from claimcourt.lines.freight.file import Contents
from claimcourt.lines.freight.grade import Assessment, ClaimDecision
from claimcourt.lines.freight.stakes import PAR

TASKS_FILE = Path(__file__).with_name("tasks.toml")


class FixedFile(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    claim_id: str
    cargo: str
    cause: str
    notice: str
    net_claim: float
    working: str
    """How the right payout is reached, for a person who has given their verdict. No agent is shown it."""
    available_documents: dict[str, str]
    critical_documents: tuple[str, ...]
    question_hints: dict[str, str]
    ground_truth: ClaimDecision

    @cached_property
    def contents(self) -> Contents:
        documents, topics = list(self.available_documents), list(self.question_hints)
        return Contents(documents + topics, documents, self.critical_documents, topics, {})

    def intake(self) -> str:
        return f"{self.notice}\n\n{self.contents.listing}"

    def text(self, item: str, present: bool) -> str:
        return self.available_documents.get(item) or self.question_hints[item]

    def case(self) -> FreightCase:
        truth = self.ground_truth
        return FreightCase(
            claim_id=self.claim_id,
            payable=truth.approved,
            ground_truth=ruling(truth.approved),
            file=self,
            contents=self.contents,
            right=Assessment(truth.approved, truth.shares, truth.payout_usd * PAR / self.net_claim),
            cause=self.cause,
            cargo=self.cargo,
        )


@cache
def fixed_files() -> dict[str, FixedFile]:
    tasks = tomli.loads(TASKS_FILE.read_text(encoding="utf-8"))
    return {task_id: FixedFile.model_validate(task) for task_id, task in tasks.items()}
