"""An HTTP connection that is dropped when a request takes too long to arrive, which uvicorn's is not."""

import asyncio

from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

REQUEST_SECONDS = 30.0


class Connection(HttpToolsProtocol):
    """The clock runs from connecting, or from a later request's first byte, to the last byte of its body."""

    _due: float | None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._due = self.loop.time() + REQUEST_SECONDS
        self._watch()

    def data_received(self, data: bytes | memoryview) -> None:
        if self._due is None:
            self._due = self.loop.time() + REQUEST_SECONDS
        super().data_received(data)

    def on_message_complete(self) -> None:
        self._due = None
        super().on_message_complete()

    def handle_websocket_upgrade(self) -> None:
        self._timer.cancel()  # from here on, the session's idle limit holds
        super().handle_websocket_upgrade()

    def connection_lost(self, exc: Exception | None) -> None:
        self._timer.cancel()
        super().connection_lost(exc)

    def _watch(self) -> None:
        """One timer for the connection: one for each request costs half a step."""
        left = REQUEST_SECONDS if self._due is None else self._due - self.loop.time()
        if left > 0:
            self._timer: asyncio.TimerHandle = self.loop.call_later(left, self._watch)
        else:
            self.transport.abort()
