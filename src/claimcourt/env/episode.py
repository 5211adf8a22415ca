"""One episode: count the steps, let the line play each, and score the end."""

from collections.abc import Mapping
from copy import copy
from typing import Any, TypeVar

from pydantic import ValidationError

from claimcourt.env import rewards
from claimcourt.env.gaming import History
from claimcourt.errors import ClaimcourtError, EpisodeOver, MalformedAction, explain, unknown
from claimcourt.lines.actions import Action, ParsedAction, bare
from claimcourt.lines.observation import Metadata, Observation
from claimcourt.lines.options import Options
from claimcourt.lines.types import Line, Settlement, StepResult
from claimcourt.world.confidence import as_label, oriented

T = TypeVar("T")

_OVER = "The episode is over; reset to start another."


class Episode:
    """Holds the truth. Only `observation` is for the agent's eyes.

    With no `history` it bears no gaming penalty, so its score does not depend on the order of play.
    """

    def __init__(self, line: Line, options: Options, seed: int, history: History | None = None) -> None:
        self.line, self.options, self.seed = line, options, seed
        self.task = line.tasks[options.task_id]
        for name in options.filters:
            if name not in line.filters:
                raise ClaimcourtError(f"The option {name} does not apply to {options.task_id}.")
        self.scheme = options.reward or ("expected" if options.narrows else self.task.reward)
        self._schemes = rewards.offered(line.schemes(self.task))
        if self.scheme not in self._schemes:
            raise ClaimcourtError(unknown(f"reward for {options.task_id}", self.scheme, self._schemes))
        self.case = line.deal(options, seed)
        self.costs = 0.0
        self.trail: list[tuple[StepResult, int, int]] = []
        """Each step that did not decide, with the items open and the number of flags raised after it."""
        self.outcome: rewards.Outcome | None = None
        self._history = history or History()
        self._paid = 0.0
        self.intake = self.case.intake()
        if options.manual and self.case.plan and (manual := line.manual(options.split)):
            self.intake = f"{manual}\n\n{self.intake}"
        self._show(self.intake, "open", 0.0, {}, {})

    @property
    def illegal(self) -> int:
        return sum([result.illegal for result, _, _ in self.trail])

    def step(self, action: Action | Mapping[str, Any]) -> Observation:
        if self.outcome:
            raise EpisodeOver(_OVER)
        return self.play(self.read(action))

    def play(self, parsed: ParsedAction) -> Observation:
        """Take a step with an action that has been `read`."""
        if self.outcome:
            raise EpisodeOver(_OVER)
        action, call, case = parsed.action, parsed.call, self.case
        case.steps += 1
        if call.decides:
            settlement = case.settle(call, action.reasoning or "")
            return self._finish(settlement, action, settlement.message)
        result = case.play(call, action.reasoning or "")
        self.costs += result.cost
        self.trail.append((result, case.opened, len(case.flags)))
        if case.steps >= self.task.max_steps:
            settlement = case.settle(None, "")
            return self._finish(settlement, None, f"{result.message}\n{settlement.message}")
        reward = rewards.step_reward(self.scheme, result)
        self._paid += reward
        return self._show(result.message, "open", reward, {}, {})

    def abandon(self) -> Observation:
        """End the episode undecided, as when its steps run out."""
        if self.outcome:
            raise EpisodeOver(_OVER)
        settlement = self.case.settle(None, "")
        return self._finish(settlement, None, settlement.message)

    def fork(self) -> "Episode":
        """The same claim at the same point, to be played on apart. Its ending joins no gaming history."""
        fork = _branch(self)
        fork.case, fork._history = _branch(self.case), copy(self._history)
        return fork

    def read(self, action: Action | Mapping[str, Any]) -> ParsedAction:
        """Validate an action without playing it."""
        subject = "Malformed action"
        try:
            # The validators themselves: `model_validate` adds a thirtieth to a step.
            read: Action = Action.__pydantic_validator__.validate_python(action)
            tool = self.line.tools.get(read.action_type)
            if tool is None:
                raise MalformedAction(unknown("action_type", read.action_type, self.line.actions))
            subject = read.action_type
            arguments = read.arguments()
            if arguments or (call := bare(tool)) is None:
                call = tool.__pydantic_validator__.validate_python(arguments)
        except ValidationError as error:
            raise MalformedAction(explain(error, subject)) from None
        if call.decides and self.task.needs_confidence and read.stated(True) is None:
            raise MalformedAction(
                f"{subject} needs a confidence: give probability_payable as a number from 0 to 1, "
                "or confidence as such a number, HIGH, MED or LOW."
            )
        return ParsedAction(read, call)

    def _finish(self, settlement: Settlement, action: Action | None, message: str) -> Observation:
        case, plan = self.case, self.case.plan
        confidence = label = belief = causes = None
        stated = action.stated(settlement.approves) if action else None
        if action and stated is not None:
            number = round(oriented(stated, settlement.approves), 12)
            confidence, label = number if action.confidence is None else action.confidence, as_label(number)
        if plan:
            belief = plan.world.belief(case.opened, case.findings)
            causes = dict(zip(plan.world.causes, belief.causes, strict=True))
        gaming = self._history.add(label)
        outcome = self.outcome = rewards.Outcome(
            settlement, case.payable, case.steps, self.costs, stated, label, self.task.forbids_high,
            belief, case, gaming,
        )  # fmt: skip
        scores: dict[str, float] = {scheme: rewards.SCHEMES[scheme](outcome) for scheme in self._schemes}
        score = scores[self.scheme]
        metadata: Metadata = {
            "seed": self.seed,
            "score": score,
            "scores": scores,
            "ground_truth": case.ground_truth,
            "payable": case.payable,
            "posterior": belief.payable if belief else None,
            "cause_posterior": causes,
            "agent_confidence": confidence,
            "calibration_score": None,
            "gaming_penalty": gaming,
            "components": {"decision_accuracy": rewards.accuracy(outcome), **settlement.components},
        }
        brier = rewards.brier(outcome)
        if self.task.needs_confidence or confidence is not None:
            metadata["calibration_score"] = rewards.matrix(outcome)
            metadata["components"]["calibration"] = 1 - brier
        breakdown = dict(settlement.breakdown)
        if "proper" in scores:
            breakdown["payoff"] = settlement.payoff
            breakdown["brier"] = 0.0 - brier
            breakdown["costs"] = 0.0 - self.costs
            breakdown["penalties"] = 0.0 - settlement.penalty
        # Shaping is not part of the grade. Under every other scheme the steps add up to the score.
        reward = score if self.scheme == "grade" else score - self._paid
        status = "undecided" if settlement.decision is None else "decided"
        return self._show(message, status, reward, breakdown, metadata)

    def _show(
        self, message: str, status: str, reward: float, breakdown: dict[str, float], metadata: Metadata
    ) -> Observation:
        case, done = self.case, status != "open"
        self.observation = case.observe(
            {
                "claim_id": case.claim_id,
                "task_id": self.task.task_id,
                "status": status,
                "message": message,
                "available_actions": () if done else self.line.actions,
                "step_number": case.steps,
                "max_steps": self.task.max_steps,
                "reward": reward,
                "done": done,
                "reward_breakdown": breakdown,
                "metadata": metadata,
            }
        )
        return self.observation


def _branch(original: T) -> T:
    """A copy with its own lists, dicts and sets. It shares the rest, which play never changes."""
    branch = copy(original)
    for name, value in vars(original).items():
        if isinstance(value, list | dict | set):
            setattr(branch, name, value.copy())
    return branch
