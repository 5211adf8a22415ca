"""A reward of the user's own. It is no option of `reset`, so no client of a server can name one."""

import hashlib
import math
from collections.abc import Callable
from numbers import Real
from pathlib import Path
from typing import Annotated, Any, get_args

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict

from claimcourt.env.rewards import Outcome
from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.lines.observation import Observation
from claimcourt.lines.options import Scheme
from claimcourt.plugins import import_object, module_digest, raised, source_of

OWN = "own"
"""Its name among an episode's `scores`."""
_PREFIX = "py:"


def _named(reward: Any) -> Any:
    if callable(reward) and hasattr(reward, "__qualname__"):
        if "<" in reward.__qualname__:
            raise ValueError("should be a function at the top of a module, so that a run can name it")
        return f"{_PREFIX}{reward.__module__}:{reward.__qualname__}"
    if not (reward in get_args(Scheme) or is_own(reward)):
        raise ValueError(f"should be {', '.join(get_args(Scheme))} or py:module:function")
    return reward


RewardName = Annotated[str, BeforeValidator(_named)]
"""A scheme or `py:module:function`. A function itself is taken for its name."""


def is_own(name: object) -> bool:
    return isinstance(name, str) and name.startswith(_PREFIX)


class RewardFailed(ClaimcourtError):
    """The user's reward raised, or gave no number. No episode may be scored in its place."""


class RewardSource(BaseModel):
    """What a run keeps of it."""

    model_config = ConfigDict(frozen=True)

    name: str
    source: str
    """The function's text, where Python kept it."""
    digest: str
    """Of its whole file, whose other functions and constants it may use; in a notebook, of its text."""


class OwnReward:
    def __init__(self, name: str) -> None:
        self._function: Callable[[Outcome], Any] = import_object(name.removeprefix(_PREFIX))
        if not callable(self._function):
            raise ClaimcourtError(f"The reward {name} is not a function.")
        text = source_of(self._function)
        digest = module_digest(self._function) or hashlib.sha256(text.encode()).hexdigest()[:16]
        self.source = RewardSource(name=name, source=text, digest=digest)

    def __call__(self, outcome: Outcome) -> float:
        try:
            score = self._function(outcome)
        except Exception as error:  # the user's code may raise anything
            raise self._failed(f"raised {raised(error)}", outcome) from error
        if not (isinstance(score, Real | np.bool_) and math.isfinite(score)):
            code = getattr(self._function, "__code__", None)
            place = f" ({Path(code.co_filename).name}, line {code.co_firstlineno})" if code else ""
            raise self._failed(f"returned {quoted(score)} and not a finite number{place}", outcome)
        return float(score)

    def rescored(self, last: Observation, outcome: Outcome, paid: float) -> Observation:
        """An episode's last observation, whose reward makes up the score with the `paid` of earlier steps."""
        score = self(outcome)
        metadata = {**last.metadata, "score": score, "scores": {**last.metadata["scores"], OWN: score}}
        return last.model_copy(update={"reward": score - paid, "metadata": metadata})

    def _failed(self, how: str, outcome: Outcome) -> RewardFailed:
        given = ", ".join(
            f"{name}={getattr(outcome, name)!r}" for name in ("decision", "stated", "posterior")
        )
        return RewardFailed(f"The reward {self.source.name} {how}, on an outcome with {given}.")


def source_of_reward(name: str | None) -> RewardSource | None:
    return OwnReward(name).source if name and is_own(name) else None
