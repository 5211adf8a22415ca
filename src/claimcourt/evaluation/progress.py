"""The progress bar of long work on episodes."""

import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm


def progress(doing: str, episodes: Iterable[object] | None = None, **counts: int) -> Any:
    """Quick work shows none, and a log gets a line every ten seconds."""
    interval = 0.2 if sys.stderr.isatty() else 10
    return tqdm(episodes, doing, unit=" episodes", delay=1, mininterval=interval, **counts)
