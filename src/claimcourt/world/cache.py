"""A world's solution on disk, so that a book is planned once."""

import hashlib
import os
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from zipfile import BadZipFile

import numpy as np
from platformdirs import user_cache_path

from claimcourt import __version__
from claimcourt.saving import staged
from claimcourt.world.planner import solve
from claimcourt.world.world import Floats, World


class CachedSolution:
    """Has the fields of a `Solution`. It is solved and stored now, unless it has been before."""

    def __init__(self, world: World) -> None:
        self._world, self._path = world, _cache_path(world)
        if not self._load():
            self._solve()

    def _load(self) -> bool:
        try:
            with self._path.open("rb") as file, np.load(file) as stored:
                self.starts = {(opened, turns): start for opened, turns, start in stored["nodes"].tolist()}
                self.moves = stored["moves"]
        except (OSError, EOFError, KeyError, ValueError, BadZipFile):  # not there, or damaged
            return False
        return True

    def _solve(self) -> None:
        self.starts, self.moves, worth = solve(self._world)
        nodes = np.array([(*node, start) for node, start in self.starts.items()])
        path, beside = self._path, self._path.with_suffix(".npy").name
        try:
            with staged(path.parent, beside, path.name) as draft:
                np.savez(draft / path.name, nodes=nodes, moves=self.moves)
                np.save(draft / beside, worth)
        except OSError:  # with a read-only home, each start plans anew
            self.worth = worth

    @cached_property
    def worth(self) -> Floats:
        """Eight bytes a state, so it is mapped and not read, and only once a move is priced."""
        path = self._path.with_suffix(".npy")
        with suppress(OSError, EOFError, ValueError):  # not there, or damaged
            return np.asarray(np.load(path, mmap_mode="r"))
        worth = solve(self._world).worth
        with suppress(OSError), staged(path.parent, path.name) as draft:
            np.save(draft / path.name, worth)
        return worth


def _cache_path(world: World) -> Path:
    stakes = world.stakes
    key = f"{__version__} {world.book.digest} {stakes.names}".encode() + stakes.payoffs(0, 0).tobytes()
    folder = Path(os.environ.get("CLAIMCOURT_CACHE") or user_cache_path("claimcourt"))
    return folder / f"plan-{hashlib.sha256(key).hexdigest()[:24]}.npz"
