"""Importing a user's own agent, line or reward by name, and telling what it is and where it failed."""

import hashlib
import inspect
import pkgutil
import sys
import traceback
from functools import cache
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

from claimcourt.errors import ClaimcourtError, quoted


def import_object(target: str) -> Any:
    """`module:object` or `folder/file.py:object`, looking in the working folder too."""
    module, _, name = target.rpartition(":")
    if not (module and name):
        raise ClaimcourtError(f"Your own code is named py:module:object, not {quoted('py:' + target)}.")
    file = Path(module).resolve() if module.endswith(".py") else None
    folder = str(file.parent if file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return pkgutil.resolve_name(f"{_loaded(file) if file else module}:{name}")
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise ClaimcourtError(f"Cannot load py:{target}: {type(error).__name__}: {error}") from error


def source_of(function: Any) -> str:
    try:
        return inspect.getsource(function)
    except (OSError, TypeError):  # generated, built in, or typed at a prompt
        return ""


def module_digest(thing: Any) -> str | None:
    """Of the file that defines it, where there is one."""
    file = getattr(inspect.getmodule(thing), "__file__", None)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest()[:16] if file and Path(file).is_file() else None


def raised(error: Exception) -> str:
    """An exception in one line, with the last place in the file that was called: its author's own line."""
    frames = traceback.extract_tb(error.__traceback__)
    called = frames[min(1, len(frames) - 1)].filename
    frame = next(frame for frame in reversed(frames) if frame.filename == called)
    said = " ".join(str(error)[:200].split())
    return f"{type(error).__name__}: {said} ({Path(frame.filename).name}, line {frame.lineno})"


@cache
def _loaded(file: Path) -> str:
    """Run a file, and give its module's name. That comes from the whole path: `agent.py` is a common name."""
    name = f"claimcourt_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:16]}"
    spec = spec_from_file_location(name, file)
    assert spec and spec.loader, "every .py file has one"
    sys.modules[name] = module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return name
