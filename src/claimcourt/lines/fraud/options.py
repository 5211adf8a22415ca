"""The options of `reset` that pick a kind of fraud claim."""

from typing import Literal

from pydantic import BaseModel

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


class FraudFilters(BaseModel):
    fraud_type: FraudType | None = None
    coverage_type: Cover | None = None
    jurisdiction: Jurisdiction | None = None
    difficulty: Difficulty | None = None

    @property
    def filters(self) -> tuple[str, ...]:
        return tuple([name for name in FILTERS if getattr(self, name)])

    @property
    def narrows(self) -> bool:
        return self.fraud_type is not None or self.difficulty is not None

    def spelled(self) -> str:
        """For `Options.key`."""
        return f"{self.fraud_type}|{self.coverage_type}|{self.jurisdiction}|{self.difficulty}"


FILTERS, UNFILTERED = tuple(FraudFilters.model_fields), FraudFilters()
