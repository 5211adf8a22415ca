"""The price of each move of a finished episode: the value of every move that was open, and what it lost.

A move's value is the `expected` reward still to come, given what had been seen and the best play afterwards.
It loses the best value less its own. That is never negative, and holds no luck in what a check showed.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from claimcourt.env import rewards
from claimcourt.env.episode import Episode
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.fraud.tools import PANEL_COST, UNSUPPORTED_FLAG, ConveneDebatePanel
from claimcourt.lines.types import Choice, Line, StepResult
from claimcourt.world.plan import Plan, Values
from claimcourt.world.world import Stakes, World

Kind = Literal["check", "flag", "idle", "illegal", "decision", "no decision"]
"""`idle` showed nothing new: the panel, a payout estimate, a repeat, or a question with no answer."""

_DUST = 1e-11
_REMEMBERED = 2048
_FEES = {ConveneDebatePanel.name: PANEL_COST}
"""What the entries of a menu cost that are not checks of the book."""


class Parts(NamedTuple):
    investigating: float = 0.0
    """A worse check than the best, a wasted step, or stopping while a check was worth its cost."""
    deciding: float = 0.0
    """A worse decision than the evidence called for, and penalties."""
    misstating: float = 0.0
    """The squared distance between the stated probability and the posterior."""


_NOTHING = Parts()


class Price(NamedTuple):
    kind: Kind
    move: str | None
    """The check, flag or decision that was made, as `names` spells them."""
    best: str
    """The name of the best move."""
    value: float
    """Of the best play from here."""
    values: tuple[float, ...]
    """Of each entry of the line's `menu`, a decision being made with the exact probability."""
    parts: Parts
    luck: float
    """How much better it came out than its value: in what a check showed, or in the truth at the end."""

    @property
    def lost(self) -> float:
        return sum(self.parts)


def prices(episode: Episode) -> list[Price]:
    """One for each step, and one more where the episode was abandoned."""
    if episode.outcome is None:
        raise ClaimcourtError("Moves are priced only once the episode is over.")
    if episode.case.plan is None:
        raise ClaimcourtError(f"{episode.task.task_id} has no book, so its moves have no price.")
    return list(_Pricing(episode, episode.outcome, episode.case.plan))


def history(episode: Episode) -> Hashable:
    """All that a finished episode's prices depend on, beside its plan."""
    case, outcome = episode.case, episode.outcome
    assert outcome and case.plan
    settlement = outcome.settlement
    return (
        (episode.line, episode.task.max_steps, case.plan.world.known(case.opened, case.findings)),
        tuple([(result.cost, result.illegal, opened, raised) for result, opened, raised in episode.trail]),
        (*case.flags, settlement.decision, outcome.stated, outcome.payable),
        (settlement.payoff, settlement.penalty, *settlement.payoffs),
    )


@lru_cache(16)
def names(line: Line) -> tuple[str, ...]:
    """Of each entry of its menu: `check policy`, `flag late_report`, `decide deny_claim`, `panel`."""
    return tuple(map(_name, line.menu))


def _name(choice: Choice) -> str:
    for verb, what in (("check", choice.check), ("flag", choice.flag), ("decide", choice.decision)):
        if what:
            return f"{verb} {what}"
    return " ".join(choice.words)


class _State(NamedTuple):
    turns: int
    opened: int
    flags: tuple[str, ...]
    values: Values


