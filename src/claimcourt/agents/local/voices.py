"""How an episode becomes tokens, and the menu's way of doing it: one token a word."""

import math
from collections.abc import Generator, Iterable, Sequence
from functools import lru_cache
from itertools import count
from random import Random
from typing import Any, NamedTuple, Protocol

from claimcourt.agents.baselines import Pick
from claimcourt.agents.game import Game
from claimcourt.lines.types import Line

_SOFTNESS = 0.01  # the spread of the soft target round a demonstrated confidence
_DIGITS = "0123456789"


class Ask(NamedTuple):
    """Read `context`, then choose one token of `support`; None is the whole vocabulary."""

    context: Sequence[int]
    support: Sequence[int] | None


class Lesson(NamedTuple):
    """The token that a demonstration goes on with, and the distribution to learn in its place."""

    token: int
    target: dict[int, float]


Script = Generator[Ask, int, None]


class Voice(Protocol):
    def script(self, game: Game) -> Script:
        """Play a game to its end, asking for one token at a time. Chosen tokens are never re-encoded."""
        ...

    def spell(self, game: Game, pick: Pick, dice: Random) -> list[Lesson]:
        """The answers that make `script` play this move."""
        ...


class MenuVoice:
    """A move is its menu words at one token each, and a confidence is two digits: `deny 8 5` is 0.85."""

    def __init__(self, tokenizer: Any) -> None:
        self._tokenizer = tokenizer
        self._encode = lru_cache(4096)(lambda text: tokenizer.encode(text, add_special_tokens=False))
        self._digits = [self._encode(digit)[-1] for digit in _DIGITS]
        self._words = lru_cache(None)(self._assign)

    def script(self, game: Game) -> Script:
        line, detail = game.episode.line, game.episode.options.detail
        tokens = self._words(line)
        cue = "" if detail == "brief" else "\nMove:"
        moves = " ".join(dict.fromkeys(choice.words[0] for choice in line.menu))
        context = self._opening(f"{line.instructions(detail)}\nMoves: {moves}\n") + self._encode(
            game.intake + cue
        )
        while not game.done:
            choices, depth = game.menu(), 0
            while len(choices[0].words) > depth:
                token = yield Ask(context, list(dict.fromkeys(tokens[c.words[depth]] for c in choices)))
                choices = [choice for choice in choices if tokens[choice.words[depth]] == token]
                context, depth = [], depth + 1
            confidence = None
            if choices[0].decision:
                tens = self._digits.index((yield Ask([], self._digits)))
                units = self._digits.index((yield Ask([], self._digits)))
                confidence = (10 * tens + units) / 100
            message = game.choose(choices[0], confidence).message
            context = self._encode(f" {message}" if detail == "brief" else f"\n{message}{cue}")

    def spell(self, game: Game, pick: Pick, dice: Random) -> list[Lesson]:
        choice, confidence = pick
        tokens = self._words(game.episode.line)
        lessons = [Lesson(tokens[word], {tokens[word]: 1.0}) for word in choice.words]
        if confidence is not None:
            near = [math.exp(-0.5 * ((n / 100 - confidence) / _SOFTNESS) ** 2) for n in range(100)]
            tens, units = divmod(dice.choices(range(100), near)[0], 10)
            lessons.append(self._digit(tens, [sum(near[n : n + 10]) for n in range(0, 100, 10)]))
            lessons.append(self._digit(units, near[10 * tens : 10 * tens + 10]))
        return lessons

    def _digit(self, digit: int, weights: list[float]) -> Lesson:
        total = sum(weights)
        return Lesson(self._digits[digit], {d: w / total for d, w in zip(self._digits, weights, strict=True)})

    def _opening(self, text: str) -> list[int]:
        start: list[int] = self._tokenizer.encode("")  # the begin-of-text token, where the model has one
        return [*start, *self._encode(text)]

    def _assign(self, line: Line) -> dict[str, int]:
        """A token of its own for each word: the word's first piece that no other word has taken."""
        tokens: dict[str, int] = {}
        for word in dict.fromkeys(word for choice in line.menu for word in choice.words):
            pieces = [t for t in self._encode(f" {word}") if self._tokenizer.decode([t]).strip()]
            tokens[word] = _first_free([pieces, count(pieces[0])], set(tokens.values()))
        return tokens


def _first_free(candidates: Iterable[Iterable[int]], taken: set[int]) -> int:
    return next(token for tokens in candidates for token in tokens if token not in taken)
