"""Drawing claims: the same key gives the same claim in any process."""

import struct
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from hashlib import blake2b
from typing import NamedTuple

import numpy as np

from claimcourt.errors import ClaimcourtError
from claimcourt.world.book import MAX_FINDINGS
from claimcourt.world.world import Findings, World

_UNPACK = struct.Struct("<32H").unpack
_UNPACK_WIDE = struct.Struct(f"<{MAX_FINDINGS}I").unpack


def draws(key: bytes, purpose: bytes) -> tuple[int, ...]:
    """32 numbers below 65,536. Each purpose (16 bytes at most) is independent of every other.

    One hash costs a tenth of seeding a generator, and what is never shown is never drawn.
    """
    return _UNPACK(digest(key, purpose))


def digest(key: bytes, purpose: bytes, size: int = 64) -> bytes:
    hasher = _hasher(purpose, size).copy()  # half the cost of a new one
    hasher.update(key)
    return hasher.digest()


@cache
def _hasher(purpose: bytes, size: int) -> blake2b:
    return blake2b(person=purpose, digest_size=size)


class Part(NamedTuple):
    """The claims of these causes on which some findings, by position, have given levels."""

    levels: Mapping[int, int]
    causes: Sequence[int]


class Sampler:
    """Every claim of a world with its probability, or only those of `parts`, which must not overlap.

    Dealing from parts has the distribution of rejection sampling, and costs the same however rare they are.
    """

    def __init__(self, world: World, parts: Iterable[Part] | None = None) -> None:
        self._strata: list[tuple[Mapping[int, int], int]] = []
        weights: list[float] = []
        for levels, causes in [Part({}, range(len(world.causes)))] if parts is None else parts:
            by_cause = world.weights(levels.items())
            self._strata += [(levels, cause) for cause in causes]
            weights += [by_cause[cause] for cause in causes]
        if not weights:
            raise ClaimcourtError("No claim of this book fits the task and options together.")
        totals = np.cumsum(weights)
        self._edges = (totals / totals[-1]).tolist()
        # For each cause and finding, the 32-bit draw at which each level ends.
        ends = [(np.cumsum(rates[:-1], axis=0) * 2**32).astype(int).T.tolist() for rates in world.rates]
        self._ends = list(zip(*ends, strict=True))

    def deal(self, key: bytes) -> tuple[Findings, int]:
        """The findings, and the cause's position."""
        bits = int.from_bytes(digest(key, b"cause", 6), "little")
        fixed, cause = self._strata[bisect_right(self._edges, bits / 2**48)]
        numbers = _UNPACK_WIDE(digest(key, b"findings"))
        findings = list(map(bisect_right, self._ends[cause], numbers))
        for position, level in fixed.items():
            findings[position] = level
        return tuple(findings), cause
