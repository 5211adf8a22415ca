"""An episode in an agent's hands, with a record of its turns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple, Protocol

from claimcourt.env.episode import Episode
from claimcourt.env.own_reward import OwnReward
from claimcourt.lines.actions import ParsedAction
from claimcourt.lines.observation import Observation
from claimcourt.lines.options import Options
from claimcourt.lines.types import Choice


class StopReason(Enum):
    """Why a game ended. Unless it is `DECIDED` or `FAILED`, it is scored as undecided."""

    DECIDED = auto()
    OUT_OF_STEPS = auto()
    OUT_OF_CONTEXT = auto()
    UNREADABLE = auto()
    """Too many replies in a row were no action."""
    CRASHED = auto()
    """The agent's own code raised."""
    ABANDONED = auto()
    """Whatever drove the agent stopped before the end."""
    FAILED = auto()
    """It was lost to the network or the provider, and is not scored."""


class Turn(NamedTuple):
    action: Mapping[str, Any]
    """As a run stores it and a server is sent it."""
    parsed: ParsedAction
    message: str
    reward: float
    opened: int


class RefusedReply(NamedTuple):
    """A reply that was no action at all."""

    turn: int
    """The turns played before it."""
    text: str
    reason: str


class Note(NamedTuple):
    """What a model that reads wrote down about one finding."""

    turn: int
    """The turns played before it: 0 for a note on the intake."""
    finding: str
    text: str
    level: str
    """The level that it read, by the book's name."""
    right: bool


class Reply(NamedTuple):
    """What a model sent, whole and as it came."""

    turn: int
    """The turns played before it."""
    text: str
    thinking: str = ""
    """Where the host sent that apart from the text."""
    calls: Sequence[Mapping[str, Any]] = ()
    """The `name` and `arguments` of each native tool call."""
    is_sample: bool = False
    """It was drawn only to see what else the model might have decided."""


class Game:
    def __init__(self, episode: Episode) -> None:
        self.episode, self.observation = episode, episode.observation
        self.intake = self.observation.message
        self.own_reward: OwnReward | None = None
        """What scores its end in place of the episode's scheme."""
        self.turns: list[Turn] = []
        self.stop_reason: StopReason | None = None
        self.failure: str | None = None
        """The error, where the game `FAILED`."""
        self.refused: list[RefusedReply] = []
        self.notes: list[Note] = []
        self.replies: list[Reply] = []
        self.probabilities: dict[str, float] = {}
        """That the claim is payable, by each way of asking other than the decision's own statement."""
        self.served_by: str | None = None
        """The model that an endpoint's replies named as their own."""
        self.retries = self.prompt_tokens = self.completion_tokens = 0

    @property
    def options(self) -> Options:
        """Those that deal this claim again."""
        return self.episode.options.model_copy(update={"seed": self.episode.seed})

    @property
    def done(self) -> bool:
        return self.observation.done

    @property
    def unreadable(self) -> int:
        return len(self.refused)

    def step(self, action: Mapping[str, Any]) -> Observation:
        return self.play(self.episode.read(action), action)

    def play(self, parsed: ParsedAction, sent: Mapping[str, Any] | None = None) -> Observation:
        """Take a step with an action that has been read. It is recorded as `sent`, or else in plain form."""
        sent = sent or parsed.plain()
        self.observation = self._advance(parsed, sent)
        if self.observation.done:
            self._stop(StopReason.DECIDED if parsed.call.decides else StopReason.OUT_OF_STEPS)
            self._rescore()
        shown = self.observation
        self.turns.append(Turn(sent, parsed, shown.message, shown.reward, self.episode.case.opened))
        return shown

    def choose(self, choice: Choice, confidence: float | None = None) -> Observation:
        action = self.episode.case.action(choice)
        if confidence is not None:
            action["confidence"] = confidence
        return self.step(action)

    def abandon(self, reason: StopReason = StopReason.ABANDONED) -> None:
        """Give up on an agent that cannot go on. The episode is scored as undecided."""
        self.observation = self.episode.abandon()
        self._stop(reason)
        self._rescore()

    def fail(self, cause: str) -> None:
        self.failure = cause
        self._stop(StopReason.FAILED)

    def menu(self) -> list[Choice]:
        """The line's menu, less what this agent has already done."""
        case = self.episode.case
        opens = case.plan.world.opens if case.plan else {}
        done = [turn.action for turn in self.turns]

        def is_left(choice: Choice) -> bool:
            if choice.check in opens:
                return bool(opens[choice.check] & ~case.opened)
            return choice.decision is not None or case.action(choice) not in done

        return list(filter(is_left, self.episode.line.menu))

    def _advance(self, parsed: ParsedAction, sent: Mapping[str, Any]) -> Observation:
        return self.episode.play(parsed)

    def _stop(self, reason: StopReason) -> None:
        self.stop_reason = reason

    def _rescore(self) -> None:
        if self.own_reward and (outcome := self.episode.outcome):
            paid = sum(turn.reward for turn in self.turns)
            self.observation = self.own_reward.rescored(self.observation, outcome, paid)
            self.episode.observation = self.observation


class Agent(Protocol):
    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        """Play each game to its end and yield it then, in any order. Draw games only as needed."""
        ...
