"""Importing a user's own agent, line or reward by name, and telling what it is and where it failed."""

import hashlib
import inspect
import pkgutil
import sys
import traceback
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import ModuleType
from typing import Any

from claimcourt.errors import ClaimcourtError, quoted

_RAN: dict[Path, bytes] = {}
"""What each file held when it was last run."""


def import_object(target: str, *, fresh: bool = False) -> Any:
    """`module:object` or `folder/file.py:object`, looking in the working folder too.

    With `fresh`, a file that has changed is run again: unlike a module, its author cannot reload it.
    """
    module, _, name = target.rpartition(":")
    if not (module and name):
        raise ClaimcourtError(f"Your own code is named py:module:object, not {quoted('py:' + target)}.")
    file = Path(module).resolve() if module.endswith(".py") else None
    folder = str(file.parent if file else Path.cwd())
    if folder not in sys.path:
        sys.path.insert(0, folder)
    try:
        return pkgutil.resolve_name(f"{_loaded(file, fresh) if file else module}:{name}")
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise ClaimcourtError(f"Cannot load py:{target}: {type(error).__name__}: {error}") from error


def module_of(target: str) -> ModuleType:
    """The one that `import_object` found this target in."""
    module = target.rpartition(":")[0]
    return sys.modules[_module_name(Path(module).resolve()) if module.endswith(".py") else module]


def target_of(function: Any) -> str | None:
    """Its own `module:name`. None where that leads elsewhere, as from a wrapper to what it wraps."""
    try:
        target = f"{function.__module__}:{function.__qualname__}"
        return target if pkgutil.resolve_name(target) == function else None
    except (AttributeError, ImportError, ValueError):
        return None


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


def _module_name(file: Path) -> str:
    """From the whole path: `agent.py` is a common name."""
    return f"claimcourt_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:16]}"


def _loaded(file: Path, fresh: bool) -> str:
    """Run a file, and give its module's name."""
    name = _module_name(file)
    if file not in _RAN or (fresh and _RAN[file] != file.read_bytes()):
        _RAN.pop(file, None)
        code, spec = file.read_bytes(), spec_from_file_location(name, file)
        assert spec, "every .py file has one"
        sys.modules[name] = module_from_spec(spec)
        # Not by its loader, whose cache misses an edit of the same length within a second.
        exec(compile(code, file, "exec"), vars(sys.modules[name]))
        _RAN[file] = code
    return name
