"""What a visitor can set in motion: deal a claim, take a step, and have an agent play."""

import asyncio
import logging
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from threading import Lock, Thread
from typing import Any

from anyio import to_thread

from claimcourt.agents.game import Agent, Game
from claimcourt.agents.registry import load_agent
from claimcourt.env.catalog import Catalog
from claimcourt.env.env import Env, read_options
from claimcourt.errors import ClaimcourtError, unknown
from claimcourt.lines.options import Detail
from claimcourt.web.allowance import Allowance
from claimcourt.web.hearings import Forecast, Hearing, Hearings, Visitor

BUILT_IN = {"reference": "The reference", "rules": "The checklist", "blind": "The blind agent"}

Models = Mapping[str, tuple[Agent, Detail]]
"""The operator's agents by their public names, each with the detail in which it reads a claim."""

_WATCHED_SEEDS = 10_000  # short enough to note down; a seed that is played stays secret, and is long
_log = logging.getLogger(__name__)


class Court:
    """A visitor only ever names a task and an agent that the operator put here. For the event loop only."""

    def __init__(self, catalog: Catalog, models: Models, offer_test: bool = False) -> None:
        self.catalog, self._offer_test = catalog, offer_test
        self._first = next((task for task in catalog if task not in Catalog()), None)
        """The task that the page opens on, where the operator has added one."""
        self.hearings = Hearings()
        self.agents = BUILT_IN | {name: name for name in models}
        """From each agent's name to what the page calls it."""
        self._models = {name: (*model, Allowance(name), Lock()) for name, model in models.items()}
        self._panel = Allowance("The panel")

    def deal(self, visitor: Visitor, task: str | None, seed: str | None) -> Hearing:
        return self.hearings.add(Hearing(visitor, self._game(task or self._first, seed)))

    async def step(self, hearing: Hearing, action: Mapping[str, Any]) -> None:
        game = hearing.game
        if game.episode.line.waits(action["action_type"]):
            with self._panel:
                await to_thread.run_sync(game.step, action)
        else:
            game.step(action)
        if (outcome := game.episode.outcome) and outcome.stated is not None:
            posterior = outcome.belief.payable if outcome.belief else None
            hearing.visitor.forecasts.append(Forecast(outcome.stated, outcome.payable, posterior))

    def watch(self, visitor: Visitor, agent: str, task: str | None, seed: str | None) -> Hearing:
        if agent not in self.agents:
            raise ClaimcourtError(unknown("agent", agent, self.agents))
        number = seed or secrets.randbelow(_WATCHED_SEEDS)
        if agent not in self._models:
            game = next(load_agent(agent).play([self._game(task, number)]))
            return self.hearings.add(Hearing(visitor, game, agent))
        last = self.hearings.get(visitor.watching)
        if last and last.working and last.agent == agent:  # as after a double click
            return last
        model, detail, allowance, turn = self._models[agent]
        hearing = Hearing(visitor, self._game(task, number, detail), agent)
        self._start(hearing, model, allowance, turn)
        return hearing

    def _start(self, hearing: Hearing, model: Agent, allowance: Allowance, turn: Lock) -> None:
        loop, game = asyncio.get_running_loop(), hearing.game
        with ExitStack() as attempt:
            attempt.enter_context(allowance)
            self.hearings.add(hearing)
            release = attempt.pop_all().close

        def play() -> None:
            try:
                with turn:  # a local model, or the operator's own code, may not be thread-safe
                    list(model.play([game]))
            except Exception as error:
                game.fail(f"{type(error).__name__}: {error}")
            if game.failure:
                _log.warning("%s could not finish a claim for a visitor: %s", hearing.agent, game.failure)
            if not loop.is_closed():
                loop.call_soon_threadsafe(release)
            hearing.working = False

        hearing.working = True
        Thread(target=play, daemon=True).start()  # a daemon, so that Ctrl-C does not wait for the model

    def _game(self, task: str | None, seed: str | int | None, detail: Detail = "full") -> Game:
        # `test`, so that a seed deals the claim that it does in `claimcourt eval`.
        options = read_options({"task_id": task, "seed": seed, "split": "test", "detail": detail})
        if self.catalog.line(options.task_id).size("test") is not None and not self._offer_test:
            options = options.model_copy(update={"split": "train"})  # a verdict gives away the row's label
        return Game(Env(self.catalog).start(options))
