"""What the page remembers: each claim on a desk, and the visitor whom it belongs to.

A session's unguessable id is in the page's address. It is not in a cookie, since a browser may keep none for
a page inside another site's frame, which is how a Space is shown.
"""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import Mapping
from dataclasses import dataclass, field
from time import monotonic
from typing import NamedTuple

from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError

CAPACITY = 1024
IDLE_SECONDS = 2 * 60 * 60
CLAIMS_KNOWN = 500


class Busy(ClaimcourtError):
    """The page has no room just now, and the visitor did nothing wrong."""


class Forecast(NamedTuple):
    stated: float
    """The visitor's probability that the claim is payable."""
    payable: bool
    posterior: float | None


@dataclass(eq=False)
class Visitor:
    known: dict[str, Forecast | None] = field(default_factory=dict)
    """Each claim that they have finished or watched, the oldest first, with any forecast made before that."""
    playing: str = ""
    """Like `watching`, the id of the session that the tab of that name leads back to."""
    watching: str = ""

    def learn(self, claim_id: str, forecast: Forecast | None = None) -> bool:
        """Whether the claim was new to them. Only then does a forecast count: later, the truth is known."""
        if claim_id in self.known:
            return False
        if len(self.known) >= CLAIMS_KNOWN:
            del self.known[next(iter(self.known))]
        self.known[claim_id] = forecast
        return True


class Alert(NamedTuple):
    """Why a form was refused. It waits for the next view, so that no refusal is a POST in the history."""

    text: str
    status: int
    picked: Mapping[str, str] = {}
    """The task, seed and agent that were asked for, if that is what was refused."""


@dataclass(eq=False)
class PageSession:
    visitor: Visitor
    game: Game
    agent: str | None = None
    """Who is being watched; None where the visitor plays."""
    working: bool = False
    """The agent is still playing, on a thread."""
    draft: Mapping[str, str] = field(default_factory=dict)
    """What was in the desk's form when it was last sent."""
    alert: Alert | None = None
    replayed: bool = False
    """The visitor had finished or watched this claim before."""
    handed_on: bool = False
    """The Watch tab has been opened on this claim."""
    id: str = field(default_factory=lambda: secrets.token_urlsafe(16))
    used: float = field(default_factory=monotonic)
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)

    @property
    def in_progress(self) -> bool:
        return self.working if self.agent else bool(self.game.turns) and not self.game.done


class PageSessions:
    """At most CAPACITY sessions. A claim that is untouched or finished makes way; one in progress never."""

    def __init__(self) -> None:
        self._held: OrderedDict[str, PageSession] = OrderedDict()  # the longest unused first

    def get(self, session_id: str) -> PageSession | None:
        self._expire()
        if session := self._held.get(session_id):
            session.used = monotonic()
            self._held.move_to_end(session_id)
        return session

    def add(self, session: PageSession) -> PageSession:
        self._expire()
        if len(self._held) >= CAPACITY:
            spare = next((held for held in self._held.values() if not held.in_progress), None)
            if spare is None:
                raise Busy("Every desk is taken; try again in a few minutes.")
            del self._held[spare.id]
        self._held[session.id] = session
        if session.agent:
            session.visitor.watching = session.id
            session.visitor.learn(session.game.observation.claim_id)  # every step shows the exact odds
        else:
            session.visitor.playing = session.id
        return session

    def _expire(self) -> None:
        while self._held and next(iter(self._held.values())).used + IDLE_SECONDS < monotonic():
            self._held.popitem(last=False)
