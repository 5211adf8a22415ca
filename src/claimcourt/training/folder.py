"""A training run's folder: what it is a run of, and whether this run may write there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from claimcourt import __version__
from claimcourt.errors import ClaimcourtError
from claimcourt.inputs import read_stored
from claimcourt.saving import locked, write

RECIPE = "recipe.json"


class About(BaseModel):
    """`recipe.json`."""

    format: Literal[1] = 1
    version: str = __version__
    recipe: dict[str, Any]
    digests: dict[str, str]
    """Of each task's book or table."""


def check_free(folder: Path, about: About) -> None:
    if folder.is_file():
        raise ClaimcourtError(f"{folder} is a file, and a run needs a folder; choose another --out.")
    if (folder / RECIPE).exists():
        held = read_stored(folder / RECIPE, About)
        theirs, ours = (run.recipe | {"book or table": run.digests} for run in (held, about))
        for name in ours:
            if theirs.get(name) != ours[name]:
                raise ClaimcourtError(
                    f"{folder} holds a run that differs in {name} ({theirs.get(name)}, not {ours[name]}); "
                    "choose a new --out."
                )
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise ClaimcourtError(f"{folder} is not empty and holds no training run; choose a new --out.")


@contextmanager
def reserved(folder: Path, about: About) -> Iterator[None]:
    """Keep the folder for this run, and for this process alone."""
    with locked(folder):
        check_free(folder, about)  # another run may have come and gone while the model loaded
        if not (folder / RECIPE).exists():
            write(folder / RECIPE, about.model_dump_json(indent=1))
        yield
