"""The named tasks, fraud types and difficulties: slices of the book, by truth and by the reference."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import get_args

import numpy as np

from claimcourt.lines.decisions import Approve, Deny, Escalate
from claimcourt.lines.fraud.brief import SENTENCES
from claimcourt.lines.fraud.options import Cover, Difficulty, FraudType
from claimcourt.lines.types import Task
from claimcourt.world.confidence import as_label
from claimcourt.world.plan import Ending, Plan
from claimcourt.world.sampling import Part, Sampler
from claimcourt.world.world import Findings

RING = "coordinated_ring"
NOT_COVERED = "not_covered"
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
    """At their worst level."""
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
        absent=(*_PAPERS, "identity_mismatch", "unregistered_provider", "cover_gap"),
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
        absent=(*_INTAKE, *_PAPERS, "cover_gap"),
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
        self.names = tuple(world.positions)
        self.grades = {
            name: (*range(len(levels) - 1), len(SENTENCES[name]) - 1)
            for name, levels in zip(self.names, world.levels, strict=True)
        }
        """How each level of each finding is written. Where a book has no slips, what is present is gross."""
        self._clean = dict.fromkeys(SENTENCES, 0)
        findings = world.book.findings
        self.shows = {
            item: [name for name in findings if item in findings[name].items] for item in world.item_bits
        }
        self.opens = {
            name: [(item, world.item_bits[item]) for item in check.opens]
            for name, check in world.book.checks.items()
        }
        self._samplers: dict[tuple[str, str | None, str | None], Sampler] = {}  # at most 6 x 8 x 4

    def graded(self, findings: Findings) -> dict[str, int]:
        """0 clean, 1 a slip or present, 2 gross. A finding that the book lacks is clean."""
        grades = self._clean.copy()
        for position, level in compress(enumerate(findings), findings):
            name = self.names[position]
            grades[name] = self.grades[name][level]
        return grades

    def sampler(self, task_id: str, fraud_type: FraudType | None, difficulty: Difficulty | None) -> Sampler:
        key = task_id, fraud_type, difficulty
        if key not in self._samplers:
            whole = key == ("docket", None, None)
            parts = None if whole else self._parts(SLICES[task_id], fraud_type, difficulty)
            self._samplers[key] = Sampler(self.plan.world, parts)
        return self._samplers[key]

    @cached_property
    def weights(self) -> dict[str, list[float]]:
        """How far each finding, taken alone, moves the log odds of fraud at each grade."""
        world = self.plan.world
        payable, weights = np.array(world.payable), {}
        for name, position in world.positions.items():
            joint = world.likelihoods([position]) * world.priors
            fraud, honest = joint @ ~payable, joint @ payable
            by_level = np.log(fraud / fraud.sum() / (honest / honest.sum())).round(6).tolist()
            weights[name] = by_level + by_level[-1:] * (len(SENTENCES[name]) - len(by_level))
        return weights

    def difficulty(self, findings: Findings, cause: int) -> str:
        return self._difficulty(self.plan.ending(findings), cause)

    def _difficulty(self, ending: Ending, cause: int) -> str:
        label = as_label(ending.confidence)
        if label == "LOW":
            return "hard"
        if self.plan.world.stakes.names[ending.decision] != self.truths[cause]:
            return MISLEADING
        return "easy" if label == "HIGH" else "medium"

    def _parts(
        self, wanted: Slice, fraud_type: FraudType | None, difficulty: Difficulty | None
    ) -> Iterator[Part]:
        world = self.plan.world
        positions, stakes = world.positions, world.stakes
        fixed = {positions[name]: 0 for name in wanted.absent if name in positions}
        fixed |= {positions[name]: len(world.levels[positions[name]]) - 1 for name in wanted.present}
        causes = [
            position
            for position, (cause, kind) in enumerate(zip(world.causes, self.fraud_types, strict=True))
            if wanted.cause in (None, cause) and fraud_type in (None, kind)
        ]
        difficulties = {wanted.difficulty, difficulty} - {None}
        for ending in self.plan.endings():
            evidence = world.evidence(ending.opened, ending.findings)
            found = world.found(ending.opened, ending.findings)
            # The reference raises every flag that it has seen, unless it approves, and must have time to.
            flags = 0 if stakes.approves[ending.decision] else len(found)
            if (
                len(ending.route) + flags < wanted.task.max_steps
                and all(evidence.get(position, level) == level for position, level in fixed.items())
                and (not wanted.signals or found.keys() & wanted.signals)
                and wanted.decision in (None, stakes.names[ending.decision])
            ):
                yield Part(
                    evidence | fixed, [c for c in causes if difficulties <= {self._difficulty(ending, c)}]
                )
