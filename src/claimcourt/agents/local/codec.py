"""How an episode becomes tokens, and the menu's way of doing it: one token a word."""

import math
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, count
from random import Random
from typing import Any, NamedTuple, Protocol

from claimcourt.agents.baselines import Pick
from claimcourt.agents.game import Game, Note
from claimcourt.agents.local.adapter_info import Prompt
from claimcourt.agents.probabilities import decisions_of
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Line

_SOFTNESS = 0.01  # the spread of the soft target round a demonstrated confidence
_DIGITS = "0123456789"


class TokenRequest(NamedTuple):
    """Read `context`, then choose one token of `support`; None is the whole vocabulary."""

    context: Sequence[int]
    support: Sequence[int] | None
    unread: Sequence[str] = ()
    """Findings on which the model must first take notes."""
    weighs: bool = False
    """The answer is then no token, but the model's probability of the first in `support`, in per cent."""
    sides: Mapping[int, bool] = {}
    """The tokens that would begin a decision here, each with whether it approves."""


class TokenLabel(NamedTuple):
    """The token that a demonstration goes on with, and the distribution to learn in its place."""

    token: int
    target: dict[int, float]


Script = Generator[TokenRequest, int, None]


class Codec(Protocol):
    def script(self, game: Game) -> Script:
        """Play a game to its end, asking for one token at a time. Chosen tokens are never re-encoded."""
        ...

    def spell(self, game: Game, pick: Pick, rng: Random) -> list[TokenLabel]:
        """The answers that make `script` play this move."""
        ...

    def recall(self, game: Game, notes: Iterable[Note]) -> list[int]:
        """What the context keeps of the notes on a `TokenRequest`'s unread findings."""
        return []

    def instructions(self, line: Line, detail: Detail) -> str:
        """The prompt that a model trained now would be given."""
        ...


class MenuCodec(Codec):
    """A move is its menu words at one token each, and a confidence is two digits: `deny 8 5` is 0.85."""

    def __init__(self, tokenizer: Any, trained: Callable[[Line], Prompt | None] = lambda line: None) -> None:
        """`trained` gives the prompt and menu that an adapter learned a line with."""
        self._tokenizer, self._trained = tokenizer, trained
        self._encode = lru_cache(4096)(lambda text: tokenizer.encode(text, add_special_tokens=False))
        self._digits = [self._encode(digit)[-1] for digit in _DIGITS]
        self._menu, self._words = lru_cache(None)(self._menu_of), lru_cache(None)(self._assign)

    def instructions(self, line: Line, detail: Detail) -> str:
        moves = " ".join(dict.fromkeys(choice.words[0] for choice in line.menu))
        return f"{line.instructions(detail)}\nMoves: {moves}\n"

    def script(self, game: Game) -> Script:
        line, detail = game.episode.line, game.episode.options.detail
        tokens, known, trained = self._words(line), self._menu(line), self._trained(line)
        context = self._opening(trained.text if trained else self.instructions(line, detail))
        approving = decisions_of(game.episode).approving
        while not game.done:
            shown = self._shown(game)
            context, unread = [*context, *shown.context], shown.unread
            choices, depth = [choice for choice in game.menu() if choice.words in known], 0
            while len(choices[0].words) > depth:
                sides: dict[int, set[bool | None]] = defaultdict(set)
                for choice in choices:
                    sides[tokens[choice.words[depth]]].add(approving.get(choice.decision))
                settled = {token: True in side for token, side in sides.items() if side in ({True}, {False})}
                is_choice = len(set(settled.values())) == 2
                token = yield TokenRequest(context, list(sides), unread, sides=settled if is_choice else {})
                choices = [choice for choice in choices if tokens[choice.words[depth]] == token]
                context, unread, depth = [], (), depth + 1
            confidence = None
            if choices[0].decision:
                tens = self._digits.index((yield TokenRequest([], self._digits)))
                units = self._digits.index((yield TokenRequest([], self._digits)))
                confidence = (10 * tens + units) / 100
            game.choose(choices[0], confidence)

    def _shown(self, game: Game) -> TokenRequest:
        """What the last step, or the intake, adds to the context."""
        gap, cue = (" ", "") if game.episode.options.detail == "brief" else ("\n", "\nMove:")
        return TokenRequest(self._encode(f"{gap if game.turns else ''}{game.observation.message}{cue}"), None)

    def spell(self, game: Game, pick: Pick, rng: Random) -> list[TokenLabel]:
        choice, confidence = pick
        tokens = self._words(game.episode.line)
        labels = [TokenLabel(tokens[word], {tokens[word]: 1.0}) for word in choice.words]
        if confidence is not None:
            near = [math.exp(-0.5 * ((n / 100 - confidence) / _SOFTNESS) ** 2) for n in range(100)]
            tens, units = divmod(rng.choices(range(100), near)[0], 10)
            labels.append(self._digit(tens, [sum(near[n : n + 10]) for n in range(0, 100, 10)]))
            labels.append(self._digit(units, near[10 * tens : 10 * tens + 10]))
        return labels

    def _digit(self, digit: int, weights: list[float]) -> TokenLabel:
        total = sum(weights)
        return TokenLabel(
            self._digits[digit], {d: w / total for d, w in zip(self._digits, weights, strict=True)}
        )

    def _opening(self, text: str) -> list[int]:
        start: list[int] = self._tokenizer.encode("")  # the begin-of-text token, where the model has one
        return [*start, *self._encode(text)]

    def _menu_of(self, line: Line) -> dict[tuple[str, ...], None]:
        trained = self._trained(line)
        return dict.fromkeys(trained.menu if trained else (choice.words for choice in line.menu))

    def _assign(self, line: Line) -> dict[str, int]:
        return assign_tokens(self._tokenizer, (word for words in self._menu(line) for word in words))


def assign_tokens(tokenizer: Any, words: Iterable[str], taken: Iterable[int] = ()) -> dict[str, int]:
    """A token of its own for each word: the word's first piece that no other word has taken."""
    tokens: dict[str, int] = {}
    used = set(taken)
    for word in dict.fromkeys(words):
        pieces = [
            t for t in tokenizer.encode(f" {word}", add_special_tokens=False) if tokenizer.decode([t]).strip()
        ]
        tokens[word] = next(token for token in chain(pieces, count(pieces[0])) if token not in used)
        used.add(tokens[word])
    return tokens
