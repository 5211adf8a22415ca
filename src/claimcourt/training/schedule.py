"""Which claim each slot of each update gets: the same in any process, and after any restart."""

from random import Random

from claimcourt.agents import baselines
from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.dealer import Dealer
from claimcourt.lines.fraud.options import Difficulty
from claimcourt.training.recipe import Recipe

# The share of the run at which each stage ends. After the last comes the whole docket, since a
# model that met only slices would learn their base rates.
CURRICULUM: dict[Difficulty, float] = {"easy": 0.1, "medium": 0.2, "hard": 0.25}


class Schedule:
    def __init__(self, recipe: Recipe, env_url: str | None = None) -> None:
        self._seed = recipe.seed
        self._stages = CURRICULUM if recipe.curriculum else {}
        dealers = [_dealer(recipe, task, env_url) for task in recipe.tasks]
        self._dealers = {
            stage: [dealer.for_training(stage) for dealer in dealers] for stage in (None, *self._stages)
        }
        self._served = env_url is not None
        self._unconfirmed: list[Game] = []
        self.lines = {task: dealer.line for task, dealer in zip(recipe.tasks, dealers, strict=True)}

    def rng(self, *place: object) -> Random:
        return Random(f"{self._seed}/{place}")

    def deal(self, update: int | None, slot: int, progress: float = 1.0) -> Game:
        """Tasks take turns. The update None is the fixed set on which progress is measured."""
        dealers = self._dealers[next((stage for stage, end in self._stages.items() if progress < end), None)]
        game = dealers[((update or 0) + slot) % len(dealers)].deferred(self.rng(update, slot).getrandbits(53))
        if self._served:
            self._unconfirmed.append(game)
        return game

    def confirm(self) -> None:
        """Have the server play what was dealt since the last call. Nothing learned is to be kept before."""
        games, self._unconfirmed = self._unconfirmed, []
        self._dealers[None][0].confirm(games)


def _dealer(recipe: Recipe, task: str, env_url: str | None) -> Dealer:
    claims = recipe.model_dump(include={"book", "detail", "reward"})
    dealer = Dealer.of(env_url, task=task, split="train", **claims)
    if env_url is not None:  # a server may withhold the claims on which the run is to be evaluated
        Dealer.of(env_url, task=task, split="test", book=recipe.book)
    if recipe.imitation and not dealer.has_book and dealer.line.size("train") is None:
        raise ClaimcourtError(f"{task} is one fixed claim, with no reference to imitate.")
    if recipe.advantages == "exact" and not dealer.has_book:
        raise ClaimcourtError(f"{task} has no book, so its moves have no exact advantages.")
    return dealer


def teacher(game: Game) -> baselines.Pick:
    """The reference, or gradient boosting on a table."""
    if game.episode.case.plan:
        return baselines.reference(game, thorough=False)
    from claimcourt.agents import boosting

    return boosting.pick(game)
