import ast
import subprocess
import sys
from pathlib import Path

import pytest

import claimcourt

PACKAGE = Path(claimcourt.__file__).parent
LAYERS = ["errors", "files", "plugins", "world", "lines", "env", "agents", "evaluation", "training"]


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, f"{path} has a relative import"
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        else:
            continue
        yield from (name.split(".")[1] for name in names if name.startswith("claimcourt."))


@pytest.mark.parametrize("layer", LAYERS)
def test_a_layer_imports_only_those_below_it(layer):
    allowed = {"__version__", *LAYERS[: LAYERS.index(layer) + 1]}
    paths = [*PACKAGE.glob(f"{layer}.py"), *PACKAGE.glob(f"{layer}/**/*.py")]
    assert paths
    assert [(path.name, part) for path in paths for part in imported_parts(path) if part not in allowed] == []


def test_the_command_line_starts_with_nothing_heavy():
    script = "import sys, claimcourt.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not {*loaded.split()} & {"numpy", "pydantic", "torch", "openenv", "openai", "fastapi"}
