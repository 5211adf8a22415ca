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
from claimcourt.plugins import import_object, module_digest, module_of, raised, source_of, target_of

OWN = "own"
"""Its name among an episode's `scores`."""
_PREFIX = "py:"


def _named(reward: Any) -> Any:
    if callable(reward):
        if not (target := target_of(reward)):
            raise ValueError(
                "should be a function that is defined at the top of a module, so that a run can name it; "
                "give any other as py:module:name"
            )
        return _PREFIX + target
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
    """The function's text, where Python kept it. For a partial, a closure or an object, its whole file's."""
    digest: str
    """Of its whole file, whose other functions and constants it may use; in a notebook, of its text."""


_FIRST_SEEN: dict[tuple[str, int], tuple[object, RewardSource]] = {}
"""An edit to a module does not reach a function that was already imported, so it must not be recorded."""


class OwnReward:
    def __init__(self, name: str) -> None:
        target = name.removeprefix(_PREFIX)
        self._function: Callable[[Outcome], Any] = import_object(target, fresh=True)
        if not callable(self._function):
            raise ClaimcourtError(f"The reward {name} is not a function.")
        written = self._function if target_of(self._function) else module_of(target)
        text = source_of(written)
        digest = module_digest(written) or hashlib.sha256(text.encode()).hexdigest()[:16]
        source = RewardSource(name=name, source=text, digest=digest)
        _, self.source = _FIRST_SEEN.setdefault((name, id(self._function)), (self._function, source))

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
