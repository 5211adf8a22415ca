"""A claim file: what there is to read in it, whether it is fixed or generated."""

from collections.abc import Mapping, Sequence
from typing import Protocol


class Contents:
    """The documents and topics of a file, each with its bit in `Case.opened`."""

    def __init__(
        self,
        items: Sequence[str],
        documents: Sequence[str],
        critical: Sequence[str],
        topics: Sequence[str],
        shows: Mapping[str, int],
    ) -> None:
        self.bits = {name: 1 << position for position, name in enumerate(items)}
        self.shows = shows
        """The position in `Case.findings` of the finding that each item shows; empty on a fixed task."""
        self.documents = tuple(documents)
        self.critical = sum(self.bits[name] for name in critical)
        self.required = len(critical)
        self.topics = tuple(topics)
        self.listing = f"Documents: {', '.join(documents)}.\nYou can ask about: {', '.join(topics)}."


class File(Protocol):
    @property
    def net_claim(self) -> float:
        """What the cover would pay if all were as claimed."""
        ...

    def intake(self) -> str: ...

    def text(self, item: str, present: bool) -> str:
        """A document or an answer, given its own finding. A file knows no other, so none can leak."""
        ...
