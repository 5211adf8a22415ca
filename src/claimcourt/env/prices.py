"""The price of each move of a finished episode: the value of every move that was open, and what it lost.

A move's value is the `expected` reward still to come, given what had been seen and the best play afterwards.
It loses the best value less its own. That is never negative, and holds no luck in what a check showed.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from claimcourt.env import rewards
from claimcourt.env.episode import Episode
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.fraud.tools import PANEL_COST, UNSUPPORTED_FLAG, ConveneDebatePanel
from claimcourt.lines.types import Choice, Line, Move
from claimcourt.world.plan import Plan, Values

Kind = Literal["check", "flag", "idle", "illegal", "decision", "no decision"]
"""`idle` showed nothing new: the panel, a payout estimate, a repeat, or a question with no answer."""

_FEES = {ConveneDebatePanel.name: PANEL_COST}
"""What the entries of a menu cost that are not checks of the book."""


class Parts(NamedTuple):
    investigating: float = 0.0
    """A worse check than the best, a wasted step, or stopping while a check was worth its cost."""
    deciding: float = 0.0
    """A worse decision than the evidence called for, and penalties."""
    misstating: float = 0.0
    """The squared distance between the stated probability and the posterior."""


class Price(NamedTuple):
    kind: Kind
    move: str | None
    """The check, flag or decision that was made, as `names` spells them."""
    best: str
    """The name of the best move."""
    value: float
    """Of the best play from here."""
    values: list[float]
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
    flags: list[str]
    found: dict[str, str]
    values: Values


class _Pricing:
    """The plan knows neither the flags raised nor, unless its book limits turns, the steps left.

    So a flag bears the penalty that it did bring, and a shortage of steps falls on the last one.
    The losses still add up, in expectation, to exactly the reference's reward less the agent's.
    """

    def __init__(self, episode: Episode, outcome: rewards.Outcome, plan: Plan) -> None:
        self.episode, self.outcome, self.plan = episode, outcome, plan
        self.case, self.world = episode.case, plan.world
        found = self.world.found(self.case.opened, self.case.findings) if self.case.flags else ()
        self.fines = {flag: UNSUPPORTED_FLAG for flag in self.case.flags if flag not in found}

    def __iter__(self) -> Iterator[Price]:
        state = self._state(0, 0, 0)
        for turns, (move, opened, raised) in enumerate(self.episode.trail, 1):
            if turns == self.episode.task.max_steps:
                yield self._ending(state, move.cost, sum(self.fines.get(flag, 0) for flag in state.flags))
                return
            after = self._state(turns, opened, raised)
            yield self._step(state, move, after)
            state = after
        yield self._ending(state, 0.0, sum(self.fines.values()))

    def _state(self, turns: int, opened: int, raised: int) -> _State:
        findings = self.case.findings
        found, values = self.world.found(opened, findings), self.plan.values(opened, findings, turns)
        return _State(turns, opened, self.case.flags[:raised], found, values)

    def _step(self, state: _State, move: Move, after: _State) -> Price:
        world, values = self.world, state.values
        if after.opened != state.opened:
            alike = (check for check, opens in world.opens.items() if state.opened | opens == after.opened)
            check = min(alike, key=lambda check: abs(world.costs[check] - move.cost))
            value = values.checks[check] + world.costs[check] - move.cost
            luck = after.values.best - move.cost - value
            return self._price(state, "check", f"check {check}", values.best - value, luck=luck)
        wasted = values.best - values.idle + move.cost
        if after.flags != state.flags:
            flag = after.flags[-1]
            return self._price(state, "flag", f"flag {flag}", wasted, self.fines.get(flag, 0.0))
        return self._price(state, "illegal" if move.illegal else "idle", None, wasted)

    def _ending(self, state: _State, cost: float, fined: float) -> Price:
        """`cost` is that of a last step that did not decide, and `fined` what earlier flags have borne."""
        outcome, decision = self.outcome, self.outcome.settlement.decision
        stop = self.world.stop(state.opened, self.case.findings, state.turns)
        p = stop.payable
        misstating = 1 - p * (1 - p) if outcome.stated is None else (outcome.stated - p) ** 2
        expected = rewards.expected(outcome)
        earned = expected + outcome.costs + fined
        parts = state.values.best - stop.value + cost, stop.value - earned - misstating, misstating
        if decision is None:
            return self._price(state, "no decision", None, *parts)
        return self._price(
            state, "decision", f"decide {decision}", *parts, luck=rewards.proper(outcome) - expected
        )

    def _price(self, state: _State, kind: Kind, move: str | None, *parts: float, luck: float = 0.0) -> Price:
        # Rounded, so that a move that lost nothing shows 0 and not the dust of a subtraction.
        lost = Parts(*[round(part, 12) if part > 1e-11 else 0.0 for part in parts])
        values = self._values(state)
        return Price(kind, move, self._best(state, values), state.values.best, values, lost, luck)

    def _is_last(self, state: _State) -> bool:
        return state.turns == self.episode.task.max_steps - 1

    def _values(self, state: _State) -> list[float]:
        _, checks, decisions, idle = state.values
        stakes = self.world.stakes
        if state.found.keys().isdisjoint(state.flags):
            ungrounded = zip(decisions.items(), stakes.ungrounded, strict=True)
            decisions = {name: value - penalty for (name, value), penalty in ungrounded}
        if self._is_last(state):
            belief = self.world.belief(state.opened, self.case.findings)
            idle = belief.expect(self.case.settle(None, "").payoffs) - 1
            checks = {check: idle - cost for check, cost in self.world.costs.items()}
        free, fined = {*state.found, *state.flags}, idle - UNSUPPORTED_FLAG
        values = []
        for choice in self.episode.line.menu:
            if choice.check:
                values.append(checks[choice.check])
            elif choice.flag:
                values.append(idle if choice.flag in free else fined)
            elif choice.decision:
                values.append(decisions[choice.decision])
            else:
                values.append(idle - _FEES.get(choice.action["action_type"], 0.0))
        return values

    def _best(self, state: _State, values: list[float]) -> str:
        """The reference's move, so that a free and useless one never wins a tie."""
        if self._is_last(state):
            return names(self.episode.line)[values.index(max(values))]
        if check := self.plan.check(state.opened, self.case.findings, state.turns):
            return f"check {check}"
        stakes = self.world.stakes
        decision = self.world.stop(state.opened, self.case.findings, state.turns).decision
        if stakes.ungrounded[decision] and state.found and state.found.keys().isdisjoint(state.flags):
            return f"flag {next(iter(state.found))}"
        return f"decide {stakes.names[decision]}"
