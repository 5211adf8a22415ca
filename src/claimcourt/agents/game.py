"""An episode in an agent's hands, with a record of its turns."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Protocol

from claimcourt.agents.twin import LineInfo, Transcript, check_line, check_observation, check_transcript
from claimcourt.env.episode import Episode
from claimcourt.env.own_reward import OwnReward
from claimcourt.lines.observation import Observation
from claimcourt.lines.options import Options
from claimcourt.lines.types import Choice


class Turn(NamedTuple):
    action: Mapping[str, Any]
    message: str
    reward: float
    opened: int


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


class Seat(Protocol):
    """One session on a server."""

    line: LineInfo | None
    """What the server said that it dealt the last reset from."""

    def reset(self, options: Options) -> Observation: ...
    def step(self, action: Mapping[str, Any]) -> Observation: ...
    def close(self) -> None: ...


class Game:
    """Once it has taken its `seat`, each action is played on the server too, whose observations are shown.

    The local episode then supplies what the wire rightly hides: the menu, and the reference's
    result on the same claim. A server that shows or scores anything otherwise is refused.
    The seat is taken at once or, given `only_for`, before the first action of such a type.
    """

    def __init__(
        self, episode: Episode, seat: Seat | None = None, only_for: Collection[str] | None = None
    ) -> None:
        self.episode, self._offered, self._only_for = episode, seat, only_for or ()
        self.seat: Seat | None = None
        self.observation = self._last_played = episode.observation
        self.intake = self.observation.message
        self.own_reward: OwnReward | None = None
        """What scores its end in place of the episode's scheme. A server knows nothing of it."""
        self.turns: list[Turn] = []
        self.failure: str | None = None
        """Why the game was lost to the network or the provider. A failed game is not scored."""
        self.refused: list[tuple[int, str, str]] = []
        """Each reply that was no action at all: the turns before it, its text, and why."""
        self.notes: list[Note] = []
        self.replies: list[Reply] = []
        self.probabilities: dict[str, float] = {}
        """That the claim is payable, by each way of asking other than the decision's own statement."""
        self.served_by: str | None = None
        """The model that an endpoint's replies named as their own."""
        self.retries = self.prompt_tokens = self.completion_tokens = 0
        if seat and only_for is None:
            self.take_seat(seat)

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
        if self._offered and not self.seat and action.get("action_type") in self._only_for:
            self.take_seat(self._offered)
        self.observation = self._last_played = self.episode.step(action)
        if seat := self.seat:
            if seat.line and action.get("action_type") in seat.line.model_written:
                self._verbatim = False
            served = seat.step(action)
            check_observation(served, self.observation, verbatim=self._verbatim)
            self.observation = served
            if self.done:
                seat.close()
        shown = self._rescore()
        self.turns.append(Turn(action, shown.message, shown.reward, self.episode.case.opened))
        return shown

    def choose(self, choice: Choice, confidence: float | None = None) -> Observation:
        action = self.episode.case.action(choice)
        if confidence is not None:
            action["confidence"] = confidence
        return self.step(action)

    def abandon(self) -> None:
        """Give up on an agent that cannot go on. The episode is scored as undecided."""
        self.observation = self.episode.abandon()
        if self.seat:
            self.seat.close()
        self._rescore()

    def _rescore(self) -> Observation:
        if self.own_reward and (outcome := self.episode.outcome):
            paid = sum(turn.reward for turn in self.turns)
            self.observation = self.own_reward.rescored(self.observation, outcome, paid)
            self.episode.observation = self.observation
        return self.observation

    def fail(self, cause: str) -> None:
        self.failure = cause
        if self.seat:
            self.seat.close()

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

    def take_seat(self, seat: Seat) -> None:
        """Play the game so far in a session, and go on there."""
        self.seat, self._verbatim = seat, True
        served = [seat.reset(self.options), *(seat.step(turn.action) for turn in self.turns)]
        self.check(Transcript(seat.line, [o.message for o in served], [o.reward for o in served], served[-1]))

    def check(self, served: Transcript) -> None:
        """Refuse a server on which the turns so far went otherwise."""
        check_line(served.line, self.episode.line)
        messages = [self.intake, *(turn.message for turn in self.turns)]
        rewards = [0.0, *(turn.reward for turn in self.turns)]
        if self.turns and self.own_reward:
            rewards[-1] = self._last_played.reward
        check_transcript(served, Transcript(served.line, messages, rewards, self._last_played))


class Agent(Protocol):
    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        """Play each game to its end and yield it then, in any order. Draw games only as needed."""
        ...
