"""From a choice of claims to their games."""

from copy import copy
from typing import Any

from claimcourt.agents.game import Game
from claimcourt.env.episode import Episode
from claimcourt.env.sources import open_task
from claimcourt.evaluation.settings import Claims
from claimcourt.inputs import validated
from claimcourt.lines.options import Difficulty


class Dealer:
    """Options or a server that do not fit the task are refused, before anything is loaded or written."""

    def __init__(self, claims: Claims, env_url: str | None = None) -> None:
        catalog, task_id = open_task(claims.task, claims.book)
        self.line, self.options, self._env_url = catalog.line(task_id), claims.options(task_id), env_url
        self.seeds = claims.seeds(self.line.size(claims.split))
        self.has_book = self.episode(self.seeds[0]).case.plan is not None
        if env_url is not None:
            self.game(self.seeds[0]).abandon()

    @classmethod
    def of(cls, env_url: str | None = None, /, **claims: Any) -> "Dealer":
        """`claims` are the fields of `Claims`, which are the options of `claimcourt eval`."""
        return cls(validated(Claims, claims), env_url)

    def for_training(self, difficulty: Difficulty | None = None) -> "Dealer":
        """These claims, or those of one difficulty, scored by default without the noise of outcomes."""
        dealer, options = copy(self), self.options
        offered = self.line.schemes(self.line.tasks[options.task_id])
        reward = options.reward or ("expected" if "expected" in offered else None)
        changes = {"reward": reward, "difficulty": difficulty or options.difficulty}
        dealer.options = options.model_copy(update=changes)
        dealer.episode(self.seeds[0])
        return dealer

    def game(self, seed: int) -> Game:
        if self._env_url is None:
            return Game(self.episode(seed))
        from claimcourt.agents.seat import RemoteSeat

        return Game(self.episode(seed), RemoteSeat(self._env_url))

    def episode(self, seed: int) -> Episode:
        return Episode(self.line, self.options, seed)
