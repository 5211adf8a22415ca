"""The vocabulary that a line of business and the episode share."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from claimcourt.lines.actions import Tool
from claimcourt.lines.observation import Observation
from claimcourt.lines.options import Detail, Options, Scheme, Split
from claimcourt.world.plan import Plan
from claimcourt.world.world import Findings

ILLEGAL_ACTION = 0.02


class StepResult(NamedTuple):
    """What a step that does not end the episode did. None of it may depend on what is unseen."""

    message: str
    cost: float = 0.0
    illegal: bool = False
    shaping: float = 0.0
    """Paid under the `grade` scheme alone."""


def illegal(message: str, shaping: float = 0.0) -> StepResult:
    return StepResult(message, ILLEGAL_ACTION, True, shaping)


class Settlement(NamedTuple):
    """How a case came out, for the reward schemes to price."""

    message: str
    decision: str | None
    """None where the agent never decided."""
    approves: bool
    right: bool
    payoff: float
    payoffs: Sequence[float]
    """What the same decision pays under each cause; empty where there is no book."""
    penalty: float = 0.0
    supported_flags: int = 0
    evidence: float = 0.0
    efficiency: float = 0.0
    breakdown: Mapping[str, float] = {}
    """The line's own entries in the last `reward_breakdown`."""
    components: Mapping[str, float] = {}
    """The line's own measures of the episode; evaluation reports the mean of each."""


@dataclass(frozen=True)
class Choice:
    """One entry of the menu from which small models and the baselines pick."""

    words: tuple[str, ...]
    """How a model spells it, at one token a word. No choice's words begin another's."""
    action: Mapping[str, Any]
    check: str | None = None
    flag: str | None = None
    decision: str | None = None


class Question(NamedTuple):
    """What a model that reads is asked of one paper, on its way to a finding. The same on every claim."""

    item: str | None
    """None is the intake."""
    words: str


@dataclass(frozen=True)
class Task:
    task_id: str
    description: str
    max_steps: int
    reward: Scheme = "proper"
    is_slice: bool = False
    """Its name tells something about the truth, so `skill` means nothing on it."""
    needs_confidence: bool = True
    forbids_high: bool = False
    """The matrix scores HIGH as wrong, whatever the decision."""


@dataclass(eq=False, kw_only=True)
class Case(ABC):
    """One claim as it is being worked: its truth, and what the agent has done to it so far."""

    claim_id: str
    payable: bool
    ground_truth: str
    plan: Plan | None = None
    """None where the claim does not come from a book."""
    findings: Findings = ()
    opened: int = 0
    steps: int = 0
    flags: list[str] = field(default_factory=list)
    repeats: str | None = None
    """Claims that share this value are copies of one claim, as a table's repeated rows are."""

    @abstractmethod
    def intake(self) -> str:
        """The claim as it first lands on the desk."""

    @abstractmethod
    def play(self, call: Tool, reasoning: str) -> StepResult:
        """Carry out a tool that does not decide."""

    @abstractmethod
    def settle(self, call: Tool | None, reasoning: str) -> Settlement:
        """Judge the tool that decides, or None where the agent ran out of steps."""

    @abstractmethod
    def observe(self, fields: dict[str, Any]) -> Observation:
        """Add this line's fields to those that every observation has."""

    @abstractmethod
    def labels(self) -> dict[str, str]:
        """The truth in words (cause, cover, difficulty), for a report's breakdowns."""

    def truths(self) -> Sequence[str]:
        """What the `ground_truth` would be under each cause of the book. Empty where that is not known."""
        return ()

    def text(self, item: str | None) -> str:
        """What an agent is shown of one item once it is open, or with None of the claim itself."""
        raise NotImplementedError

    def answer(self, question: Question) -> str:
        """The right answer to one of the line's questions, in a few words. Only teachers may look."""
        raise NotImplementedError

    def quote(self, question: Question) -> str:
        """The words of the text that the answer rests on, or nothing where it takes the whole text."""
        return ""

    def action(self, choice: Choice) -> dict[str, Any]:
        """The action that a menu choice stands for on this claim."""
        return dict(choice.action)


class Line(ABC):
    """A line of business: its tasks, its tools, and how it deals a claim."""

    name: ClassVar[str]
    edition: ClassVar[int] = 1
    """Rises when a release deals other claims for the same seeds and book."""
    observation_type: ClassVar[type[Observation]] = Observation
    filters: ClassVar[tuple[str, ...]] = ()
    """The options of `reset` that are its own."""
    draws_books: ClassVar[bool] = False
    """Every claim has a book of its own, which its record keeps."""
    tasks: Mapping[str, Task]
    tools: Mapping[str, type[Tool]]
    """By `action_type`. A second name for a tool is accepted and not advertised."""
    questions: Mapping[str, Sequence[Question]] = {}
    """For each finding, those whose answers settle its level. A line that has them can be learned in
    `full` by reading, and its cases give their `text` and each `answer`."""

    @abstractmethod
    def deal(self, options: Options, seed: int) -> Case: ...

    @abstractmethod
    def schemes(self, task: Task) -> tuple[Scheme, ...]:
        """The reward schemes that apply."""

    @abstractmethod
    def instructions(self, detail: Detail) -> str:
        """The job and its scoring. Names no task, step limit or reply format.

        In `brief` the job is enough: a model that picks from the menu learns the rest in training.
        """

    def rules(self, detail: Detail) -> str:
        """What a chat model is told, which is all that it is scored on, however short the claims are."""
        return self.instructions("full")

    @property
    @abstractmethod
    def menu(self) -> Sequence[Choice]:
        """Every check, flag and decision, right or wrong."""

    @property
    @abstractmethod
    def digest(self) -> str:
        """Identifies the book or table, so that runs on different ones are never compared."""

    @cached_property
    def actions(self) -> tuple[str, ...]:
        return tuple(name for name, tool in self.tools.items() if name == tool.name)

    def plan(self, split: Split) -> Plan | None:
        """The solved world of a split, where all of its claims share a book."""
        return None

    def variant(self, options: Options, seed: int, findings: Findings) -> Case:
        """This seed's claim, with any `findings` given, for drills. Only a line with `questions` has it."""
        raise NotImplementedError

    def size(self, split: Split) -> int | None:
        """How many claims a split has, dealt by the seeds from 0; None where there is no end."""
        return None

    def manual(self, split: Split) -> str:
        """The rates that `manual=True` puts before the claim."""
        return ""

    def waits(self, action_type: str) -> bool:
        """Whether such a step waits on the network, and so belongs off an event loop."""
        return False
