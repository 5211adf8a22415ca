"""What travels between server and client, and the limits on it."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BaseModel, Field
from pydantic_core import from_json
from typing_extensions import NotRequired, TypedDict

from claimcourt.agents.agreement import LineInfo
from claimcourt.agents.remote import MAX_BYTES as MAX_BYTES
from claimcourt.env.env import read_options
from claimcourt.errors import ClaimcourtError, EpisodeOver
from claimcourt.inputs import validated
from claimcourt.lines.observation import Metadata, Observation
from claimcourt.lines.options import Options

SessionId = Annotated[str, Field(min_length=1, max_length=255)]


class Refusal(ClaimcourtError):
    """A request that is turned away. Nothing has changed."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


def status_of(error: ClaimcourtError) -> int:
    if isinstance(error, Refusal):
        return error.status
    return 409 if isinstance(error, EpisodeOver) else 422


class Names(BaseModel):
    """What a reset may call its session or its episode."""

    session_id: SessionId | None = None
    episode_id: SessionId | None = None


_NAMES, _UNNAMED = frozenset(Names.model_fields), Names()


class Reply(TypedDict):
    observation: Observation
    reward: float
    done: bool
    session_id: str
    metadata: NotRequired[Metadata]
    line: NotRequired[LineInfo]


class State(BaseModel):
    """How far a session has come. It never holds the truth."""

    session_id: str
    episode_id: str | None = None
    step_count: int = 0
    max_steps: int | None = None
    task_id: str | None = None
    claim_id: str | None = None
    done: bool = False
    score: float | None = None


def too_large() -> Refusal:
    return Refusal(413, f"A message may hold {MAX_BYTES // 1024} KiB at most.")


def read_message(text: bytes | str) -> dict[str, Any]:
    """One JSON object. The parser refuses nesting past 200 levels."""
    if len(text) > MAX_BYTES:
        raise too_large()
    try:
        message = from_json(text)
    except ValueError as error:
        raise Refusal(400, f"This is not JSON that can be read: {error}.") from None
    return as_object(message, "The message")


def as_object(value: object, subject: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise ClaimcourtError(f"{subject} must be a JSON object.")
    return value


def read_reset(fields: Mapping[str, Any]) -> tuple[Options, Names]:
    if fields.keys().isdisjoint(_NAMES):
        return read_options(fields), _UNNAMED
    names = validated(Names, fields)
    return read_options({name: value for name, value in fields.items() if name not in _NAMES}), names
