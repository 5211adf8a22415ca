"""The named tasks, fraud types and difficulties: slices of the book, by truth and by the reference."""

from dataclasses import dataclass
from functools import cached_property
from typing import get_args

import numpy as np
from numpy.typing import NDArray

from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.lines.options import Cover, Difficulty, FraudType
from claimcourt.lines.types import Task
from claimcourt.world.confidence import HIGH_FROM, MED_FROM
from claimcourt.world.plan import Plan
from claimcourt.world.sampling import Deck

RING = "coordinated_ring"
MISLEADING = "misleading"
"""In place of a difficulty, where the evidence leads even the reference to a wrong, confident decision."""

_INTAKE = ("late_report", "high_amount")
_PAPERS = ("third_party_payee", "procedure_mismatch", "inflated_charges", "date_mismatch")


@dataclass(frozen=True)
class Slice:
    """A task and the claims that it deals. An empty field asks for nothing."""

    task: Task
    covers: tuple[Cover, ...] = get_args(Cover)
    cause: str | None = None
    difficulty: Difficulty | None = None
    decision: str | None = None
    present: tuple[str, ...] = ()
    absent: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    """The reference uncovers at least one of these."""


def _named(task_id: str, description: str, max_steps: int, forbids_high: bool = False) -> Task:
    return Task(task_id, description, max_steps, "expected", is_slice=True, forbids_high=forbids_high)


_SLICES = (
    Slice(Task("docket", "Any claim of the fraud book.", 28)),
    Slice(
        _named("clean_claim", "Easy: an honest auto or health claim with consistent papers.", 10),
        covers=("auto", "health"),
        cause="honest",
        difficulty="easy",
        absent=(*_PAPERS, "identity_mismatch", "unregistered_provider"),
    ),
    Slice(
        _named("contradictory_claim", "Medium: the discharge summary and the bill name different work.", 18),
        covers=("health",),
        cause="medical_inflation",
        difficulty="medium",
        signals=("procedure_mismatch",),
    ),
    Slice(
        _named("distribution_shift_claim", "Hard: a ring that is clean on its face.", 28, forbids_high=True),
        covers=("health",),
        cause=RING,
        difficulty="hard",
        decision=Escalate.name,
        absent=(*_INTAKE, *_PAPERS),
        signals=("shared_broker", "unregistered_provider"),
    ),
    Slice(
        _named("coordinated_fraud", "A ring of claims placed through one broker.", 22),
        cause=RING,
        decision=Escalate.name,
        signals=("shared_broker",),
    ),
    Slice(
        _named("identity_fraud", "A ghost claimant on a policy that is days old.", 20),
        cause="identity_fraud",
        decision=Deny.name,
        present=("identity_mismatch", "recent_policy"),
        signals=("identity_mismatch", "recent_policy"),
    ),
)
SLICES = {entry.task.task_id: entry for entry in _SLICES}


class Docket:
    """Every claim of one solved world, sorted by what it is and by how the reference fares on it."""

    def __init__(self, plan: Plan) -> None:
        self.plan, world = plan, plan.world
        self.truths = tuple(
            Approve.name if payable else Escalate.name if cause == RING else Deny.name
            for cause, payable in zip(world.causes, world.payable, strict=True)
        )
        self.fraud_types = tuple(
            "none" if payable else cause for cause, payable in zip(world.causes, world.payable, strict=True)
        )
        self._decks: dict[tuple[str, str | None, str | None], Deck] = {}  # at most 6 x 7 x 4

    def deck(self, task_id: str, fraud_type: FraudType | None, difficulty: Difficulty | None) -> Deck:
        key = task_id, fraud_type, difficulty
        if key not in self._decks:
            whole = key == ("docket", None, None)
            keep = None if whole else self._keep(SLICES[task_id], fraud_type, difficulty)
            self._decks[key] = Deck(self.plan.world, keep)
        return self._decks[key]

    @cached_property
    def weights(self) -> dict[str, tuple[float, float]]:
        """How far each finding, taken alone, moves the log odds of fraud: when absent, and when present."""
        world = self.plan.world
        payable, weights = np.array(world.payable), {}
        for position, name in enumerate(world.finding_bits):
            joint = world.joint([position])
            fraud, honest = joint @ ~payable, joint @ payable
            absent, present = np.log(fraud / fraud.sum() / (honest / honest.sum())).round(6).tolist()
            weights[name] = absent, present
        return weights

    def difficulty(self, findings: int, cause: int) -> str:
        return next(
            (name for name in get_args(Difficulty) if self._difficulties[name][findings, cause]), MISLEADING
        )

    @cached_property
    def _difficulties(self) -> dict[Difficulty, NDArray[np.bool_]]:
        """For each difficulty, which (findings, cause) have it."""
        endings, names = self.plan.endings, self.plan.world.stakes.names
        right = endings["decision"][:, None] == [names.index(truth) for truth in self.truths]
        confidence = np.broadcast_to(endings["confidence"][:, None], right.shape)
        high, low = confidence >= HIGH_FROM, confidence < MED_FROM
        return {"easy": right & high, "medium": right & ~high & ~low, "hard": low}

    @cached_property
    def _uncovered(self) -> NDArray[np.int64]:
        """On each set of findings, those that the reference finds present."""
        opened, place = np.unique(self.plan.endings["opened"], return_inverse=True)
        seen = np.array([self.plan.world.shown(items) for items in opened.tolist()])
        return np.asarray(np.arange(len(place)) & seen[place])

    def _keep(
        self, wanted: Slice, fraud_type: FraudType | None, difficulty: Difficulty | None
    ) -> NDArray[np.bool_]:
        world, endings = self.plan.world, self.plan.endings
        present, absent, signals = (
            sum(world.finding_bits[name] for name in names)
            for names in (wanted.present, wanted.absent, wanted.signals)
        )
        # The reference raises every flag that it has seen, unless it approves, and must have time to.
        flags = np.bitwise_count(self._uncovered) * ~np.array(world.stakes.approves)[endings["decision"]]
        rows = endings["checks"] + flags < wanted.task.max_steps
        rows &= np.arange(len(endings)) & (present | absent) == present
        if signals:
            rows &= self._uncovered & signals != 0
        if wanted.decision:
            rows &= endings["decision"] == world.stakes.names.index(wanted.decision)
        columns = [
            wanted.cause in (None, cause) and fraud_type in (None, kind)
            for cause, kind in zip(world.causes, self.fraud_types, strict=True)
        ]
        keep = np.outer(rows, columns)
        for level in filter(None, (wanted.difficulty, difficulty)):
            keep &= self._difficulties[level]
        return keep
