"""Agents with one known fault each, and a short way to run them."""

import json

from claimcourt.agents import baselines
from claimcourt.agents.registry import load_agent
from claimcourt.evaluation.runner import Settings, evaluate


def run(agent, out, **settings):
    """`agent` is a name, a function from a game to a menu pick, or an agent."""
    name = agent if isinstance(agent, str) else getattr(agent, "__name__", "custom")
    if isinstance(agent, str):
        agent = load_agent(agent)
    elif callable(agent):
        agent = baselines.Scripted(agent)
    return evaluate(agent, Settings(**{"agent": name, "detail": "brief", "episodes": 40, **settings}), out)


def episodes(folder):
    return [json.loads(line) for line in (folder / "episodes.jsonl").read_text().splitlines()]


def values(summary):
    return {name: metric.value for name, metric in summary.metrics.items()}


def certain(game):
    """The reference, but sure of everything."""
    choice, confidence = baselines.reference(game)
    return choice, confidence and 1.0


def timid(game):
    choice, confidence = baselines.reference(game)
    return choice, confidence and 0.5


def generous(game):
    """The reference, but it approves whatever it finds, and says honestly how likely that is to be right."""
    choice, confidence = baselines.reference(game, thorough=False)
    if choice.check:
        return choice, confidence
    case = game.episode.case
    approve = next(choice for choice in game.menu() if choice.decision == "approve_claim")
    return approve, case.plan.world.belief(case.opened, case.findings).payable


class Dropout:
    """Plays as `pick` does, except that it walks away from the claims that `leaves` names."""

    def __init__(self, leaves, pick=baselines.reference):
        self.leaves, self.agent = leaves, baselines.Scripted(pick)

    def play(self, games):
        for game in games:
            if self.leaves(game):
                game.abandon()
            yield from self.agent.play([game])
