"""The agents that follow from the book: the best there is, the best without looking, and chance."""

import random
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.types import Choice, Line
from claimcourt.world.plan import Plan

Pick = tuple[Choice, float | None]
"""A menu choice, with a confidence where it decides."""


@dataclass(frozen=True)
class Scripted:
    """An agent that is a plain function of the game so far."""

    pick: Callable[[Game], Pick]

    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        for game in games:
            while not game.done:
                game.choose(*self.pick(game))
            yield game


def reference(game: Game, thorough: bool = True) -> Pick:
    """The best policy. Unless `thorough`, it raises only the one flag that a denial needs."""
    case, plan = game.episode.case, _plan(game)
    check = plan.check(case.opened, case.findings, case.steps)
    if check is None:
        return _conclude(game, thorough)
    return _entries(game.episode.line).checks[check], None


def blind(game: Game) -> Pick:
    """The best decision from the intake alone."""
    return _conclude(game, thorough=True)


def chance(game: Game) -> Pick:
    """Any entry of the menu. Its picks depend on the claim's id and not on its truth."""
    rng = random.Random(f"{game.observation.claim_id}/{len(game.turns)}")
    menu = game.menu()
    first = rng.choice(sorted({choice.words[0] for choice in menu}))
    choice = rng.choice([choice for choice in menu if choice.words[0] == first])
    return choice, round(rng.random(), 2) if choice.decision else None


def _conclude(game: Game, thorough: bool) -> Pick:
    case, world, entries = game.episode.case, _plan(game).world, _entries(game.episode.line)
    stop = world.stop(case.opened, case.findings, case.steps)
    stakes = world.stakes
    if (
        not stakes.approves[stop.decision]
        if thorough
        else stakes.ungrounded[stop.decision] and not case.flags
    ):
        found = world.found(case.opened, case.findings)
        for flag, choice in entries.flags.items():
            if flag in found and flag not in case.flags:
                return choice, None
    return entries.decisions[stakes.names[stop.decision]], stop.confidence


def _plan(game: Game) -> Plan:
    plan = game.episode.case.plan
    if plan is None:
        raise ClaimcourtError(
            f"{game.episode.task.task_id} has no book, so it has no reference or blind agent."
        )
    return plan


@dataclass(frozen=True)
class _Entries:
    checks: dict[str, Choice]
    flags: dict[str, Choice]
    decisions: dict[str, Choice]


@cache
def _entries(line: Line) -> _Entries:
    return _Entries(
        {choice.check: choice for choice in line.menu if choice.check},
        {choice.flag: choice for choice in line.menu if choice.flag},
        {choice.decision: choice for choice in line.menu if choice.decision},
    )
