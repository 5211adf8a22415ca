"""The `py:` agent: your own function or class, shown what an `Env` would show it."""

import hashlib
import inspect
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError, field_validator

from claimcourt.agents.conversation import ReplyHandler
from claimcourt.agents.game import Game, Reply, StopReason
from claimcourt.agents.parser import parse_action, tidy
from claimcourt.agents.threads import play_together
from claimcourt.errors import ClaimcourtError, MalformedAction, explain
from claimcourt.lines.actions import Action, Probability
from claimcourt.plugins import import_object, raised, source_of

_CRASHES_AT_START = 10
_CLIENTS = (
    "requests",
    "socket",
    "ssl",
    "urllib",
    "urllib3",
    "aiohttp",
    "anthropic",
    "httpx",
    "httpx2",
    "litellm",
    "openai",
)
"""Libraries whose network errors are not an `OSError`."""


@dataclass(frozen=True)
class PythonAgent:
    """`policy(observation)` returns an action, or a model's text. A class gets a new instance for each claim.

    The policy is handed observations alone, never the game, which holds the truth. A game in which it
    raises is scored at its worst, unless the error is the network's: then it has a `failure`.
    """

    policy: Callable[..., Any]
    concurrency: int = 1

    @classmethod
    def load(cls, target: str, concurrency: int = 1) -> "PythonAgent":
        policy = import_object(target, fresh=True)
        if not callable(policy):
            raise ClaimcourtError(f"py:{target} is not a function or a class.")
        return cls(policy, concurrency)

    @property
    def digest(self) -> str | None:
        """Of the function's source, or of that of the class's methods. None where Python kept none."""
        policy: Any = self.policy
        parts = [policy]
        if not inspect.isroutine(policy):
            kind = policy if inspect.isclass(policy) else type(policy)
            parts = [method for _, method in inspect.getmembers(kind, inspect.isfunction)]
        source = "".join(map(source_of, parts))
        return hashlib.sha256(source.encode()).hexdigest()[:16] if source else None

    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        played = play_together(games, self._turns, self.concurrency)
        # Held back, so that a policy which is simply broken leaves no scores for a resumed run to keep.
        held = []
        with closing(played):
            for game in played:
                held.append(game)
                if game.stop_reason is not StopReason.CRASHED:
                    break
                if len(held) == _CRASHES_AT_START:
                    raise ClaimcourtError(
                        f"The first {len(held)} episodes crashed. {game.refused[-1].reason}"
                    )
            yield from held
            yield from played

    def _turns(self, game: Game) -> Iterator[None]:
        handler, told = ReplyHandler(game, warns=False), game.intake
        act: Any = self.policy
        while not game.done:
            # A deep copy, since the observation's documents are the case's own.
            observation = game.observation.model_copy(update={"message": told}, deep=True)
            try:
                if inspect.isclass(act):
                    act = act()
                answer = act(observation)
            except Exception as error:
                if _is_network(error):
                    raise ConnectionError(_cause(error)) from error
                handler.forfeit(StopReason.CRASHED, _cause(error))
            else:
                if isinstance(answer, str):
                    game.replies.append(Reply(len(game.turns), answer))
                told = handler.play(answer, partial(_read_beside, game))
            yield


def _is_network(error: Exception) -> bool:
    lost = isinstance(error, ConnectionError | TimeoutError)
    return lost or type(error).__module__.partition(".")[0] in _CLIENTS


def _cause(error: Exception) -> str:
    return f"The agent raised {raised(error)}."


class _Beside(BaseModel):
    """A policy's other probabilities that the claim is payable, such as a probe's, by its own names."""

    probabilities: Annotated[dict[str, Probability], Field(max_length=8)] = {}

    @field_validator("probabilities")
    @classmethod
    def _can_name_metrics(cls, given: dict[str, float]) -> dict[str, float]:
        if not all(re.fullmatch(r"[a-z][a-z0-9_]{0,29}", name) for name in given):
            raise ValueError("a name is up to 30 small letters, digits and underscores, such as probe_12")
        if given.keys() & {"stated", "right"}:
            raise ValueError("the names stated and right are taken")
        return given


def _read_beside(game: Game, answer: object) -> dict[str, Any]:
    action = _read(answer)
    fields = {**(action.get("parameters") or {}), **action}
    try:
        game.probabilities = _Beside.model_validate(fields).probabilities if "probabilities" in fields else {}
    except ValidationError as error:
        raise MalformedAction(explain(error, "Malformed action")) from None
    return action


def _read(answer: object) -> dict[str, Any]:
    if isinstance(answer, str):
        return parse_action(answer)
    if isinstance(answer, Action):
        return answer.model_dump()
    if isinstance(answer, Mapping):
        return tidy(answer)
    raise MalformedAction(f"An action is a dict, an Action or text, not {type(answer).__name__}.")
