"""From an agent's name on the command line to the agent."""

from importlib import import_module
from pathlib import Path
from typing import Any

from claimcourt.agents import baselines
from claimcourt.agents.game import Agent
from claimcourt.agents.local.adapter_info import AdapterInfo, Mode, read_adapter_info
from claimcourt.errors import ClaimcourtError, needs_extra, unknown
from claimcourt.lines.options import Detail

SCRIPTED = {
    "reference": ("baselines", "reference"),
    "blind": ("baselines", "blind"),
    "random": ("baselines", "chance"),
    "greedy": ("heuristics", "greedy"),
    "counting": ("heuristics", "counting"),
    "rules": ("rules", "pick"),
    "boosting": ("boosting", "pick"),
    "playbook": ("playbook", "pick"),
}


def load_agent(
    name: str,
    *,
    base_url: str | None = None,
    concurrency: int | None = None,
    mode: Mode | None = None,
    samples: int = 0,
    **endpoint: Any,
) -> Agent:
    """`mode` is for `hf:` models; `base_url` and any other keywords are for `EndpointAgent`."""
    kind, _, target = name.partition(":")
    if mode and kind != "hf":
        raise ClaimcourtError("The option mode is for hf: agents only.")
    if samples and kind not in ("hf", "openai"):
        raise ClaimcourtError("The option samples is for openai: and hf: agents only.")
    if kind != "openai" and (base_url or endpoint):
        raise ClaimcourtError(f"The option {next(iter(endpoint), 'base_url')} is for openai: agents only.")
    if name in SCRIPTED:
        module, function = SCRIPTED[name]
        with needs_extra("tables"):
            return baselines.Scripted(getattr(import_module(f"claimcourt.agents.{module}"), function))
    if kind == "hf" and target:
        with needs_extra("train"):
            from claimcourt.agents.local.agent import LocalAgent
        return LocalAgent.load(target, mode, concurrency).sampling(samples)
    if kind == "openai" and target:
        from claimcourt.agents.endpoint import EndpointAgent

        return EndpointAgent(
            target, base_url=base_url, concurrency=concurrency or 16, samples=samples, **endpoint
        )
    if kind == "py" and target:
        from claimcourt.agents.python import PythonAgent

        return PythonAgent.load(target, concurrency or 1)  # a user's code may not be thread-safe
    names = [*SCRIPTED, "hf:NAME_OR_FOLDER", "openai:MODEL", "py:module:object"]
    raise ClaimcourtError(unknown("agent", name, names))


def adapter_info_of(name: str) -> AdapterInfo | None:
    """How an `hf:` folder was trained."""
    return read_adapter_info(Path(name.removeprefix("hf:"))) if name.startswith("hf:") else None


def default_detail(name: str) -> Detail:
    info = adapter_info_of(name)
    return info.detail if info else "full"
