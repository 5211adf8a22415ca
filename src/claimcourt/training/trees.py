"""Examples for quotes mode: many ways through one book, as a tree of tokens that reads its manual once.

Each branch is the very sequence that the model meets in play. A check's quote serves all that the check may
show, so in the easy books a state costs two and a half tokens, and each teaches a move and a probability.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from random import Random

import numpy as np

from claimcourt.agents.game import Game
from claimcourt.agents.local.notes import world_of
from claimcourt.agents.local.quotes import QuotesCodec, quotes
from claimcourt.lines.books.line import ManualCase
from claimcourt.lines.types import Choice
from claimcourt.training.imitation import Example
from claimcourt.world.sampling import Sampler
from claimcourt.world.world import Findings

STATES = 10
"""Of one book, for each of its causes: a longer manual is spread over more."""
SOFTNESS = 0.015
"""A move that loses this much reward is taught at 1/e of the best one's weight."""
DETOURS = 0.15
"""The share of moves that are any check at all, so that the model also learns what follows a poor one."""

_BELIEF_WEIGHT = 2.0
_MOST_CLAIMS = 3  # for each state wanted: some books are best decided at once


def grow(game: Game, codec: QuotesCodec, rng: Random) -> list[Example]:
    """From the book of this game's claim. The game is left as it was."""
    tree, world = _Tree(game, codec), world_of(game)
    sampler, wanted = Sampler(world), STATES * len(world.causes)
    if game.episode.options.detail == "brief":
        tree.teach_rows()
    for _ in range(_MOST_CLAIMS * wanted):
        tree.walk(sampler.deal(rng.randbytes(8))[0], rng)
        if len(tree.moves) >= wanted:
            break
    return list(tree.examples.values())


class _Tree:
    def __init__(self, game: Game, codec: QuotesCodec) -> None:
        case = game.episode.case
        assert isinstance(case, ManualCase)
        self._game, self._codec, self._case, self._world = game, codec, case, case.plan.world
        self._manual, self._quotes = codec.opening(game)[0], quotes(game)
        self.examples: dict[object, Example] = {}
        self.moves: dict[tuple[int, ...], dict[int, float]] = {}
        """The weight of each move's token, in each state that has been taught."""

    def teach_rows(self) -> None:
        """At the end of each finding's rates in a brief manual, how far it sets payable claims apart."""
        world, ids = self._world, self._manual
        priors, payable = np.array(world.priors), np.array(world.payable)
        contrast = priors * np.where(payable, 1 / (priors @ payable), -1 / (priors @ ~payable))
        for name, rates in zip(world.positions, world.rates, strict=True):
            if len(rates) == 2:
                apart = abs(float(rates[1] @ contrast))
                end = ids.index(self._codec.token(name)) + 1 + len(priors)
                self._add_belief(ids[:end], self._codec.spare[-2:], [apart, 1 - apart])

    def walk(self, findings: Findings, rng: Random) -> None:
        """Follow one claim to its decision, and teach also what each check might have shown instead."""
        world, ids, opened, turns, check = self._world, self._manual, 0, 0, None
        while True:
            before, opened = opened, opened | (world.opens[check] if check else 0)
            new = [i for i in world.seen(opened) if not check or i not in world.seen(before)]
            for other in world.variations(findings, new[-1:]):
                state = self._teach(ids, other, new, check, opened, turns)
                if other == findings:
                    reached = state
            moves, weights = self._codec.moves(self._menu(opened)), self.moves[tuple(reached)]
            checks = [token for token in weights if moves[token].check]
            if checks and rng.random() < DETOURS:
                token = rng.choice(checks)
            else:
                (token,) = rng.choices(list(weights), list(weights.values()))
            ids, turns, check = [*reached, token], turns + 1, moves[token].check
            if check is None:
                return

    def _teach(
        self, ids: list[int], findings: Findings, new: list[int], check: str | None, opened: int, turns: int
    ) -> list[int]:
        """The quotes on the `new` findings, and the state after them. Gives the tokens up to that state."""
        codec, world = self._codec, self._world
        shown, rest = codec.read(self._game, self._case.told(findings, new, at_intake=not check), check)
        for one in shown:
            ids = [*ids, *one.before]
            for digit in self._quotes[one.finding]:
                self._add(ids, codec.digits, {codec.digits[int(digit)]: 1.0})
                ids = [*ids, codec.digits[int(digit)]]
            ids += one.after
            position = world.positions[one.finding]
            self._add_belief(ids, codec.spare[1::2], world.rates[position][findings[position]])
        ids = [*ids, *rest]
        if tuple(ids) not in self.moves:
            belief, moves = world.belief(opened, findings), codec.moves(self._menu(opened))
            self.moves[tuple(ids)] = dict(self._weights(moves, opened, findings, turns))
            self._add(ids, list(moves), self.moves[tuple(ids)])
            self._add_belief(ids, codec.yes_no, [belief.payable, 1 - belief.payable])
            if len(belief.causes) > 2:
                self._add_belief(ids, codec.spare[::2], belief.causes)
        return ids

    def _menu(self, opened: int) -> list[Choice]:
        opens = self._world.opens
        return [one for one in self._game.episode.line.menu if not one.check or opens[one.check] & ~opened]

    def _weights(
        self, moves: Mapping[int, Choice], opened: int, findings: Findings, turns: int
    ) -> Iterator[tuple[int, float]]:
        values = self._case.plan.values(opened, findings, turns)
        worth = values.decisions | (values.checks if turns != self._world.book.max_checks else {})
        weights = {
            token: math.exp((worth[name] - values.best) / SOFTNESS)
            for token, choice in moves.items()
            if (name := choice.check or choice.decision) in worth
        }
        return ((token, weight / sum(weights.values())) for token, weight in weights.items())

    def _add_belief(self, ids: list[int], tokens: list[int], shares: Sequence[float]) -> None:
        """On as many of the tokens as there are shares, in their proportions."""
        target = {t: _BELIEF_WEIGHT * share / sum(shares) for t, share in zip(tokens, shares, strict=False)}
        self._add(ids, list(target), target)

    def _add(self, ids: list[int], support: list[int], target: dict[int, float]) -> None:
        self.examples[tuple(ids), tuple(support)] = Example(ids, {len(ids): support}, {len(ids): target})
