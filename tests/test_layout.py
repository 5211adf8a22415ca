import ast
import subprocess
import sys
from importlib.metadata import packages_distributions
from itertools import chain
from pathlib import Path

import pytest
import tomli
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import claimcourt

PACKAGE = Path(claimcourt.__file__).parent
CORE = ["errors", "inputs", "saving", "plugins", "world", "lines", "env"]
EDGE = ["tables", "playbook", "integrations", "web", "server", "client", "cli"]
LAYERS = [*CORE, "policy", "agents", "evaluation", "training", *EDGE]


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name.split(".") for name in names)


def imports_of(part):
    """Each file of a part of the package, with the dotted name of each thing that it imports."""
    paths = [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]
    assert paths
    return [(path.name, name) for path in paths for name in imported(path)]


def test_every_part_has_its_place():
    parts = {path.stem for path in PACKAGE.iterdir() if path.stem.isidentifier() and path.stem[0] != "_"}
    assert parts - {"py"} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    allowed = {"__version__", *LAYERS[: LAYERS.index(layer) + 1]}
    own = [(file, name[1]) for file, name in imports_of(layer) if name[0] == "claimcourt"]
    assert [(file, part) for file, part in own if part not in allowed] == []


@pytest.mark.parametrize("layer", CORE)
def test_the_core_imports_neither_torch_nor_openenv(layer):
    assert not {name[0] for _, name in imports_of(layer)} & {"torch", "openenv"}


def test_every_library_that_the_package_imports_is_declared():
    project = tomli.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    extras = [wanted for extra, wanted in project["optional-dependencies"].items() if extra != "dev"]
    declared = {canonicalize_name(Requirement(line).name) for line in chain(project["dependencies"], *extras)}
    used = {name[0] for layer in LAYERS for _, name in imports_of(layer)} - sys.stdlib_module_names
    # pydantic pins its own core, and verifiers cannot be installed beside openenv.
    used -= {"claimcourt", "pydantic_core", "verifiers"}
    homes = packages_distributions()
    assert [name for name in used if declared.isdisjoint(map(canonicalize_name, homes[name]))] == []


def test_the_command_line_starts_with_nothing_heavy():
    script = "import sys, claimcourt.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {*loaded.split()} & {"numpy", "pydantic", "torch", "openenv", "openai", "fastapi"}
