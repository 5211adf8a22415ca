"""The sessions of every transport: who holds which episode, for how long, and how many at once."""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from time import monotonic
from typing import Any

from anyio import CancelScope, CapacityLimiter, to_thread

from claimcourt.agents.agreement import line_info
from claimcourt.env.catalog import Catalog
from claimcourt.env.env import Env
from claimcourt.env.gaming import Runs
from claimcourt.errors import ClaimcourtError, quoted
from claimcourt.lines.observation import Observation
from claimcourt.lines.options import Options
from claimcourt.lines.types import Line
from claimcourt.server.wire import Refusal, Reply, State, as_object

CAPACITY = 4096
IDLE_SECONDS = 30 * 60


class Session:
    """One client's `Env`. Call it from the event loop only."""

    __slots__ = ("_lock", "done", "env", "episode_id", "id", "sockets", "store", "used")

    def __init__(self, store: "Sessions", session_id: str) -> None:
        self.id = session_id
        self.env = Env(store.catalog, runs=store.runs)
        self.episode_id: str | None = None
        self.done = False
        self.sockets = 0
        self.used = monotonic()
        self.store = store
        self._lock = asyncio.Lock()  # held while a step is away on a thread

    async def reset(self, options: Options, episode_id: str | None = None) -> Reply:
        line = self.store.offered(options)
        async with self._lock:
            reply = self._reply(self.env.start(options).observation)
            self.episode_id = episode_id or self.id
        reply["line"] = line_info(line)
        return reply

    async def step(self, action: Any) -> Reply:
        action = as_object(action, "The action")
        episode = self.env.episode
        if self._lock.locked() or (episode and episode.line.waits(str(action.get("action_type")))):
            async with self._lock:
                return self._reply(
                    await to_thread.run_sync(self.env.step, action, limiter=self.store.threads)
                )
        return self._reply(self.env.step(action))

    def state(self) -> State:
        if self.env.episode is None:
            return State(session_id=self.id)
        seen = self.env.episode.observation
        return State(
            session_id=self.id,
            episode_id=self.episode_id,
            step_count=seen.step_number,
            max_steps=seen.max_steps,
            task_id=seen.task_id,
            claim_id=seen.claim_id,
            done=seen.done,
            score=seen.metadata.get("score"),
        )

    def _reply(self, seen: Observation) -> Reply:
        if seen.done != self.done:
            self.done = seen.done
            self.store.review(self)
        reply: Reply = {"observation": seen, "reward": seen.reward, "done": seen.done, "session_id": self.id}
        if seen.metadata:
            reply["metadata"] = seen.metadata  # where OpenEnv's clients look for it
        return reply


class Sessions:
    """At most `capacity` sessions, each kept until it has been silent for `idle` seconds."""

    def __init__(
        self, catalog: Catalog, capacity: int = CAPACITY, idle: float = IDLE_SECONDS, offer_test: bool = False
    ) -> None:
        if capacity < 1 or not idle > 0:
            raise ClaimcourtError("The number of sessions and the idle limit must be above zero.")
        self.catalog, self.capacity, self.idle, self.offer_test = catalog, capacity, idle, offer_test
        self.runs = Runs()
        self.threads = CapacityLimiter(capacity)
        self._held: OrderedDict[str, Session] = OrderedDict()  # the longest silent first
        self._spare: OrderedDict[str, None] = OrderedDict()  # finished, with no socket: these make way

    @property
    def active(self) -> int:
        """The sessions that a newcomer cannot displace."""
        self._expire()
        return len(self._held) - len(self._spare)

    def offered(self, options: Options) -> Line:
        """The line that deals these claims, unless they are withheld."""
        line = self.catalog.line(options.task_id)
        if options.split != "train" and line.size(options.split) is not None and not self.offer_test:
            raise Refusal(
                403,
                f"Each episode ends with its label, so the {options.split} split of {options.task_id} is "
                "withheld; evaluate beside the table, or start the server with --offer-test.",
            )
        return line

    async def reset(self, session_id: str | None, options: Options, episode_id: str | None = None) -> Reply:
        """Deal a claim in that session, opened if need be. A refused reset takes no slot."""
        session = self._open(session_id)
        try:
            return await session.reset(options, episode_id)
        finally:
            if session.env.episode is None and not session.sockets:
                self.close(session)

    @contextmanager
    def connected(self, borrowed: str | None, new_id: str | None) -> Iterator[Session]:
        """A socket's session: one that it borrows, else its own. The block is cut short if it expires."""
        session = self.get(borrowed) if borrowed else self._open(new_id)
        loop, scope = asyncio.get_running_loop(), CancelScope()
        timer: asyncio.TimerHandle

        def watch() -> None:  # one timer for the connection: one for each message costs half a step
            nonlocal timer
            if self._time_left(session) > 0:
                timer = loop.call_later(self._time_left(session), watch)
            else:
                scope.cancel()

        timer = loop.call_later(self.idle, watch)
        session.sockets += 1
        self.review(session)
        try:
            with scope:
                yield session
        finally:
            timer.cancel()
            session.sockets -= 1
            if borrowed:
                self.review(session)
            else:
                self.close(session)
        if scope.cancelled_caught:
            raise Refusal(404, "This session has expired; connect again and reset.")

    def get(self, session_id: object) -> Session:
        if not isinstance(session_id, str) or not session_id:
            raise ClaimcourtError("Send the session_id that POST /reset gave you.")
        session, now = self._held.get(session_id), monotonic()
        if session is None or now >= session.used + self.idle:
            raise Refusal(
                404,
                f"The session_id {quoted(session_id)} is unknown or has expired; "
                "POST /reset and send the one that it gives you.",
            )
        session.used = now
        self._held.move_to_end(session_id)
        return session

    def find(self, session_id: str | None) -> Session | None:
        self._expire()
        return self.get(session_id) if session_id in self._held else None

    def review(self, session: Session) -> None:
        """Note whether the session may now make way."""
        if self._held.get(session.id) is not session:
            return
        if session.done and not session.sockets:
            self._spare[session.id] = None
        else:
            self._spare.pop(session.id, None)

    def close(self, session: Session) -> None:
        if self._held.get(session.id) is session:
            del self._held[session.id]
            self._spare.pop(session.id, None)

    def _open(self, session_id: str | None) -> Session:
        """A new session, or the one that already has this id."""
        if held := self.find(session_id):
            return held
        if len(self._held) >= self.capacity:
            if not self._spare:
                raise Refusal(503, f"All {self.capacity} sessions are in use; try again shortly.")
            self.close(self._held[next(iter(self._spare))])
        session = Session(self, session_id or secrets.token_urlsafe(18))
        self._held[session.id] = session
        return session

    def _time_left(self, session: Session) -> float:
        return session.used + self.idle - monotonic()

    def _expire(self) -> None:
        while self._held and self._time_left(oldest := next(iter(self._held.values()))) <= 0:
            self.close(oldest)
