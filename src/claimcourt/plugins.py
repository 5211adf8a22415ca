"""Importing a user's own agent or line by name."""

import pkgutil
import sys
from pathlib import Path
from typing import Any

from claimcourt.errors import ClaimcourtError, quoted


def import_object(target: str) -> Any:
    """`module:object` or `folder/file.py:object`, looking in the working folder too."""
    module, _, name = target.rpartition(":")
    if not (module and name):
        raise ClaimcourtError(f"Your own code is named py:module:object, not {quoted('py:' + target)}.")
    folder = Path.cwd()
    if module.endswith(".py"):
        folder, module = Path(module).resolve().parent, Path(module).stem
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    try:
        return pkgutil.resolve_name(f"{module}:{name}")
    except Exception as error:  # importing runs the user's code, which may raise anything
        raise ClaimcourtError(f"Cannot load py:{target}: {type(error).__name__}: {error}") from error
