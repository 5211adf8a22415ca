"""What a visitor can set in motion: deal a claim, take a step, and have an agent play."""

import asyncio
import logging
import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from threading import Lock, Thread

from anyio import to_thread

from claimcourt.agents.baselines import Scripted
from claimcourt.agents.game import Agent, Game
from claimcourt.agents.registry import load_agent
from claimcourt.env.catalog import Catalog
from claimcourt.env.env import Env, read_options
from claimcourt.errors import ClaimcourtError, quoted, unknown
from claimcourt.evaluation.manifest import TABLE
from claimcourt.lines.actions import ParsedAction
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.options import Detail
from claimcourt.web.allowance import Allowance
from claimcourt.web.sessions import Alert, Forecast, PageSession, PageSessions, Visitor

BUILT_IN = {"reference": "The reference", "rules": "The checklist", "blind": "The blind agent"}

Models = Mapping[str, tuple[Agent, Detail]]
"""The operator's agents by their public names, each with the detail in which it reads a claim."""

_WATCHED_SEEDS = 10_000  # short enough to note down; a seed that is played stays secret, and is long
_log = logging.getLogger(__name__)


class Courtroom:
    """A visitor only ever names a task and an agent that the operator put here. For the event loop only."""

    def __init__(self, catalog: Catalog, models: Models, offer_test: bool = False) -> None:
        self.catalog, self._offer_test = catalog, offer_test
        self._first = next((task for task in catalog if task not in Catalog()), None)
        """The task that the page opens on, where the operator has added one."""
        self.sessions = PageSessions()
        self.agents = BUILT_IN | {name: name for name in models}
        """From each agent's name to what the page calls it."""
        self._models = {name: (*model, Allowance(name), Lock()) for name, model in models.items()}
        self._panel = Allowance("The panel")
        self._untrained = {
            (name, task_id)
            for name, (model, _) in models.items()
            if hasattr(model, "can_play")
            for task_id, line in catalog.items()
            if not model.can_play(line)
        }
        """Each local model, with each task whose decisions it never learned."""

    def deal(self, visitor: Visitor, task: str | None, seed: str | None, leaving: str = "") -> PageSession:
        """A claim that the visitor has open comes first, unless it is the one that they are `leaving`."""
        game, last = self._game(task or self._first, seed), self.sessions.get(visitor.playing)
        if last and last.id != leaving and not last.game.done:
            if last.in_progress:
                text = "You have this claim open. Decide it, or leave it with “Try another kind of claim”."
                last.alert = Alert(text, 409)
                return last
            if _answers(last, game, seed):
                return last
        return self.sessions.add(PageSession(visitor, game))

    def players(self, task_id: str) -> list[str]:
        """The agents that can play a task."""
        line = self.catalog.line(task_id)
        booked = "expected" in line.schemes(line.tasks[task_id])
        able = {
            "reference": booked,
            "blind": booked,
            "greedy": booked,
            "counting": booked,
            "rules": isinstance(line, FraudLine),
            "boosting": line.name == TABLE,
            "playbook": line.name == TABLE,
        }
        for name, (model, *_) in self._models.items():
            if not isinstance(model, Scripted):  # a model's folder may be called `rules`, too
                able[name] = (name, task_id) not in self._untrained
        return [agent for agent in self.agents if able.get(agent, True)]

    async def step(self, session: PageSession, parsed: ParsedAction) -> None:
        game, session.visitor.playing = session.game, session.id
        if game.episode.line.waits(parsed.call.name):
            with self._panel:
                await to_thread.run_sync(game.play, parsed)
        else:
            game.play(parsed)
        if outcome := game.episode.outcome:
            posterior = outcome.belief.payable if outcome.belief else None
            forecast = (
                None if outcome.stated is None else Forecast(outcome.stated, outcome.payable, posterior)
            )
            session.replayed = not session.visitor.learn(game.observation.claim_id, forecast)

    def watch(self, visitor: Visitor, agent: str, task: str | None, seed: str | None) -> PageSession:
        if agent not in self.agents:
            raise ClaimcourtError(unknown("agent", agent, self.agents))
        detail = self._models[agent][1] if agent in self._models else "full"
        game = self._game(task, seed or str(secrets.randbelow(_WATCHED_SEEDS)), detail)
        if agent not in self.players(task_id := game.episode.task.task_id):
            raise ClaimcourtError(
                f"{self.agents[agent]} cannot play {task_id}; choose another agent or task."
            )
        if agent not in self._models:
            return self.sessions.add(PageSession(visitor, next(load_agent(agent).play([game])), agent))
        last = self.sessions.get(visitor.watching)
        if last and last.working and last.agent == agent and _answers(last, game, seed):
            return last
        model, _, allowance, turn = self._models[agent]
        session = PageSession(visitor, game, agent)
        self._start(session, model, allowance, turn)
        return session

    def _start(self, session: PageSession, model: Agent, allowance: Allowance, turn: Lock) -> None:
        loop, game = asyncio.get_running_loop(), session.game
        with ExitStack() as attempt:
            attempt.enter_context(allowance)
            self.sessions.add(session)
            release = attempt.pop_all().close

        def play() -> None:
            try:
                with turn:  # a local model, or the operator's own code, may not be thread-safe
                    list(model.play([game]))
            except Exception as error:
                game.fail(f"{type(error).__name__}: {error}")
            if game.failure:
                _log.warning("%s could not finish a claim for a visitor: %s", session.agent, game.failure)
            if not loop.is_closed():
                loop.call_soon_threadsafe(release)
            session.working = False

        session.working = True
        Thread(target=play, daemon=True).start()  # a daemon, so that Ctrl-C does not wait for the model

    def _game(self, task: str | None, seed: str | None, detail: Detail = "full") -> Game:
        if seed and not (seed.isascii() and seed.isdecimal() and len(seed) <= 20 and int(seed) < 2**64):
            raise ClaimcourtError(f"A seed is a whole number from 0 to {2**64 - 1}, and not {quoted(seed)}.")
        # `test`, so that a seed deals the claim that it does in `claimcourt eval`.
        options = read_options({"task_id": task, "seed": seed, "split": "test", "detail": detail})
        if self.catalog.line(options.task_id).size("test") is not None and not self._offer_test:
            options = options.model_copy(update={"split": "train"})  # a verdict gives away the row's label
        return Game(Env(self.catalog).start(options))


def _answers(session: PageSession, wanted: Game, seed: str | None) -> bool:
    """Whether this session is what was asked for, as after a double click. With no seed, any claim is."""
    has, asked = session.game.episode, wanted.episode
    return has.task == asked.task and (seed is None or has.seed == asked.seed)
