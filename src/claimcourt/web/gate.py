"""Who may have the page deal, on a server with a token. A claim's address is no proof: it gets passed on."""

import secrets
from collections.abc import Mapping

from starlette.requests import Request

_COOKIE = "claimcourt"


class Gate:
    def __init__(self, token: str | None) -> None:
        self._token = token
        # Not the token itself, since a browser sends a cookie to every port of the host.
        self._secret = secrets.token_urlsafe(24)

    def admits(self, request: Request, form: Mapping[str, str]) -> bool:
        return self.accepts(form) or not self._token or _same(request.cookies.get(_COOKIE, ""), self._secret)

    def accepts(self, form: Mapping[str, str]) -> bool:
        """Whether the form holds the token."""
        return self._token is not None and _same(form.get("token", "").strip(), self._token)

    def cookie(self, request: Request) -> str:
        """Spares typing the token again. In a frame, as in a Space, only a partitioned cookie is kept."""
        over_tls = request.headers.get("origin", "").startswith("https://")  # which a proxy may have ended
        scope = "SameSite=None; Secure; Partitioned" if over_tls else "SameSite=Lax"
        return f"{_COOKIE}={self._secret}; HttpOnly; {scope}"


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(), secret.encode())
