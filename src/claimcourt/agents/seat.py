"""A session over plain HTTP. Seats share their connections, so hundreds cost little."""

import atexit
import os
import secrets
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from typing import Any

import urllib3
from pydantic_core import from_json, to_json
from urllib3.exceptions import HTTPError, LocationValueError, MaxRetryError

from claimcourt.agents.twin import LineInfo
from claimcourt.env.catalog import Catalog
from claimcourt.errors import ClaimcourtError, EpisodeOver, MalformedAction, quoted
from claimcourt.lines.observation import Observation
from claimcourt.lines.options import Options

TOKEN_VARIABLE = "CLAIMCOURT_TOKEN"

# Only what the server surely has not played is sent again: no connection, or no free session.
_RETRIES = urllib3.Retry(
    connect=2, read=False, redirect=False, other=0, status=3, allowed_methods=None, raise_on_status=False
)
_TIMEOUT = urllib3.Timeout(connect=10, read=300)  # a step may wait for the panel's models
_CLOSING = {"timeout": 2, "retries": False}  # a courtesy, since the session would expire anyway

_live: set["RemoteSeat"] = set()
"""The seats that hold a slot on their server."""


class ServerLost(ClaimcourtError, ConnectionError):
    """The server did not answer, or no longer has the session. The episode can be played again."""


class RemoteSeat:
    """An `agents.game.Seat` on the server at `url`, which is sent CLAIMCOURT_TOKEN."""

    def __init__(self, url: str) -> None:
        self._pool, self._prefix, self._name = _server(url)
        self._headers = {"Content-Type": "application/json", **authorization()}
        # Named on this side, so that even a reset that is interrupted can be closed.
        self._session_id = secrets.token_urlsafe(18)
        self.line: LineInfo | None = None

    def reset(self, options: Options) -> Observation:
        _live.add(self)
        return self._play("/reset", options.model_dump(exclude_defaults=True))

    def step(self, action: Mapping[str, Any]) -> Observation:
        return self._play("/step", {"action": dict(action)})

    def close(self) -> None:
        """Free the slot. A finished episode makes way by itself, so that costs no request."""
        with suppress(ServerLost):
            self._free()

    def _free(self) -> None:
        if self in _live:
            _live.discard(self)
            self._post(f"/close?session_id={self._session_id}", None, **_CLOSING)

    def _play(self, path: str, fields: dict[str, Any]) -> Observation:
        response = self._post(path, to_json(fields | {"session_id": self._session_id}))
        if response.status == 401:
            raise ClaimcourtError(f"The server at {self._name} wants its token: set {TOKEN_VARIABLE} to it.")
        lost = response.status >= 500 or (path, response.status) == ("/step", 404)
        trouble = ServerLost if lost else ClaimcourtError
        try:
            reply = from_json(response.data)
            if response.status == 200:
                observation = read_observation(reply["observation"])
                if "line" in reply:
                    self.line = LineInfo.model_validate(reply["line"])
                if observation.done:
                    _live.discard(self)
                return observation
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

    def _post(self, path: str, body: bytes | None, **how: Any) -> urllib3.BaseHTTPResponse:
        try:
            return self._pool.urlopen("POST", self._prefix + path, body, self._headers, redirect=False, **how)
        except HTTPError as error:
            cause = error.reason if isinstance(error, MaxRetryError) else error
            reason = getattr(cause and cause.__cause__, "strerror", None) or type(cause).__name__
            raise ServerLost(
                f"No answer from {self._name} ({reason}); check that `claimcourt serve` runs there."
            ) from None


@atexit.register
def free_seats() -> None:
    """Give up every unfinished episode, as after Ctrl-C. A lost server, or a second Ctrl-C, ends the try."""
    with suppress(ServerLost, KeyboardInterrupt):
        for seat in list(_live):
            seat._free()


def authorization(token: str | None = None) -> dict[str, str]:
    token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
    if not (token.isascii() and token.isprintable()):
        raise ClaimcourtError(f"{TOKEN_VARIABLE} must be one line of ASCII.")
    return {"Authorization": f"Bearer {token}"} if token else {}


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
