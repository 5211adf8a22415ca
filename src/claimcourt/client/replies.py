"""What both clients share: the token to send, and the type of an observation."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any

from claimcourt.env.catalog import Catalog
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.observation import Observation
from claimcourt.server.wire import TOKEN_VARIABLE


def authorization(token: str | None) -> dict[str, str]:
    token = (token or os.environ.get(TOKEN_VARIABLE, "")).strip()
    if not (token.isascii() and token.isprintable()):
        raise ClaimcourtError(f"{TOKEN_VARIABLE} must be one line of ASCII.")
    return {"Authorization": f"Bearer {token}"} if token else {}


def read_observation(fields: Mapping[str, Any]) -> Observation:
    return _types().get(fields["task_id"], Observation).model_validate(fields)


@cache
def _types() -> dict[str, type[Observation]]:
    return {task_id: line.observation_type for task_id, line in Catalog().items()}
