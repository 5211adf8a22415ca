"""A session over plain HTTP, in which each step waits for its reply."""

import atexit
import secrets
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from claimcourt.agents.agreement import LineInfo
from claimcourt.agents.remote import Remote, ServerLost, as_body, read_observation
from claimcourt.lines.observation import Observation
from claimcourt.lines.options import Options

_CLOSING = {"timeout": 2, "retries": False}  # a courtesy, since the session would expire anyway

_live: set["RemoteSession"] = set()
"""The sessions that hold a slot on their server."""


class RemoteSession:
    """One session on the server at `url`."""

    def __init__(self, url: str) -> None:
        self._remote = Remote(url)
        # Named on this side, so that even a reset that is interrupted can be closed.
        self._session_id = secrets.token_urlsafe(18)
        self.line: LineInfo | None = None
        """What the server said that it dealt the last reset from."""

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
            self._remote.post(f"/close?session_id={self._session_id}", None, **_CLOSING)

    def _play(self, path: str, fields: dict[str, Any]) -> Observation:
        return self._remote.ask(path, as_body(fields | {"session_id": self._session_id}), self._read)

    def _read(self, reply: Mapping[str, Any]) -> Observation:
        observation = read_observation(reply["observation"])
        if "line" in reply:
            self.line = LineInfo.model_validate(reply["line"])
        if observation.done:
            _live.discard(self)
        return observation


@atexit.register
def close_sessions() -> None:
    """Give up every unfinished episode, as after Ctrl-C. A lost server, or a second Ctrl-C, ends the try."""
    with suppress(ServerLost, KeyboardInterrupt):
        for session in list(_live):
            session._free()
