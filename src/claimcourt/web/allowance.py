"""How much of an operator's model all the visitors together may use."""

from collections import deque
from time import monotonic

from claimcourt.web.sessions import Busy

PER_HOUR = 60
AT_ONCE = 8


class Allowance:
    """Counted for the whole server, since anyone can come back as a new visitor. For the event loop only."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._starts: deque[float] = deque(maxlen=PER_HOUR)
        self._running = 0

    def __enter__(self) -> None:
        if self._running >= AT_ONCE:
            raise Busy(f"{self._name} is busy with other visitors; try again in a minute.")
        if len(self._starts) == self._starts.maxlen and (wait := self._starts[0] + 3600 - monotonic()) > 0:
            raise Busy(f"{self._name} has done its work for this hour; try again in {wait // 60 + 1:g} min.")
        self._starts.append(monotonic())
        self._running += 1

    def __exit__(self, *error: object) -> None:
        self._running -= 1
