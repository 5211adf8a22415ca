"""From a choice of claims to their games."""

from typing import Any

from pydantic import ValidationError

from claimcourt.agents.game import Game
from claimcourt.env.catalog import open_task
from claimcourt.env.episode import Episode
from claimcourt.env.gaming import History
from claimcourt.errors import ClaimcourtError, explain
from claimcourt.evaluation.settings import Claims


class Dealer:
    """Options that do not fit the task are refused here, before anything is loaded or written."""

    def __init__(self, claims: Claims, env_url: str | None = None) -> None:
        catalog, task_id = open_task(claims.task, claims.book)
        self.line, self.options, self._env_url = catalog.line(task_id), claims.options(task_id), env_url
        self.seeds = claims.seeds(self.line.size(claims.split))
        self.episode(self.seeds[0])

    @classmethod
    def of(cls, env_url: str | None = None, /, **claims: Any) -> "Dealer":
        """`claims` are the fields of `Claims`, which are the options of `claimcourt eval`."""
        try:
            chosen = Claims.model_validate(claims)
        except ValidationError as error:
            raise ClaimcourtError(explain(error, "Bad option")) from None
        return cls(chosen, env_url)

    def game(self, seed: int) -> Game:
        if self._env_url is None:
            return Game(self.episode(seed))
        from claimcourt.agents.seat import RemoteSeat

        return Game(self.episode(seed), RemoteSeat(self._env_url))

    def episode(self, seed: int) -> Episode:
        # Alone in its history, so that no score depends on the order of play.
        return Episode(self.line, self.options, seed, History())
