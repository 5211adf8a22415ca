"""Where an endpoint is, and which key it may be sent."""

import os
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from claimcourt.errors import ClaimcourtError

OPENAI = "https://api.openai.com/v1"


@dataclass(frozen=True)
class Access:
    url: str = field(repr=False)
    key: str = field(repr=False)
    variable: str | None
    """Where the key was looked for, unless it was given."""
    withheld: tuple[str, ...]
    """Headers that the client adds from the environment, and that are meant for another host."""


def access(base_url: str | None, api_key: str | None) -> Access:
    """OPENAI_API_KEY goes to the host that it is for and to no other; the rest get CLAIMCOURT_API_KEY."""
    home = os.environ.get("OPENAI_BASE_URL") or OPENAI
    url = (base_url or home).strip().rstrip("/").removesuffix("/chat/completions")
    at_home = origin(url) == origin(home)
    variable = "OPENAI_API_KEY" if at_home else "CLAIMCOURT_API_KEY"
    key = (os.environ.get(variable, "") if api_key is None else api_key).strip()
    if not key and origin(url) == origin(OPENAI):
        raise ClaimcourtError(f"Set {variable}, or give the --base-url of another endpoint.")
    if not (key.isascii() and key.isprintable()):
        raise ClaimcourtError("The API key holds a character that no key has; copy it again.")
    return Access(url, key, variable if api_key is None else None, () if at_home else _ambient_headers())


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


def _ambient_headers() -> tuple[str, ...]:
    rows = os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    names = ("OpenAI-Organization", "OpenAI-Project", *(row.partition(":")[0].strip() for row in rows))
    return tuple(name for name in names if name.lower() != "authorization")
