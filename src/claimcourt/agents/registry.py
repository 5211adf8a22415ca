"""From an agent's name on the command line to the agent."""

from claimcourt.agents import baselines
from claimcourt.agents.game import Agent
from claimcourt.errors import ClaimcourtError, needs_extra, unknown

SCRIPTED = {"reference": baselines.reference, "blind": baselines.blind, "random": baselines.chance}


def load_agent(name: str) -> Agent:
    if name in SCRIPTED:
        return baselines.Scripted(SCRIPTED[name])
    kind, _, target = name.partition(":")
    if kind == "hf" and target:
        with needs_extra("train"):
            from claimcourt.agents.local.agent import LocalAgent
        return LocalAgent.load(target)
    raise ClaimcourtError(unknown("agent", name, [*SCRIPTED, "hf:NAME_OR_FOLDER"]))
