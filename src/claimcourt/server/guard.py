"""Who may reach the server: the bearer token, and no page of another site in a browser."""

import secrets
from collections.abc import Iterable, Mapping
from functools import lru_cache, partial
from ipaddress import IPv4Address, IPv6Address, ip_address

from starlette.types import Scope

from claimcourt.agents.remote import TOKEN_VARIABLE
from claimcourt.errors import quoted
from claimcourt.server.wire import Refusal

EPISODE_ROUTES = frozenset({"/reset", "/step", "/replay", "/state", "/close", "/stats", "/ws", "/mcp"})


class Guard:
    def __init__(self, token: str | None, hosts: Iterable[str]) -> None:
        self._token = token.encode() if token else None
        names = {"localhost", *(host.lower().partition(":")[0] for host in hosts)}
        self._answers_to = lru_cache(64)(partial(_answers_to, names))

    def check(self, scope: Scope, path: str, headers: Mapping[bytes, bytes]) -> None:
        host, origin = headers.get(b"host", b""), headers.get(b"origin")
        if not self._answers_to(host, (scope.get("server") or ("",))[0]):
            name = quoted(host.decode("latin-1"))
            raise Refusal(403, f"This server does not answer to {name}; start it with --allow-host.")
        if (
            origin
            and origin.partition(b"://")[2] != host
            and headers.get(b"sec-fetch-site") != b"same-origin"
        ):
            raise Refusal(403, "A page of another site may not use this server.")
        if self._token and path in EPISODE_ROUTES:
            scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
            if scheme.lower() != b"bearer" or not secrets.compare_digest(token.strip(), self._token):
                raise Refusal(401, f"Send this server's {TOKEN_VARIABLE} as 'Authorization: Bearer TOKEN'.")


def _answers_to(names: set[str], host: bytes, arrived_at: str) -> bool:
    """A site can point its own name at 127.0.0.1, and is then of the same origin as a server there."""
    local, text = _address(arrived_at), host.decode("latin-1").lower()
    if local is None or not local.is_loopback or "*" in names:
        return True
    name = text[1:].partition("]")[0] if text.startswith("[") else text.partition(":")[0]
    return not name or name in names or _address(name) is not None


def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name.removeprefix("::ffff:"))
    except ValueError:
        return None
