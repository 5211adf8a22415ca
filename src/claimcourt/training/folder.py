"""A training run's folder: what it is a run of, and whether this run may write there."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from claimcourt import __version__
from claimcourt.agents.identity import weights_digest
from claimcourt.env.catalog import Catalog
from claimcourt.env.own_reward import RewardSource, source_of_reward
from claimcourt.errors import ClaimcourtError
from claimcourt.inputs import read_stored
from claimcourt.lines.types import Line
from claimcourt.saving import locked, write
from claimcourt.training.history import check_checkpoint
from claimcourt.training.recipe import Recipe

RECIPE = "recipe.json"


class TrainingManifest(BaseModel):
    """`recipe.json`. Format 1 has no `editions` and no `weights`."""

    format: Literal[1, 2] = 2
    version: str = __version__
    recipe: dict[str, Any]
    digests: dict[str, str]
    """Of each task's book or table."""
    editions: dict[str, int] = {}
    """Of each task's line, where 1 may be left out."""
    weights: str | None = None
    """A hash of the model that the run began from, where that is a folder."""
    own_reward: RewardSource | None = None

    @classmethod
    def of(cls, recipe: Recipe, lines: Mapping[str, Line]) -> "TrainingManifest":
        return cls(
            recipe=recipe.model_dump(mode="json"),
            digests={task: line.digest for task, line in lines.items()},
            editions={task: line.edition for task, line in lines.items()},
            weights=weights_digest(f"hf:{recipe.model}"),
            own_reward=source_of_reward(recipe.reward),
        )

    def difference(self, other: "TrainingManifest") -> str | None:
        """The first term in which the two differ. What lies in a file counts by its content, not its path."""
        by_weights = bool(self.weights and other.weights)
        ours, theirs = self._terms(by_weights), other._terms(by_weights)
        for name in ours | theirs:
            if ours.get(name) != theirs.get(name):
                return f"{name} ({ours.get(name)}, not {theirs.get(name)})"
        return None

    def _terms(self, by_weights: bool) -> dict[str, Any]:
        # A setting that is newer than the run had its default there.
        recipe = Recipe.model_construct().model_dump(mode="json") | self.recipe
        tasks = recipe.pop("tasks")
        del recipe["book"]
        model = recipe.pop("model")
        return {
            "tasks": [task if task in Catalog() or task.startswith("py:") else "a table" for task in tasks],
            "the edition of its claims": [self.editions.get(task, 1) for task in tasks],
            "book or table": [self.digests.get(task) for task in tasks],
            **({"the weights that it began from": self.weights} if by_weights else {"model": model}),
            **recipe,
            "the reward's code": self.own_reward and self.own_reward.digest,
        }


def check_free(folder: Path, manifest: TrainingManifest) -> None:
    """Refuse a folder in which this run would overwrite anything that it cannot take up from."""
    if folder.is_file():
        raise ClaimcourtError(f"{folder} is a file, and a run needs a folder; choose another --out.")
    if (folder / RECIPE).exists():
        if difference := read_stored(folder / RECIPE, TrainingManifest).difference(manifest):
            raise ClaimcourtError(f"{folder} holds a run that differs in {difference}; choose a new --out.")
        check_checkpoint(folder)
    elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
        raise ClaimcourtError(f"{folder} is not empty and holds no training run; choose a new --out.")


@contextmanager
def reserved(folder: Path, manifest: TrainingManifest) -> Iterator[None]:
    """Keep the folder for this run, and for this process alone."""
    with locked(folder):
        check_free(folder, manifest)  # another run may have come and gone while the model loaded
        if not (folder / RECIPE).exists():
            write(folder / RECIPE, manifest.model_dump_json(indent=1))
        yield
