"""The `train` claims in folds, so that every choice is made on claims that its model did not see."""

from collections.abc import Iterator

import numpy as np

from claimcourt.policy.stored import Flags, Ints

FOLDS = 3
_MOST = 40_000
"""Claims of each outcome that one fold's model learns from. Each fold draws its own."""
_FEWEST, _TIMES_THE_RARER = 8_000, 5


class Folds:
    def __init__(self, unpayable: Flags) -> None:
        self.unpayable = unpayable
        # The rows come shuffled. One outcome is dealt after the other, so that each fold has both.
        place = np.argsort(np.argsort(unpayable, kind="stable"))
        self.of = place % FOLDS
        self.across = (place + place // FOLDS) % FOLDS
        """Other folds, for a model of out-of-fold scores: each of the first has scores of its own kind."""
        self.rarer = int(min(unpayable.sum(), (~unpayable).sum()))

    def __iter__(self) -> Iterator[tuple[Ints, Ints]]:
        """The rows to learn from, and those held out."""
        for fold in range(FOLDS):
            yield self.thinned(np.flatnonzero(self.of != fold)), np.flatnonzero(self.of == fold)

    def thinned(self, rows: Ints) -> Ints:
        """Where one outcome is rare, ever more claims of the other teach next to nothing."""
        most = min(_MOST, max(_FEWEST, _TIMES_THE_RARER * self.rarer))
        rows = np.random.default_rng(rows[0]).permutation(rows)
        return np.sort(np.concatenate([rows[self.unpayable[rows] == side][:most] for side in (False, True)]))
