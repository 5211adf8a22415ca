"""Quotes mode: the model copies a finding's rates out of the manual before it is told what the finding is.

    ... share46 A272 B552 ...   New claim.   A 27 present   D 91 absent   deny
              the manual                       ^^             ^^

So the numbers that it must weigh lie beside the evidence. It writes the marked digits and the moves, and its
confidence is its own probability of "yes" against "no". No code looks up a rate or does a sum for it.
"""

import re
from collections.abc import Generator
from functools import cache
from itertools import chain
from string import ascii_lowercase
from typing import Any, NamedTuple

from claimcourt.agents.game import Game, Note
from claimcourt.agents.local.codec import MenuCodec, Script, TokenRequest, assign_tokens
from claimcourt.lines.books.line import BooksLine
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Choice, Line
from claimcourt.world.book import MAX_CAUSES
from claimcourt.world.confidence import oriented

_SHARE, _COST = re.compile(r" ([\d.]+)%"), re.compile(r" cost ([\d.]+)")
_PAYOFF = re.compile(r" ([+-][\d.]+)")
_FINDING = re.compile(r"\b([A-P]) (.+?)\.(?= |$)")


class Shown(NamedTuple):
    """One finding of a message. The model's quote goes between `before` and `after`."""

    before: list[int]
    finding: str
    level: str
    after: list[int]


def shorten(manual: str) -> str:
    """With a digit for each number: shares and payoffs in tenths, costs in hundredths.

    That loses nothing of a drawn book but the hundredths of a hard one's priors.
    """
    manual = _PAYOFF.sub(lambda found: str(round(10 * float(found[1]))), manual)
    manual = _COST.sub(lambda found: str(round(100 * float(found[1]))), manual)
    return " ".join(_SHARE.sub(lambda found: _tenths(found[1]), manual).split())


def quotes(game: Game) -> dict[str, str]:
    """The right quote for each row of the manual. In play it gives only a quote's length, and marks it."""
    return {
        row.split()[0]: "".join(map(_tenths, _SHARE.findall(row))) for row in game.intake.splitlines() if row
    }


def _tenths(percent: str) -> str:
    return str(min(9, max(1, round(float(percent) / 10))))


def has_manual(line: Line) -> bool:
    return isinstance(line, BooksLine)


class QuotesCodec(MenuCodec):
    """In `full` it reads the text as it stands, and quotes nothing. With no manual it is a plain menu."""

    def __init__(self, tokenizer: Any, *arguments: Any) -> None:
        super().__init__(tokenizer, *arguments)
        self.digits, self.token = self._digits, cache(self._token)
        spare = [*ascii_lowercase, *(f"{letter}{letter}" for letter in ascii_lowercase), *range(MAX_CAUSES)]
        tokens = list(assign_tokens(tokenizer, ["yes", "no", *map(str, spare)]).values())
        self.yes_no, self.spare = tokens[:2], tokens[2:]
        """Training also teaches, on spare tokens, probabilities that play never asks for."""

    def instructions(self, line: Line, detail: Detail) -> str:
        return "Manual: " if has_manual(line) else super().instructions(line, detail)

    def script(self, game: Game) -> Script:
        if not has_manual(game.episode.line):
            yield from super().script(game)
            return
        context, message = self.opening(game)
        check, right = None, quotes(game)
        while not game.done:
            findings, rest = self.read(game, message, check)
            for shown in findings:
                quote = yield from self._quote([*context, *shown.before], len(right[shown.finding]))
                is_right = quote == right[shown.finding]
                game.notes.append(
                    Note(len(game.turns), shown.finding, f"quoted {quote}", shown.level, is_right)
                )
                context = shown.after
            payable = (yield TokenRequest([*context, *rest], self.yes_no, weighs=True)) / 100
            moves = self.moves(game.menu())
            sides = {token: move.words == ("approve",) for token, move in moves.items() if move.decision}
            choice = moves[(yield TokenRequest([], list(moves), sides=sides))]
            confidence = (
                round(oriented(payable, choice.words == ("approve",)), 2) if choice.decision else None
            )
            context, check, message = [], choice.check, game.choose(choice, confidence).message

    def _quote(self, context: list[int], length: int) -> Generator[TokenRequest, int, str]:
        quote = ""
        while len(quote) < length:
            quote += str(self.digits.index((yield TokenRequest([] if quote else context, self.digits))))
        return quote

    def opening(self, game: Game) -> tuple[list[int], str]:
        """The tokens of the manual, and the text of the claim that follows it."""
        line, detail = game.episode.line, game.episode.options.detail
        manual, _, claim = game.intake.rpartition("\n\n")
        trained = self._trained(line)
        prompt = trained.text if trained else self.instructions(line, detail)
        if detail == "full":
            return self._opening(prompt + manual), claim
        first, *pieces = filter(None, re.split(r"(\d)", shorten(manual)))  # some tokenizers join digits
        rest = ([self.digits[int(piece)]] if piece.isdigit() else self._encode(piece) for piece in pieces)
        return list(chain(self._opening(prompt + first), *rest)), claim

    def read(self, game: Game, message: str, check: str | None) -> tuple[list[Shown], list[int]]:
        """The findings that a message shows after a check, or the claim shows; and the tokens after them."""
        if game.episode.options.detail == "full":
            return [], self._encode(f"\n{message}\n")
        findings = [
            Shown(self._encode(f" {name}") if name != check else [], name, level, self._encode(f" {level}"))
            for name, level in _FINDING.findall(message)
        ]
        return findings, [] if findings and check else self._encode(".")

    def moves(self, choices: list[Choice]) -> dict[int, Choice]:
        return {self.token(choice.words[0]): choice for choice in choices}

    def _token(self, word: str) -> int:
        """A letter's is the same in every book, and is the one that it has in the manual."""
        return assign_tokens(self._tokenizer, [word])[word]
