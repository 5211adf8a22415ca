"""One request or connection, as the routes that play episodes see it."""

from collections.abc import Mapping
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from starlette.types import Scope


class Call(NamedTuple):
    scope: Scope
    headers: Mapping[bytes, bytes]
    body: bytes = b""

    @property
    def query(self) -> dict[str, str]:
        return dict(parse_qsl(self.scope["query_string"].decode("latin-1")))

    def header(self, name: bytes) -> str | None:
        return self.headers.get(name, b"")[:255].decode("latin-1") or None

    @property
    def new_session_id(self) -> str | None:
        """The id that a load balancer chose, so that it can find this replica again."""
        return self.header(b"new-session-id")


class Answer(NamedTuple):
    content: Any
    """Sent as JSON; None for no body."""
    status: int = 200
    headers: tuple[tuple[bytes, bytes], ...] = ()
