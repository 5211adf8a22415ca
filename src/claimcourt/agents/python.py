"""The `py:` agent: your own function or class, shown what an `Env` would show it."""

import inspect
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from claimcourt.agents.conversation import Referee
from claimcourt.agents.game import Game
from claimcourt.agents.parser import parse_action, tidy
from claimcourt.agents.threads import play_together
from claimcourt.errors import ClaimcourtError, MalformedAction
from claimcourt.lines.actions import Action
from claimcourt.plugins import import_object


@dataclass(frozen=True)
class PythonAgent:
    """`policy(observation)` returns an action, or a model's text. A class gets a new instance for each claim.

    The policy is handed observations alone, never the game, which holds the truth. A game in which it
    raises has a `failure`.
    """

    policy: Callable[..., Any]
    concurrency: int = 1

    @classmethod
    def load(cls, target: str, concurrency: int = 1) -> "PythonAgent":
        policy = import_object(target)
        if not callable(policy):
            raise ClaimcourtError(f"py:{target} is not a function or a class.")
        return cls(policy, concurrency)

    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        return play_together(games, self._turns, self.concurrency)

    def _turns(self, game: Game) -> Iterator[None]:
        act = _guarded(self.policy) if inspect.isclass(self.policy) else self.policy
        referee, told = Referee(game), game.intake
        while not game.done:
            # A deep copy, since the observation's documents are the case's own.
            observation = game.observation.model_copy(update={"message": told}, deep=True)
            told = referee.play(_guarded(act, observation), _read)
            yield


def _guarded(function: Callable[..., Any], *arguments: object) -> Any:
    try:
        return function(*arguments)
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        said, place = " ".join(str(error)[:200].split()), f"{Path(frame.filename).name}, line {frame.lineno}"
        raise ConnectionError(f"The agent raised {type(error).__name__}: {said} ({place}).") from error


def _read(answer: object) -> dict[str, Any]:
    if isinstance(answer, str):
        return parse_action(answer)
    if isinstance(answer, Action):
        return answer.model_dump()
    if isinstance(answer, Mapping):
        return tidy(answer)
    raise MalformedAction(f"An action is a dict, an Action or text, not {type(answer).__name__}.")
