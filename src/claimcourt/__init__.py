"""Train and test language models that decide insurance claims and say how sure they are."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from claimcourt.env.env import Env as Env
    from claimcourt.env.env import generate_claim as generate_claim
    from claimcourt.env.rewards import Outcome as Outcome
    from claimcourt.errors import ClaimcourtError as ClaimcourtError
    from claimcourt.errors import MalformedAction as MalformedAction
    from claimcourt.lines.actions import Action as Action
    from claimcourt.lines.freight.grade import ClaimDecision as ClaimDecision
    from claimcourt.lines.observation import Observation as Observation

__version__ = "0.2.0"

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # TRL obeys it too

# Loaded on first use, so that the command line starts without NumPy or pydantic.
_HOMES = {
    "Action": "lines.actions",
    "ClaimcourtError": "errors",
    "ClaimDecision": "lines.freight.grade",
    "Env": "env.env",
    "MalformedAction": "errors",
    "Observation": "lines.observation",
    "Outcome": "env.rewards",
    "generate_claim": "env.env",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'claimcourt' has no attribute {name!r}")
    return getattr(import_module(f"claimcourt.{_HOMES[name]}"), name)
