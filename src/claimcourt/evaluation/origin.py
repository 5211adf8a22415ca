"""How an `hf:` folder was trained, which tells the seeds of one recipe from other recipes."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from claimcourt.agents.identity import hash_of
from claimcourt.agents.local.adapter_info import read_adapter_info
from claimcourt.env.catalog import Catalog
from claimcourt.env.own_reward import RewardSource
from claimcourt.inputs import read_stored

RECIPE = "recipe.json"
_NOT_LEARNED = ("model", "seed", "tasks", "book", "eval_episodes")


class Origin(BaseModel):
    model_config = ConfigDict(frozen=True)

    recipe: str
    """A hash of the training's settings, less its seed, and of those of any training that it went on from."""
    seeds: tuple[int, ...]
    """The seed of each of those trainings, the latest first."""


class _Stored(BaseModel):
    """What is needed of `recipe.json`. Its own class needs torch."""

    recipe: dict[str, Any]
    digests: dict[str, str]
    editions: dict[str, int] = {}
    weights: str | None = None
    own_reward: RewardSource | None = None

    def taught(self) -> tuple[object, ...]:
        """All but the seed and the starting model. A book, table or reward counts by its content."""
        shipped = Catalog()
        tasks = [
            (task in shipped and task, d, self.editions.get(task, 1)) for task, d in self.digests.items()
        ]
        settings = {name: value for name, value in self.recipe.items() if name not in _NOT_LEARNED}
        return settings, tasks, self.own_reward and self.own_reward.digest


def origin_of(agent: str) -> Origin | None:
    """None unless `agent` names a folder that `claimcourt train` wrote."""
    kind, _, start = agent.partition(":")
    trainings: dict[Path, _Stored] = {}
    while kind == "hf" and read_adapter_info(Path(start)):
        if not (path := Path(start, RECIPE).resolve()).is_file() or path in trainings:
            break
        trainings[path] = last = read_stored(path, _Stored)
        start = str(last.recipe.get("model"))
    if not trainings:
        return None
    return Origin(
        recipe=hash_of([each.taught() for each in trainings.values()], last.weights or start),
        seeds=tuple(each.recipe.get("seed", 0) for each in trainings.values()),
    )
