"""Composing a paper's layouts, and a person's phrases, from parts.

Of every list of parts, the last quarter belongs to the `test` split and the rest to the other splits.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby, product
from random import Random
from typing import Any, TypeVar

T = TypeVar("T")

LAYOUTS = 512
"""Of each paper. Each is composed when it is first drawn, and kept."""

_STYLES = ("lines", "lines", "prose", "prose", "mixed", "mixed", "table")
_HEADINGS = (
    *("Particular | Detail", "Field | Entry", "Item | As recorded", "Head | Particulars"),
    *("Point | Finding", "Question | Answer", "Column | Value", "Subject | Information"),
)


def share(parts: Sequence[T], held_out: bool) -> Sequence[T]:
    """The parts of the `test` split, or of the others. A list too short to divide serves both."""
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


class Paper:
    """The layouts of one kind of paper: a title, then its fields in any order, as lines, prose or a table.

    `parts` has `titles`, and for each field a table of `Field`'s keys. A field's value is by default the
    slot of its own name.
    """

    def __init__(self, name: str, parts: Mapping[str, Any], held_out: bool) -> None:
        self._name, self._held_out, self._titles = name, held_out, parts["titles"]
        self._fields = [
            Field(**{"value": f"{{{key}}}"} | field) for key, field in parts.items() if key != "titles"
        ]
        self._layouts = [""] * LAYOUTS

    def layout(self, draw: int) -> str:
        """A template, with no blank line."""
        number = draw % LAYOUTS
        if not self._layouts[number]:
            self._layouts[number] = self._compose(Random(f"{self._name}/{self._held_out}/{number}"))
        return self._layouts[number]

    def _compose(self, rng: Random) -> str:
        # Only `random()` is promised to give the same numbers in every version of Python.
        def pick(parts: Sequence[str]) -> str:
            ours = share(parts, self._held_out)
            return ours[int(rng.random() * len(ours))]

        def word(field: Field) -> tuple[str, str]:
            if field.blocks:
                return "block", pick(field.blocks)
            prose = style == "prose" or (style == "mixed" and rng.random() < 0.5)
            if field.sentences and (prose or not field.labels):
                return "prose", pick(field.sentences)
            if style == "table":
                return "row", f"{pick(field.labels)} | {field.value}"
            return "line", f"{pick(field.labels)}: {field.value}"

        style = _STYLES[int(rng.random() * len(_STYLES))]
        fields = sorted((f for f in self._fields if rng.random() < f.often), key=lambda _: rng.random())
        worded = [word(field) for field in fields]
        if style == "table":  # one table, and the rest after it with prose between
            worded.sort(key=lambda pair: ("row", "prose", "block").index(pair[0]))
        lines = [pick(self._titles)]
        for kind, group in groupby(worded, key=lambda pair: pair[0]):
            texts = [text for _, text in group]
            lines += [" ".join(texts)] if kind == "prose" else [pick(_HEADINGS)] * (kind == "row") + texts
        return "\n".join(lines)
