"""Who may reach the server: the bearer token, and no page of another site in a browser."""

import secrets
from collections.abc import Iterable, Mapping
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.types import Scope

from claimcourt.errors import quoted
from claimcourt.server.wire import TOKEN_VARIABLE, Refusal

EPISODE_ROUTES = frozenset({"/reset", "/step", "/state", "/close", "/stats", "/ws", "/mcp"})


class Guard:
    def __init__(self, token: str | None, hosts: Iterable[str]) -> None:
        self._token = token.encode() if token else None
        self._hosts = frozenset(host.lower() for host in hosts)

    def check(self, scope: Scope, path: str, headers: Mapping[bytes, bytes]) -> None:
        host = headers.get(b"host", b"").decode("latin-1").lower()
        # A site can point its own name at 127.0.0.1, and is then the same origin as this server.
        if host and is_loopback((scope.get("server") or ("",))[0]) and not self._answers_to(_name(host)):
            raise Refusal(403, f"This server is not {quoted(host)}; to make it so, use --allow-host.")
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        if origin and origin.partition("://")[2] != host:
            raise Refusal(403, "A page of another site may not use this server.")
        if self._token and path in EPISODE_ROUTES:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not secrets.compare_digest(token.strip(), self._token):
                raise Refusal(401, f"Send this server's {TOKEN_VARIABLE} as 'Authorization: Bearer TOKEN'.")

    def _answers_to(self, name: str) -> bool:
        return name == "localhost" or _is_address(name) or name in self._hosts or "*" in self._hosts


@lru_cache(64)
def is_loopback(host: str) -> bool:
    return host == "localhost" or (_is_address(host) and ip_address(host.removeprefix("::ffff:")).is_loopback)


@lru_cache(64)
def _is_address(name: str) -> bool:
    try:
        ip_address(name)
    except ValueError:
        return False
    return True


@lru_cache(64)
def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""
