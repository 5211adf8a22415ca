"""Who may reach the server: the bearer token, and no page of another site in a browser."""

import secrets
from collections.abc import Iterable, Mapping
from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address

from starlette.types import Scope

from claimcourt.errors import quoted
from claimcourt.server.wire import TOKEN_VARIABLE, Refusal

EPISODE_ROUTES = frozenset({"/reset", "/step", "/state", "/close", "/stats", "/ws", "/mcp"})


class Guard:
    def __init__(self, token: str | None, hosts: Iterable[str]) -> None:
        self._token = token.encode() if token else None
        self._hosts = {"localhost", *(host.lower().partition(":")[0] for host in hosts)}

    def check(self, scope: Scope, path: str, headers: Mapping[bytes, bytes]) -> None:
        host = headers.get(b"host", b"").decode("latin-1").lower()
        local = _address(scope["server"][0]) if scope.get("server") else None
        # A site can point its own name at 127.0.0.1, and is then the same origin as this server.
        if host and local and local.is_loopback and not self._answers_to(host):
            raise Refusal(403, f"This server is not {quoted(host)}; to make it so, use --allow-host.")
        origin = headers.get(b"origin", b"").decode("latin-1").lower()
        own = origin.partition("://")[2] == host or headers.get(b"sec-fetch-site") == b"same-origin"
        if origin and not own:
            raise Refusal(403, "A page of another site may not use this server.")
        if self._token and path in EPISODE_ROUTES:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not secrets.compare_digest(token.strip(), self._token):
                raise Refusal(401, f"Send this server's {TOKEN_VARIABLE} as 'Authorization: Bearer TOKEN'.")

    def _answers_to(self, host: str) -> bool:
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        return name in self._hosts or _address(name) is not None or "*" in self._hosts


@lru_cache(64)
def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name.removeprefix("::ffff:"))
    except ValueError:
        return None
