"""An episode in an agent's hands, with a record of its turns."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple, Protocol

from claimcourt.agents.twin import LineInfo, check_line, check_observation
from claimcourt.env.episode import Episode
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


class Seat(Protocol):
    """One session on a server."""

    line: LineInfo | None
    """What the server said that it dealt the last reset from."""

    def reset(self, options: Options) -> Observation: ...
    def step(self, action: Mapping[str, Any]) -> Observation: ...
    def close(self) -> None: ...


class Game:
    """With a `seat`, every action is played on the server too, and its observations are the ones shown.

    The local episode then supplies what the wire rightly hides: the menu, and the reference's
    result on the same claim. A server that shows or scores anything otherwise is refused.
    """

    def __init__(self, episode: Episode, seat: Seat | None = None) -> None:
        self.episode, self._seat = episode, seat
        self.observation = episode.observation
        self.turns: list[Turn] = []
        self.failure: str | None = None
        """Why the game was lost to the network or the provider. A failed game is not scored."""
        self.refused: list[tuple[int, str, str]] = []
        """Each reply that was no action at all: the turns before it, its text, and why."""
        self.notes: list[Note] = []
        self.served_by: str | None = None
        """The model that an endpoint's replies named as their own."""
        self.retries = self.prompt_tokens = self.completion_tokens = 0
        if seat:
            served = seat.reset(episode.options.model_copy(update={"seed": episode.seed}))
            check_line(seat.line, episode.line)
            self._verbatim = True
            self._follow(served)
        self.intake = self.observation.message

    @property
    def done(self) -> bool:
        return self.observation.done

    @property
    def unreadable(self) -> int:
        return len(self.refused)

    def step(self, action: Mapping[str, Any]) -> Observation:
        self.observation = self.episode.step(action)
        if self._seat:
            if self._seat.line and action.get("action_type") in self._seat.line.model_written:
                self._verbatim = False
            self._follow(self._seat.step(action))
            if self.done:
                self._seat.close()
        shown = self.observation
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
        if self._seat:
            self._seat.close()

    def fail(self, cause: str) -> None:
        self.failure = cause
        if self._seat:
            self._seat.close()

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

    def _follow(self, served: Observation) -> None:
        check_observation(served, self.observation, verbatim=self._verbatim)
        self.observation = served


class Agent(Protocol):
    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        """Play each game to its end and yield it then, in any order. Draw games only as needed."""
        ...
