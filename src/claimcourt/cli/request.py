"""The option `--request`, for each command that calls an endpoint."""

import json
from typing import Annotated, Any

from typer import Option

from claimcourt.errors import ClaimcourtError

_EXAMPLE = """'{"reasoning_effort": "low"}'"""

Request = Annotated[
    str | None,
    Option(metavar="JSON", help=f"More fields for each request to the endpoint, as in {_EXAMPLE}."),
]


def request_fields(text: str) -> dict[str, Any]:
    try:
        fields = json.loads(text)
        json.dumps(fields, allow_nan=False)  # Python reads NaN, which no request may hold
    except (ValueError, RecursionError):
        fields = None
    if not isinstance(fields, dict):
        raise ClaimcourtError(f"--request should be a JSON object, such as {_EXAMPLE}.")
    return fields
