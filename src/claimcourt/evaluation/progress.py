"""The progress bar of long work on episodes."""

import sys
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from threading import Event, Thread
from typing import Any

from tqdm import tqdm

from claimcourt.agents.game import Game

_LOOK_SECONDS = 0.5


def progress(doing: str, episodes: Iterable[object] | None = None, **settings: int) -> Any:
    """Quick work shows none, and a log gets a line every ten seconds."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(episodes, doing, unit=" episodes", delay=1, mininterval=interval, **settings)


@contextmanager
def playing(in_play: Collection[Game], **counts: int) -> Iterator[Any]:
    """A bar that also shows how far the games `in_play` have come, since one may take minutes."""
    stopped = Event()

    def show(bar: Any) -> None:
        while not stopped.wait(_LOOK_SECONDS):
            games = [game for game in list(in_play) if not game.done]
            replies = sum(len(game.turns) + game.unreadable for game in games)
            bar.set_postfix_str(f"{len(games)} in play, {replies} replies so far", False)
            bar.update(0)

    # Left to itself, tqdm redraws only as the count moves, and takes the rate from its last redraws.
    with progress("Playing", None, miniters=0, smoothing=0, **counts) as bar:
        shower = Thread(target=show, args=(bar,), daemon=True)
        shower.start()
        try:
            yield bar
        finally:
            stopped.set()
            shower.join()
            bar.set_postfix_str("", False)
