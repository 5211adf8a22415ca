"""Composing a paper's layouts, and a person's phrases, from parts.

The end of every list of parts belongs to the `test` split, and the rest to the other splits: what follows the
entry "TEST", or in a list without one, the last quarter.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from operator import itemgetter
from random import Random
from typing import Any

DIVIDER = "TEST"
LAYOUTS = 512
"""Of each paper. Each is composed when it is first drawn, and kept."""

_ROW, _PROSE, _BLOCK, _LINE = range(4)
_STYLES = ("lines", "lines", "prose", "prose", "mixed", "mixed", "table")
_HEADINGS = (
    *("Particular | Detail", "Field | Entry", "Item | As recorded", "Head | Particulars"),
    *("Point | Finding", "Question | Answer", "Column | Value", "Subject | Information"),
)


def share(parts: Sequence[str], held_out: bool) -> Sequence[str]:
    """The parts of the `test` split, or of the others. A list too short to divide serves both."""
    if DIVIDER in parts:
        cut = parts.index(DIVIDER)
        return parts[cut + 1 :] if held_out else parts[:cut]
    cut = len(parts) - len(parts) // 4
    return parts[cut:] if held_out and cut < len(parts) else parts[:cut]


def phrases(parts: Sequence[Sequence[str]], held_out: bool) -> list[str]:
    """Every way to take one part from each list, in order. A part may be empty."""
    return [" ".join(filter(None, chosen)) for chosen in product(*(share(p, held_out) for p in parts))]


@dataclass(frozen=True)
class Field:
    """One thing that a paper says, and the ways to say it. All are templates for `str.format`."""

    value: str = ""
    labels: Sequence[str] = ()
    """What may stand before `value`, on a line or in a table. None has a colon."""
    sentences: Sequence[str] = ()
    blocks: Sequence[str] = ()
    """In place of labels and sentences: whole lines, such as a table."""
    often: float = 1.0
    """The share of layouts that have it: below 1 for clutter."""

    def shared(self, held_out: bool) -> "Field":
        """With only the wordings of one side of the split."""
        labels, sentences, blocks = (share(p, held_out) for p in (self.labels, self.sentences, self.blocks))
        return Field(self.value, labels, sentences, blocks, self.often)


class Paper:
    """The layouts of one kind of paper: a title, then its fields in any order, as lines, prose or a table.

    `parts` has `titles`, and for each field a table of `Field`'s keys. A field's value is by default the
    slot of its own name.
    """

    def __init__(self, name: str, parts: Mapping[str, Any], held_out: bool) -> None:
        self._seed = f"{name}/{held_out}"
        self._titles, self._headings = share(parts["titles"], held_out), share(_HEADINGS, held_out)
        self._fields = [
            Field(**{"value": f"{{{key}}}"} | field).shared(held_out)
            for key, field in parts.items()
            if key != "titles"
        ]
        self._layouts = [""] * LAYOUTS

    def layout(self, draw: int) -> str:
        """A template, with no blank line."""
        number = draw % LAYOUTS
        if not (layout := self._layouts[number]):
            layout = self._layouts[number] = self._compose(Random(f"{self._seed}/{number}").random)
        return layout

    def _compose(self, random: Callable[[], float]) -> str:
        # Only `random()` is promised to give the same numbers in every version of Python.
        def pick(parts: Sequence[str]) -> str:
            return parts[int(random() * len(parts))]

        style = pick(_STYLES)
        fields = [field for field in self._fields if random() < field.often]
        fields.sort(key=lambda _: random())
        worded = []
        for field in fields:
            if field.blocks:
                worded.append((_BLOCK, pick(field.blocks)))
                continue
            prose = style == "prose" or (style == "mixed" and random() < 0.5)
            if field.sentences and (prose or not field.labels):
                worded.append((_PROSE, pick(field.sentences)))
            elif style == "table":
                worded.append((_ROW, f"{pick(field.labels)} | {field.value}"))
            else:
                worded.append((_LINE, f"{pick(field.labels)}: {field.value}"))
        if style == "table":  # one table, and the rest after it with prose between
            worded.sort(key=itemgetter(0))
        layout, previous = pick(self._titles), None
        for kind, text in worded:
            if kind == _ROW and previous != _ROW:
                layout += f"\n{pick(self._headings)}"
            layout += f" {text}" if kind == _PROSE == previous else f"\n{text}"
            previous = kind
        return layout
