"""What an agent is shown after each step."""

from typing import Literal

from pydantic import BaseModel
from typing_extensions import TypedDict

from claimcourt.world.confidence import Label


class Metadata(TypedDict, total=False):
    """Empty until the episode ends."""

    seed: int
    score: float
    scores: dict[str, float]
    ground_truth: str
    payable: bool
    posterior: float | None
    cause_posterior: dict[str, float] | None
    agent_confidence: Label | float | None
    calibration_score: float | None
    gaming_penalty: float
    components: dict[str, float]


class Observation(BaseModel):
    """The fields of every line. `message` alone carries all that a step revealed."""

    claim_id: str
    task_id: str
    status: Literal["open", "decided", "undecided"]
    message: str
    available_actions: tuple[str, ...]
    step_number: int
    max_steps: int
    reward: float
    done: bool
    reward_breakdown: dict[str, float]
    metadata: Metadata

    @property
    def steps_left(self) -> int:
        return 0 if self.done else self.max_steps - self.step_number
