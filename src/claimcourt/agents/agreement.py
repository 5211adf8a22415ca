"""Checking that a server agrees with the local copy of an episode, from which a run's record is made."""

from collections.abc import Sequence
from functools import lru_cache
from math import isclose
from typing import Any, NamedTuple

from pydantic import BaseModel

from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.lines.observation import Observation
from claimcourt.lines.types import Line

_SCORED = {"claim_id", "done", "reward", "reward_breakdown", "metadata"}


class LineInfo(BaseModel):
    """What a server deals a task from."""

    name: str
    edition: int
    digest: str
    """Of the book or table."""
    model_written: tuple[str, ...] = ()
    """The actions whose results a model words, so that no two servers give the same text."""


class Transcript(NamedTuple):
    """What the reset and each action of one episode gave."""

    line: LineInfo | None
    messages: Sequence[str]
    rewards: Sequence[float]
    observation: Observation
    """The last."""


@lru_cache(256)
def line_info(line: Line) -> LineInfo:
    written = tuple(filter(line.waits, line.actions))
    return LineInfo(name=line.name, edition=line.edition, digest=line.digest, model_written=written)


def check_line(served: LineInfo | None, line: Line) -> None:
    ours = line_info(line)
    if served is None:
        raise _differs("is of an older release")
    if (served.name, served.edition) != (ours.name, ours.edition):
        raise _differs(f"deals edition {served.edition} of {quoted(served.name)}, not {ours.edition}")
    if served.digest != ours.digest:
        raise _differs("has another book or table")


def check_transcript(served: Transcript, ours: Transcript) -> None:
    if list(served.messages) != list(ours.messages):
        raise _differs("gives another message for the same claim")
    if len(served.rewards) != len(ours.rewards) or not all(map(_agree, served.rewards, ours.rewards)):
        raise _differs("gives another reward for the same claim")
    check_observation(served.observation, ours.observation, verbatim=True)


def check_observation(served: Observation, ours: Observation, *, verbatim: bool) -> None:
    """Catches what no digest covers: a line's code and wording. Unless `verbatim`, only scores are held."""
    if vars(served) != vars(ours):
        theirs, mine = served.model_dump(mode="json"), ours.model_dump(mode="json")
        for name, value in theirs.items():
            if (verbatim or name in _SCORED) and not _agree(value, mine.get(name)):
                raise _differs(f"gives another {name} for the same claim")


def _agree(a: Any, b: Any) -> bool:
    """Two machines may differ in a number's last bits."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_agree(a[key], b[key]) for key in a)
    if isinstance(a, float) and isinstance(b, float):
        return isclose(a, b, abs_tol=1e-9)
    return bool(a == b)


def _differs(how: str) -> ClaimcourtError:
    return ClaimcourtError(
        f"The server {how}; give both sides the same release and the same --book or --task."
    )
