"""The options of `reset`, the same over every transport."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from claimcourt.lines.actions import Name

Split = Literal["train", "test", "shift"]
Detail = Literal["full", "brief"]
Scheme = Literal["proper", "expected", "log", "rlcr", "matrix", "accuracy", "training", "evaluation", "grade"]
Difficulty = Literal["easy", "medium", "hard"]
FraudType = Literal[
    "staged_accident",
    "medical_inflation",
    "identity_fraud",
    "coordinated_ring",
    "phantom_provider",
    "not_covered",
    "none",
]
Cover = Literal["auto", "health", "property", "life"]
Jurisdiction = Literal["MH", "DL", "KA"]

SLICERS = ("fraud_type", "coverage_type", "jurisdiction", "difficulty")


class Options(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    task_id: Name = "docket"
    seed: Annotated[int, Field(ge=0, lt=2**64)] | None = None
    split: Split = "train"
    salt: Name = ""
    detail: Detail = "full"
    manual: bool = False
    reward: Scheme | None = None
    run_id: Name | None = None
    fraud_type: FraudType | None = None
    coverage_type: Cover | None = None
    jurisdiction: Jurisdiction | None = None
    difficulty: Difficulty | None = None

    def key(self, seed: int) -> bytes:
        """All that decides which claim is dealt. How it is worded and scored does not."""
        return (
            f"{self.task_id}|{self.split}|{seed}|{self.fraud_type}|{self.coverage_type}|"
            f"{self.jurisdiction}|{self.difficulty}|{self.salt}"
        ).encode(errors="replace")

    @property
    def narrows(self) -> bool:
        """Whether these options tell something about the truth."""
        return self.fraud_type is not None or self.difficulty is not None
