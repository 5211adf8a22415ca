"""Requests to a claimcourt server, and its refusals as the library's own errors."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, TypeVar

import numpy as np
import urllib3
from pydantic_core import from_json, to_json
from urllib3.exceptions import HTTPError, LocationValueError, MaxRetryError

from claimcourt.env.catalog import Catalog
from claimcourt.errors import ClaimcourtError, EpisodeOver, MalformedAction, quoted
from claimcourt.lines.observation import Observation

TOKEN_VARIABLE = "CLAIMCOURT_TOKEN"
MAX_BYTES = 256 * 1024
"""The most that a server reads of one message."""

# Only what the server surely has not played is sent again: no connection, or no free session.
_RETRIES = urllib3.Retry(
    connect=2, read=False, redirect=False, other=0, status=3, allowed_methods=None, raise_on_status=False
)
_TIMEOUT = urllib3.Timeout(connect=10, read=300)  # a step may wait for the panel's models

T = TypeVar("T")


class ServerLost(ClaimcourtError, ConnectionError):
    """The server did not answer, or no longer has the session. The episode can be played again."""


class Remote:
    """The server at `url`, which is sent CLAIMCOURT_TOKEN. All that name it share their connections."""

    def __init__(self, url: str) -> None:
        self._pool, self._prefix, self._name = _server(url)
        self._headers = {"Content-Type": "application/json", **authorization()}

    def ask(self, path: str, body: bytes, read: Callable[[Any], T], **how: Any) -> T:
        """What `read` makes of the JSON of the reply."""
        response = self.post(path, body, **how)
        if response.status == 401:
            raise ClaimcourtError(f"The server at {self._name} wants its token: set {TOKEN_VARIABLE} to it.")
        if (path, response.status) == ("/replay", 404):
            raise ClaimcourtError(f"{self._name} is no claimcourt server, or one of an older release.")
        lost = response.status >= 500 or (path, response.status) == ("/step", 404)
        trouble = ServerLost if lost else ClaimcourtError
        try:
            reply = from_json(response.data)
            if response.status == 200:
                return read(reply)
            detail = str(reply["detail"])[:500]
        except (ValueError, KeyError, TypeError):
            raise trouble(
                f"{self._name} answered {path} with HTTP {response.status}, and not as claimcourt does."
            ) from None
        if response.status == 409:
            raise EpisodeOver(detail)
        if (path, response.status) == ("/step", 422):
            raise MalformedAction(detail)
        raise trouble(f"The server at {self._name} refused {path}: {detail}")

    def post(self, path: str, body: bytes | None, **how: Any) -> urllib3.BaseHTTPResponse:
        try:
            return self._pool.urlopen("POST", self._prefix + path, body, self._headers, redirect=False, **how)
        except HTTPError as error:
            cause = error.reason if isinstance(error, MaxRetryError) else error
            reason = getattr(cause and cause.__cause__, "strerror", None) or type(cause).__name__
            raise ServerLost(
                f"No answer from {self._name} ({reason}); check that `claimcourt serve` runs there."
            ) from None


def authorization(token: str | None = None) -> dict[str, str]:
    token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
    if not (token.isascii() and token.isprintable()):
        raise ClaimcourtError(f"{TOKEN_VARIABLE} must be one line of ASCII.")
    return {"Authorization": f"Bearer {token}"} if token else {}


def as_body(message: Mapping[str, Any]) -> bytes:
    """An episode in this process takes NumPy's numbers, and whatever lies beside the arguments it reads."""
    return to_json(message, fallback=lambda it: it.item() if isinstance(it, np.generic) else str(it))


def read_observation(fields: Mapping[str, Any]) -> Observation:
    return _types().get(fields["task_id"], Observation).model_validate(fields)


@cache
def _types() -> dict[str, type[Observation]]:
    return {task_id: line.observation_type for task_id, line in Catalog().items()}


@cache
def _server(url: str) -> tuple[urllib3.HTTPConnectionPool, str, str]:
    """The connections to a server, the path under which it sits, and a name that shows no password."""
    try:
        parts = urllib3.util.parse_url(url.strip() if "://" in url else f"http://{url.strip()}")
        pool = urllib3.PoolManager(maxsize=64, retries=_RETRIES, timeout=_TIMEOUT).connection_from_url(
            parts.url
        )
    except LocationValueError:
        raise ClaimcourtError(f"{quoted(url)} is not an address like http://127.0.0.1:8000.") from None
    return pool, (parts.path or "").rstrip("/"), f"{parts.scheme}://{parts.netloc}"
