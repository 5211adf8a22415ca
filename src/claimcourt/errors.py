"""The mistakes that a user can make, each told in one sentence."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pydantic import ValidationError


class ClaimcourtError(ValueError):
    """Something that the user can put right. The message is shown as it is, with no traceback."""


class MalformedAction(ClaimcourtError):
    """An action that cannot be read. The episode is as it was."""


class EpisodeOver(ClaimcourtError):
    """A step with no episode in progress."""


def quoted(value: object) -> str:
    """A user's value, cut short so that a refusal never echoes a huge input."""
    text = str(value)
    return repr(text if len(text) <= 80 else text[:77] + "...")


def unknown(kind: str, value: object, known: Iterable[object]) -> str:
    return f"Unknown {kind} {quoted(value)}; choose from {', '.join(map(str, known))}."


def explain(error: "ValidationError", subject: str) -> str:
    """The first fault that pydantic found in `subject`."""
    fault = error.errors(include_url=False, include_input=False)[0]
    place = ".".join(map(str, fault["loc"]))
    if fault["type"] == "extra_forbidden":
        return f"{subject}: {quoted(place)} is not a known name."
    if fault["type"] == "too_long":
        return f"{subject}: {place[:80]} is over the limit of {fault['ctx']['max_length']:,} entries."
    reason = fault["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{subject}: {place[:80]}: {reason}." if place else f"{subject}: {reason}."


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import inside the block into the command that installs it."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ClaimcourtError(
            f'This needs {error.name}: run `pip install ".[{extra}]"` in your claimcourt checkout, '
            f'or `pip install "claimcourt[{extra}] @ URL"` with the address that you installed from.'
        ) from error