class _Pricing:
    """The plan knows neither the flags raised nor, unless its book limits turns, the steps left.

    So a flag bears the penalty that it did bring, and a shortage of steps falls on the last one.
    The losses still add up, in expectation, to exactly the reference's reward less the agent's.
    """

    def __init__(self, episode: Episode, outcome: rewards.Outcome, plan: Plan) -> None:
        self.episode, self.outcome, self.case, self.world = episode, outcome, episode.case, plan.world
        findings, flags = self.case.findings, tuple(self.case.flags)
        self.states = [
            _State(turns, opened, flags[:raised], plan.values(opened, findings, turns))
            for turns, (_, opened, raised) in enumerate([(None, 0, 0), *episode.trail])
        ]
        self.fines = {flag: UNSUPPORTED_FLAG for flag in flags if flag not in self.states[-1].values.found}

    def __iter__(self) -> Iterator[Price]:
        for (result, _, _), (state, after) in zip(self.episode.trail, pairwise(self.states), strict=True):
            if after.turns == self.episode.task.max_steps:
                yield self._ending(state, result.cost)
                return
            yield self._step(state, result, after)
        yield self._ending(self.states[-1], 0.0)

    def _step(self, state: _State, result: StepResult, after: _State) -> Price:
        values = state.values
        if after.opened != state.opened:
            check = _check(self.world, state.opened, after.opened, result.cost)
            value = values.checks[check] + self.world.costs[check] - result.cost
            luck = after.values.best - result.cost - value
            return self._price(state, "check", f"check {check}", _parts(values.best - value), luck)
        wasted = values.best - values.idle + result.cost
        if after.flags != state.flags:
            flag = after.flags[-1]
            return self._price(state, "flag", f"flag {flag}", _parts(wasted, self.fines.get(flag, 0.0)))
        return self._price(state, "illegal" if result.illegal else "idle", None, _parts(wasted))

    def _ending(self, state: _State, cost: float) -> Price:
        """`cost` is that of a last step that did not decide."""
        outcome, decision, stop = self.outcome, self.outcome.settlement.decision, state.values.stop
        p, expected = stop.payable, rewards.expected(outcome)
        misstating = 1 - p * (1 - p) if outcome.stated is None else (outcome.stated - p) ** 2
        earned = expected + outcome.costs + sum([self.fines.get(flag, 0.0) for flag in state.flags])
        parts = _parts(state.values.best - stop.value + cost, stop.value - earned - misstating, misstating)
        if decision is None:
            return self._price(state, "no decision", None, parts)
        return self._price(state, "decision", f"decide {decision}", parts, rewards.proper(outcome) - expected)

    def _price(self, state: _State, kind: Kind, move: str | None, parts: Parts, luck: float = 0.0) -> Price:
        ahead, is_last = state.values, state.turns == self.episode.task.max_steps - 1
        if is_last:  # all but a decision leave the claim undecided
            belief = self.world.belief(state.opened, self.case.findings)
            undecided = belief.expect(self.case.settle(None, "").payoffs) - 1
            checks = {check: undecided - cost for check, cost in self.world.costs.items()}
            ahead = replace(ahead, checks=checks, idle=undecided)
        best, values = _menu(self.episode.line, self.world.stakes, ahead, state.flags, is_last)
        return Price(kind, move, best, state.values.best, values, parts, luck)


def _parts(*amounts: float) -> Parts:
    """Rounded, so that a move that lost nothing shows 0 and not the dust of a subtraction."""
    if max(amounts) < _DUST:
        return _NOTHING
    return Parts(*[0.0 if amount < _DUST else round(amount, 12) for amount in amounts])


def _check(world: World, before: int, after: int, cost: float) -> str:
    """The check that a step was, known by what it opened and what it cost."""
    alike = (check for check, opens in world.opens.items() if before | opens == after)
    return min(alike, key=lambda check: abs(world.costs[check] - cost))


@lru_cache(_REMEMBERED)
def _menu(
    line: Line, stakes: Stakes, state: Values, flags: tuple[str, ...], is_last: bool
) -> tuple[str, tuple[float, ...]]:
    """The best move and each entry's value. With a `World` in its key, the cache would hold books."""
    checks, idle = state.checks, state.idle
    grounded = any(flag in state.found for flag in flags)
    penalties = {} if grounded else dict(zip(stakes.names, stakes.ungrounded, strict=True))
    values = []
    for choice in line.menu:
        if choice.check:
            values.append(checks[choice.check])
        elif choice.flag:
            values.append(idle if choice.flag in state.found + flags else idle - UNSUPPORTED_FLAG)
        elif choice.decision:
            values.append(state.decisions[choice.decision] - penalties.get(choice.decision, 0.0))
        else:
            values.append(idle - _FEES.get(choice.action["action_type"], 0.0))
    # Short of the last step it is the reference's, so that a free and useless move never wins a tie.
    decision = stakes.names[state.stop.decision]
    if is_last:
        best = names(line)[values.index(max(values))]
    elif state.check:
        best = f"check {state.check}"
    else:
        best = f"flag {state.found[0]}" if state.found and penalties.get(decision) else f"decide {decision}"
    return best, tuple(values)
