"""Drawing claims: the same key gives the same claim in any process."""

import struct
from bisect import bisect_right
from hashlib import blake2b

import numpy as np
from numpy.typing import NDArray

from claimcourt.errors import ClaimcourtError
from claimcourt.world.world import World

_UNPACK = struct.Struct("<32H").unpack


def draws(key: bytes, purpose: bytes) -> tuple[int, ...]:
    """32 numbers below 65,536. Each purpose (16 bytes at most) is independent of every other.

    One hash costs a tenth of seeding a generator, and what is never shown is never drawn.
    """
    return _UNPACK(blake2b(key, person=purpose).digest())


class Deck:
    """Every (findings, cause) of a world with its probability, or only those that `keep` marks.

    Dealing from a slice has the distribution of rejection sampling, and costs the same however
    rare the slice is.
    """

    def __init__(self, world: World, keep: NDArray[np.bool_] | None = None) -> None:
        weights = world.claims if keep is None else world.claims * keep
        self._causes = len(world.causes)
        cards = np.flatnonzero(weights)
        if not cards.size:
            raise ClaimcourtError("No claim of this book fits the task and options together.")
        edges = np.cumsum(weights.ravel()[cards])
        self._cards, self._edges = cards.data, (edges / edges[-1]).data

    def deal(self, key: bytes) -> tuple[int, int]:
        """The findings that are present, and the cause's position."""
        bits = int.from_bytes(blake2b(key, digest_size=6, person=b"truth").digest(), "little")
        return divmod(self._cards[bisect_right(self._edges, bits / 2**48)], self._causes)
