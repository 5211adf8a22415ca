"""Train and test language models that decide insurance claims and say how sure they are."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from claimcourt.agents.advocate import ModelAdvocate as ModelAdvocate
    from claimcourt.agents.baselines import reference as reference
    from claimcourt.agents.conversation import Conversation as Conversation
    from claimcourt.agents.endpoint import EndpointAgent as EndpointAgent
    from claimcourt.agents.game import Agent as Agent
    from claimcourt.agents.game import Game as Game
    from claimcourt.agents.python import PythonAgent as PythonAgent
    from claimcourt.agents.registry import load_agent as load_agent
    from claimcourt.client import Client as Client
    from claimcourt.env.catalog import Catalog as Catalog
    from claimcourt.env.env import Env as Env
    from claimcourt.env.env import generate_claim as generate_claim
    from claimcourt.env.rewards import Outcome as Outcome
    from claimcourt.errors import ClaimcourtError as ClaimcourtError
    from claimcourt.errors import EpisodeOver as EpisodeOver
    from claimcourt.errors import MalformedAction as MalformedAction
    from claimcourt.evaluation.compare import compare as compare
    from claimcourt.evaluation.compare import open_runs as open_runs
    from claimcourt.evaluation.dealer import Dealer as Dealer
    from claimcourt.evaluation.evaluated import evaluated_agent as evaluated_agent
    from claimcourt.evaluation.export import export as export
    from claimcourt.evaluation.metrics import Summary as Summary
    from claimcourt.evaluation.record import Record as Record
    from claimcourt.evaluation.report import write_report as write_report
    from claimcourt.evaluation.rescore import rescore as rescore
    from claimcourt.evaluation.review import review as review
    from claimcourt.evaluation.runner import evaluate as evaluate
    from claimcourt.evaluation.settings import Settings as Settings
    from claimcourt.lines.actions import Action as Action
    from claimcourt.lines.fraud.line import FraudLine as FraudLine
    from claimcourt.lines.freight.grade import ClaimDecision as ClaimDecision
    from claimcourt.lines.freight.line import FreightLine as FreightLine
    from claimcourt.lines.observation import Observation as Observation
    from claimcourt.lines.options import Options as Options
    from claimcourt.lines.simple import SimpleLine as SimpleLine
    from claimcourt.playbook.fit import fit as fit
    from claimcourt.playbook.triage import apply_playbook as apply_playbook
    from claimcourt.server.app import create_app as create_app
    from claimcourt.server.app import serve as serve
    from claimcourt.tables.importing import import_table as import_table
    from claimcourt.tables.sample import write_sample as write_sample
    from claimcourt.tables.sheet import Hints as Hints
    from claimcourt.tables.triage import triage as triage
    from claimcourt.training.recipe import Recipe as Recipe
    from claimcourt.training.run import train as train

__version__ = "0.3.0"

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # TRL obeys it too

# Loaded on first use, so that the command line starts without NumPy or pydantic.
_HOMES = {
    "Action": "lines.actions",
    "Agent": "agents.game",
    "Catalog": "env.catalog",
    "ClaimDecision": "lines.freight.grade",
    "ClaimcourtError": "errors",
    "Client": "client",
    "Conversation": "agents.conversation",
    "Dealer": "evaluation.dealer",
    "EndpointAgent": "agents.endpoint",
    "Env": "env.env",
    "EpisodeOver": "errors",
    "FraudLine": "lines.fraud.line",
    "FreightLine": "lines.freight.line",
    "Game": "agents.game",
    "Hints": "tables.sheet",
    "MalformedAction": "errors",
    "ModelAdvocate": "agents.advocate",
    "Observation": "lines.observation",
    "Options": "lines.options",
    "Outcome": "env.rewards",
    "PythonAgent": "agents.python",
    "Recipe": "training.recipe",
    "Record": "evaluation.record",
    "Settings": "evaluation.settings",
    "SimpleLine": "lines.simple",
    "Summary": "evaluation.metrics",
    "apply_playbook": "playbook.triage",
    "compare": "evaluation.compare",
    "create_app": "server.app",
    "evaluate": "evaluation.runner",
    "evaluated_agent": "evaluation.evaluated",
    "export": "evaluation.export",
    "fit": "playbook.fit",
    "generate_claim": "env.env",
    "import_table": "tables.importing",
    "load_agent": "agents.registry",
    "open_runs": "evaluation.compare",
    "reference": "agents.baselines",
    "rescore": "evaluation.rescore",
    "review": "evaluation.review",
    "serve": "server.app",
    "train": "training.run",
    "triage": "tables.triage",
    "write_report": "evaluation.report",
    "write_sample": "tables.sample",
}
_EXTRAS = {
    **dict.fromkeys(["Hints", "apply_playbook", "fit", "import_table", "triage"], ("tables", "mapie")),
    **dict.fromkeys(["Recipe", "train"], ("train", "trl")),
    "Client": ("openenv", "openenv"),
}
"""The extra that a name needs, and a package that shows it to be installed."""

if not TYPE_CHECKING:  # a checker that saw these would accept any name, however misspelt
    __all__ = [name for name in _HOMES if name not in _EXTRAS]

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'claimcourt' has no attribute {name!r}")
        from contextlib import nullcontext

        from claimcourt.errors import needs_extra

        with needs_extra(_EXTRAS[name][0]) if name in _EXTRAS else nullcontext():
            globals()[name] = getattr(import_module(f"claimcourt.{_HOMES[name]}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        """Without the names whose extra is missing, since `help` loads every name that is listed."""
        from importlib.util import find_spec

        installed = [name for name, (_, package) in _EXTRAS.items() if find_spec(package)]
        return [*(name for name in globals() if name.startswith("__")), *__all__, *installed]
