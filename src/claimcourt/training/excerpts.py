"""Cutting a paper down to what one question needs, so that practising it costs a fraction of the tokens."""

import re
from collections.abc import Mapping
from itertools import accumulate, compress
from random import Random

from claimcourt.lines.types import Question

_OTHERS = 0.1  # the share of the unrelated pieces that an excerpt keeps
_PIECE = re.compile(r"(?<=\n)|(?<=[a-z\d]{2}[.!?] )(?=[A-Z\d])")  # a line, or a sentence
# A date, a sum, a name and any other number: a reader must tell each from the others of its kind.
_KINDS = tuple(map(re.compile, (r"\b(19|20)\d\d\b", r"\d,\d\d", r"[A-Z][a-z]+,? [A-Z][a-z]+", r"\b\d+\b")))


def excerpt(
    text: str, quotes: Mapping[Question, str], question: Question, rng: Random
) -> tuple[str, list[Question]]:
    """The pieces with the question's quote, those that look like it and a few more; and what they answer."""
    pieces = _PIECE.split(text)
    ends = list(accumulate(map(len, pieces)))

    def needed(quote: str) -> set[int]:
        spans = [found.span() for found in re.finditer(re.escape(quote), text)] if quote else []
        return {
            n
            for start, end in spans or [(0, len(text))]
            for n, piece in enumerate(pieces)
            if start < ends[n] and end > ends[n] - len(piece)
        }

    kind = _kind(quotes[question])
    alike = {n for n, piece in enumerate(pieces) if (kind and _kind(piece) is kind) or rng.random() < _OTHERS}
    kept = needed(quotes[question]) | alike
    shown = "".join(compress(pieces, (n in kept for n in range(len(pieces)))))
    return shown.strip(), [one for one, quote in quotes.items() if needed(quote) <= kept]


def _kind(text: str) -> re.Pattern[str] | None:
    return next((kind for kind in _KINDS if kind.search(text)), None)
