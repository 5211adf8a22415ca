"""From a choice of claims to their games."""

from collections.abc import Iterable, Iterator
from copy import copy
from typing import Any

from claimcourt.agents.game import Game
from claimcourt.env.episode import Episode
from claimcourt.env.own_reward import OwnReward, is_own
from claimcourt.env.sources import open_task
from claimcourt.evaluation.settings import Claims
from claimcourt.inputs import validated
from claimcourt.lines.fraud.options import Difficulty


class Dealer:
    """Options or a server that do not fit the task are refused, before anything is loaded or written."""

    def __init__(self, claims: Claims, env_url: str | None = None) -> None:
        catalog, task_id = open_task(claims.task, claims.book)
        self.line, self.options = catalog.line(task_id), claims.options(task_id)
        self.seeds = claims.seeds(self.line.size(claims.split))
        self.has_book = self.episode(self.seeds[0]).case.plan is not None
        self._own_reward = OwnReward(str(claims.reward)) if is_own(claims.reward) else None
        if self._own_reward:  # undecided episodes are rare, so a function that forgot them would fail late
            self._scored(Game(self.episode(self.seeds[0]))).abandon()
        self._server = None
        if env_url is not None:
            from claimcourt.agents.replay import Replayer

            self._server = Replayer(env_url, self.episode(self.seeds[0]))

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
        """On a server, each of its steps waits for the reply."""
        if not self._server:
            return self.deferred(seed)
        game = self._server.game(self.episode(seed))
        game.open_session()
        return self._scored(game)

    def deferred(self, seed: int) -> Game:
        """A game that the server plays only in `confirm` or `confirmed`. Until then it must not count."""
        return self._scored((self._server.game if self._server else Game)(self.episode(seed)))

    def _scored(self, game: Game) -> Game:
        game.own_reward = self._own_reward
        return game

    def confirm(self, games: Iterable[Game]) -> None:
        if self._server:
            self._server.confirm(games)

    def confirmed(self, games: Iterator[Game], most: int | None = None) -> Iterator[Game]:
        return self._server.confirmed(games, most) if self._server else games

    def episode(self, seed: int) -> Episode:
        return Episode(self.line, self.options, seed)
