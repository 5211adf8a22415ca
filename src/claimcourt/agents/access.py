"""Where an endpoint is, and which key it may be sent."""

import os
import re
from dataclasses import dataclass, field
from urllib.parse import parse_qsl, unquote, urlsplit

from claimcourt.errors import ClaimcourtError

OPENAI = "https://api.openai.com/v1"
_TOKEN_BEGINS = "eyJ"  # every JSON Web Token
_NAMES_A_KEY = re.compile(r"key|token|secret|auth|pass|sig|code", re.IGNORECASE)


@dataclass(frozen=True)
class Access:
    url: str = field(repr=False)
    key: str = field(repr=False)
    advice: str
    """What to set if the key is refused."""
    withheld: tuple[str, ...]
    """Headers that the client adds from the environment, and that are meant for another host."""

    @property
    def base(self) -> str:
        return self.url.partition("?")[0]

    @property
    def path(self) -> str:
        """All of the address after its host."""
        return self.url.partition("://")[2].partition("/")[2]

    @property
    def secrets(self) -> list[str]:
        """The key, and whatever in the address may be one: some gateways take theirs in the query."""
        parts = urlsplit(self.url)
        pairs = (pair.partition("=") for pair in parts.query.split("&"))
        typed = [parts.password or "", *(value for name, _, value in pairs if _NAMES_A_KEY.search(name))]
        return list(filter(None, [self.key, *typed, *map(unquote, typed)]))

    @property
    def query(self) -> dict[str, str]:
        """Such as Azure's `api-version`."""
        return dict(parse_qsl(self.url.partition("?")[2]))

    @property
    def headers(self) -> dict[str, str]:
        headers = {"Authorization": f"Bearer {self.key or 'none'}"}
        # Azure's versioned addresses take a key in a header of their own, and a sign-in token as a bearer.
        if "api-version" in self.query and self.key and not self.key.startswith(_TOKEN_BEGINS):
            headers["api-key"] = self.key
        return headers


def access(base_url: str | None, api_key: str | None) -> Access:
    """A key in the environment goes to the host that is named beside it there, and to no other."""
    home = os.environ.get("OPENAI_BASE_URL") or OPENAI
    base, mark, query = (base_url or home).strip().partition("?")
    url = base.rstrip("/").removesuffix("/chat/completions") + mark + query
    host = origin(url)
    at_home = host == origin(home)
    if api_key is not None:
        key, advice = api_key, ""
    elif at_home or host == _keyed_host():
        variable = "CLAIMCOURT_API_KEY" if host == _keyed_host() else "OPENAI_API_KEY"
        key, advice = os.environ.get(variable, ""), f"The key for this host is read from {variable}."
    else:
        key, advice = "", f"None was sent: set CLAIMCOURT_API_KEY, with CLAIMCOURT_API_HOST={host}."
    key = key.strip()
    if not key and host == origin(OPENAI):
        raise ClaimcourtError(
            "Set OPENAI_API_KEY, or give the --base-url of another endpoint."
            if at_home
            else f"OpenAI needs a key: set CLAIMCOURT_API_KEY, with CLAIMCOURT_API_HOST={host}."
        )
    if not (key.isascii() and key.isprintable()):
        raise ClaimcourtError("The API key holds a character that no key has; copy it again.")
    return Access(url, key, advice, () if at_home else _ambient_headers())


def named_host(base_url: str | None) -> str | None:
    """The origin of an endpoint, unless it is OpenAI's by default."""
    url = base_url or os.environ.get("OPENAI_BASE_URL")
    return origin(url) if url else None


def origin(url: str) -> str:
    """Scheme, host and port: what a key is for, and all of an address that is safe to show."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
    except ValueError:
        pass
    raise ClaimcourtError("An endpoint's address looks like http://127.0.0.1:8080/v1 or https://HOST/v1.")


def _keyed_host() -> str | None:
    """The one host that CLAIMCOURT_API_KEY is for."""
    named = os.environ.get("CLAIMCOURT_API_HOST", "").strip()
    try:
        return origin(named) if named else None
    except ClaimcourtError:
        raise ClaimcourtError(
            "CLAIMCOURT_API_HOST looks like https://HOST or http://127.0.0.1:8080."
        ) from None


def _ambient_headers() -> tuple[str, ...]:
    rows = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = ("OpenAI-Organization", "OpenAI-Project", *(row.partition(":")[0].strip() for row in rows))
    return tuple(name for name in names if name.lower() != "authorization")
