import ast
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import claimcourt

ROOT = Path(__file__).parents[1]

RELEASED = """
from claimcourt import Action, ClaimDecision, ClaimcourtError, Env
from claimcourt import MalformedAction, Observation, generate_claim
from claimcourt.agents.advocate import ModelAdvocate
from claimcourt.agents.baselines import reference
from claimcourt.agents.conversation import Conversation
from claimcourt.agents.game import Game
from claimcourt.agents.python import PythonAgent
from claimcourt.agents.registry import load_agent
from claimcourt.client import Client
from claimcourt.env.catalog import Catalog
from claimcourt.evaluation.compare import compare, open_runs
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.export import export
from claimcourt.evaluation.record import Record
from claimcourt.evaluation.report import write_report
from claimcourt.evaluation.rescore import rescore
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.integrations.trl import grpo_environment
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.simple import SimpleLine
from claimcourt.server.app import create_app, serve
from claimcourt.tables.importing import import_table
from claimcourt.tables.sample import write_sample
from claimcourt.tables.triage import triage
from claimcourt.training.recipe import Recipe
from claimcourt.training.run import train
"""
"""All that 0.2.0's manual imports, but for verifiers, which cannot be installed beside openenv."""

WITHOUT_EXTRAS = """
import json, pydoc, sys

import claimcourt

at_first = [name for name in sys.modules if name.startswith("claimcourt.")]
extras = "accelerate bs4 datasets mapie matplotlib openenv peft polars scipy sklearn torch transformers trl"
sys.modules.update(dict.fromkeys(extras.split()))
from claimcourt import *

refusals = {}
for name in claimcourt._HOMES:
    try:
        getattr(claimcourt, name)
    except claimcourt.ClaimcourtError as error:
        refusals[name] = str(error)
print(json.dumps([at_first, refusals, pydoc.render_doc(claimcourt)]))
"""


def test_every_import_of_the_released_manual_still_works():
    found = {}
    exec(RELEASED, found)
    del found["__builtins__"]
    assert {name for name in found if found[name] is not getattr(claimcourt, name, None)} == {
        "grpo_environment"
    }


def test_type_checkers_and_dir_see_the_names_that_load():
    source = ast.parse(Path(claimcourt.__file__).read_text(encoding="utf-8"))
    declared = next(node for node in source.body if isinstance(node, ast.If))
    found = {}
    exec(ast.unparse(declared.body), found)
    del found["__builtins__"]
    assert found == {name: getattr(claimcourt, name) for name in dir(claimcourt) if name[0] != "_"}
    assert all(alias.asname for node in declared.body for alias in node.names)  # `as` marks an export


def test_an_unknown_name_is_an_import_error():
    with pytest.raises(ImportError, match="evalute"):
        from claimcourt import evalute  # noqa: F401


def test_without_extras_help_and_star_work_and_the_rest_name_their_extra():
    printed = subprocess.run(
        [sys.executable, "-c", WITHOUT_EXTRAS], stdout=subprocess.PIPE, check=True
    ).stdout
    at_first, refusals, page = json.loads(printed)
    assert at_first == [] and "Play what `out` still lacks" in page
    named = {name: re.search(r"claimcourt\[(\w+)\]", refusal)[1] for name, refusal in refusals.items()}
    assert named == {name: extra for name, (extra, _) in claimcourt._EXTRAS.items()}


def test_the_manual_needs_at_most_three_deep_modules_besides_the_integrations():
    pages = [
        ROOT / "README.md",
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("examples/*/*.py"),
        *ROOT.glob("notebooks/*.ipynb"),
    ]
    manual = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    deep = set(re.findall(r"(?<![\w-])claimcourt\.(?!integrations)(client|[a-z]+\.[a-z_]+)", manual))
    assert 0 < len(deep) <= 3, deep


def test_every_name_that_the_manual_takes_from_the_root_is_there():
    manual = "\n".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    imported = re.findall(r"from claimcourt import ([\w, ]+)", manual)
    assert set(", ".join(imported).split(", ")) <= set(dir(claimcourt))
