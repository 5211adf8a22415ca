"""Which claim each slot of each update gets: the same in any process, and after any restart."""

from random import Random

from claimcourt.agents import baselines
from claimcourt.agents.game import Game
from claimcourt.env.catalog import open_task
from claimcourt.env.episode import Episode
from claimcourt.env.gaming import History
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.options import Difficulty, Options
from claimcourt.lines.types import Line
from claimcourt.training.recipe import Recipe

# The share of the run at which each stage ends. After the last comes the whole docket, since a
# model that met only slices would learn their base rates.
CURRICULUM: dict[Difficulty, float] = {"easy": 0.1, "medium": 0.2, "hard": 0.25}


class Dealer:
    def __init__(self, recipe: Recipe, env_url: str | None = None) -> None:
        self._recipe, self._env_url = recipe, env_url
        self.tasks: dict[str, tuple[Line, Options]] = {}
        for task in recipe.tasks:
            catalog, task_id = open_task(task, recipe.book)
            line = catalog.line(task_id)
            offered = line.schemes(line.tasks[task_id])
            reward = recipe.reward or ("expected" if "expected" in offered else None)
            options = Options(task_id=task_id, detail=recipe.detail, reward=reward)
            episode = Episode(line, options, 0, History())
            if recipe.imitation and not episode.case.plan and line.size("train") is None:
                raise ClaimcourtError(f"{task} is one fixed claim, with no reference to imitate.")
            if recipe.curriculum and ("difficulty" not in line.slicers or episode.task.is_slice):
                raise ClaimcourtError(f"{task} has no difficulties to make a curriculum of.")
            self.tasks[task] = line, options

    def dice(self, *place: object) -> Random:
        return Random(f"{self._recipe.seed}/{place}")

    def deal(self, update: int | None, slot: int, progress: float = 1.0) -> Game:
        """Tasks take turns. The update None is the fixed set on which progress is measured."""
        line, options = list(self.tasks.values())[((update or 0) + slot) % len(self.tasks)]
        if self._recipe.curriculum:
            stage = next((stage for stage, end in CURRICULUM.items() if progress < end), None)
            options = options.model_copy(update={"difficulty": stage})
        episode = Episode(line, options, self.dice(update, slot).getrandbits(53), History())
        if self._env_url is None:
            return Game(episode)
        from claimcourt.client import RemoteSeat

        return Game(episode, RemoteSeat(self._env_url))


def teacher(game: Game) -> baselines.Pick:
    """The reference, or gradient boosting on a table."""
    if game.episode.case.plan:
        return baselines.reference(game, thorough=False)
    from claimcourt.agents import boosting

    return boosting.pick(game)
