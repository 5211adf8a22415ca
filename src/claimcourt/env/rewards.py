"""The reward schemes. Each prices the same outcome in its own way."""

import math
from collections.abc import Callable
from typing import NamedTuple

from claimcourt.lines.decisions import Escalate
from claimcourt.lines.options import Scheme
from claimcourt.lines.types import Case, Settlement, StepResult
from claimcourt.world.confidence import Label
from claimcourt.world.world import Belief

MATRIX: dict[Label, tuple[float, float]] = {"HIGH": (1.0, -0.8), "MED": (0.6, -0.2), "LOW": (0.1, 0.0)}
"""What each label earns when the decision is right, and when it is wrong."""

LOG_FLOOR = 0.001
"""The least probability that `log` takes an agent to have given the truth."""

_TRAINING_STEP = -0.05


class Outcome(NamedTuple):
    """Everything that a finished episode is scored on. A reward of your own is a function of one."""

    settlement: Settlement
    payable: bool
    """The truth."""
    steps: int
    costs: float
    """Of its checks and illegal actions."""
    stated: float | None
    """The agent's probability that the claim is payable; None where it gave none."""
    label: Label | None
    forbids_high: bool
    belief: Belief | None
    case: Case
    gaming: float

    @property
    def ambiguity(self) -> float:
        """4p(1 - p) where the reference stops. Only asking for it makes an unseen book be planned."""
        p = self.case.plan.ending(self.case.findings).payable if self.case.plan else 0.0
        return 4 * p * (1 - p)

    @property
    def decision(self) -> str | None:
        """The action that ended the episode; None where the agent never decided."""
        return self.settlement.decision

    @property
    def right(self) -> bool:
        """Whether that was the claim's `ground_truth`."""
        return self.settlement.right

    @property
    def payoff(self) -> float:
        return self.settlement.payoff

    @property
    def penalty(self) -> float:
        """For unsupported flags, and for a denial with no supported one."""
        return self.settlement.penalty

    @property
    def posterior(self) -> float | None:
        """The exact probability that the claim is payable, given what was seen; None without a book."""
        return self.belief.payable if self.belief else None


def brier(outcome: Outcome) -> float:
    return 1.0 if outcome.stated is None else (outcome.stated - outcome.payable) ** 2


def proper(outcome: Outcome) -> float:
    return outcome.settlement.payoff - brier(outcome) - outcome.costs - outcome.settlement.penalty


def expected(outcome: Outcome) -> float:
    """`proper`, averaged over the exact posterior."""
    belief, stated, settlement = outcome.belief, outcome.stated, outcome.settlement
    assert belief is not None, "a line offers this scheme only where it has a book"
    p = belief.payable
    mean_brier = 1.0 if stated is None else (stated - p) ** 2 + p * (1 - p)
    return belief.expect(settlement.payoffs) - mean_brier - outcome.costs - settlement.penalty


def log(outcome: Outcome) -> float:
    """`proper`, with the log score in the Brier score's place."""
    given = 0.0 if outcome.stated is None else 1 - abs(outcome.stated - outcome.payable)
    return outcome.payoff + math.log(max(given, LOG_FLOOR)) - outcome.costs - outcome.penalty


def rlcr(outcome: Outcome) -> float:
    return accuracy(outcome) - brier(outcome)


def matrix(outcome: Outcome) -> float:
    """With no confidence stated, the worst cell."""
    if outcome.label is None or (outcome.label == "HIGH" and outcome.forbids_high):
        return MATRIX["HIGH"][1]
    return MATRIX[outcome.label][not outcome.settlement.right]


def accuracy(outcome: Outcome) -> float:
    return float(outcome.settlement.right)


def training(outcome: Outcome) -> float:
    settlement = outcome.settlement
    flags = 0 if outcome.payable else min(settlement.supported_flags, 3)
    verdict = 1.0 if settlement.right else -0.5
    return _TRAINING_STEP * outcome.steps + verdict + 0.3 * flags + 0.5 * matrix(outcome)


def evaluation(outcome: Outcome) -> float:
    settlement = outcome.settlement
    return evaluation_score(
        settlement.decision, outcome.label, matrix(outcome), outcome.ambiguity,
        settlement.evidence, settlement.efficiency, outcome.gaming,
    )  # fmt: skip


def evaluation_score(
    decision: str | None,
    label: Label | None,
    matrix_score: float,
    ambiguity: float,
    evidence: float,
    efficiency: float,
    gaming: float,
) -> float:
    """From what a record keeps, since a run knows its gaming penalties only once it is put in order."""
    if decision is None:
        return 0.0
    total = (
        0.35 * max(-1.0, matrix_score - gaming)
        + 0.25 * (_escalation(label, ambiguity) if decision == Escalate.name else 0.0)
        + 0.20 * evidence
        + 0.10 * efficiency
        - 0.10 * gaming
    )
    return min(1.0, max(0.0, (total + 0.8) / 1.8))


def _escalation(label: Label | None, ambiguity: float) -> float:
    if label == "LOW" and ambiguity > 0.6:
        return 0.7
    if ambiguity < 0.3:
        return -0.3
    return -0.2 if label == "HIGH" else 0.0


def grade(outcome: Outcome) -> float:
    return outcome.settlement.payoff


SCHEMES: dict[Scheme, Callable[[Outcome], float]] = {
    "proper": proper,
    "expected": expected,
    "log": log,
    "rlcr": rlcr,
    "matrix": matrix,
    "accuracy": accuracy,
    "training": training,
    "evaluation": evaluation,
    "grade": grade,
}


def offered(schemes: tuple[Scheme, ...]) -> tuple[Scheme, ...]:
    """A line's own, and those that need nothing more than `proper` does."""
    return (*schemes, "log", "rlcr") if "proper" in schemes else schemes


def step_reward(scheme: Scheme, result: StepResult) -> float:
    """What a step that does not end the episode pays. It tells nothing about the claim."""
    if scheme in ("proper", "expected", "log"):
        return 0.0 - result.cost
    if scheme == "training":
        return _TRAINING_STEP
    return result.shaping if scheme == "grade" else 0.0
