"""The bare ASGI application in front of FastAPI, whose routing costs more than a step does."""

import asyncio
from codecs import BOM_UTF8
from collections.abc import Mapping

from pydantic_core import to_json
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from claimcourt.errors import ClaimcourtError
from claimcourt.server import http, mcp, replay, websocket
from claimcourt.server.call import Answer, Call
from claimcourt.server.guard import Guard
from claimcourt.server.sessions import Sessions
from claimcourt.server.wire import MAX_BYTES, Refusal, status_of, too_large

_ADVICE = {401: ((b"www-authenticate", b"Bearer"),), 503: ((b"retry-after", b"5"),)}
_POSTS = {"/reset": http.reset, "/step": http.step, "/replay": replay.post, "/mcp": mcp.post}
_SOCKETS = {"/ws": websocket.openenv_socket, "/mcp": websocket.mcp_socket}


class Front:
    """Guards and measures every request, plays episodes itself, and passes all else to `rest`."""

    def __init__(self, guard: Guard, sessions: Sessions, rest: ASGIApp) -> None:
        self._guard, self._sessions, self._rest = guard, sessions, rest
        self._last_client: object = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._rest(scope, receive, send)
        # A route's pattern also matches before a final newline, so the guard must too.
        path = scope["path"].removeprefix(scope.get("root_path", "")).rstrip("/\n")
        headers = dict(scope["headers"])
        try:
            self._guard.check(scope, path, headers)
            if scope["type"] == "websocket":
                if path not in _SOCKETS:
                    raise Refusal(404, f"Connect to {' or '.join(_SOCKETS)}.")
                return await _SOCKETS[path](self._sessions, Call(scope, headers), receive, send)
            body = await _read(receive, headers)
            post = _POSTS.get(path) if scope["method"] == "POST" else None
            if post is None:
                return await self._rest(scope, _unread(body, receive), send)
            answer = await post(self._sessions, Call(scope, headers, body))
        except ClaimcourtError as error:
            status = status_of(error)
            answer = Answer({"detail": str(error)}, status, _ADVICE.get(status, ()))
        kind = "http.response" if scope["type"] == "http" else "websocket.http.response"
        body = b"" if answer.content is None else to_json(answer.content)
        fields = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        if scope.get("client") != self._last_client:
            # With several clients, play every step that is ready before writing any reply: a write
            # between two steps empties the processor's caches, and makes each a quarter dearer.
            self._last_client = scope.get("client")
            await asyncio.sleep(0)
        await send({"type": f"{kind}.start", "status": answer.status, "headers": [*fields, *answer.headers]})
        return await send({"type": f"{kind}.body", "body": body})


async def _read(receive: Receive, headers: Mapping[bytes, bytes]) -> bytes:
    if int(headers.get(b"content-length", 0)) > MAX_BYTES:
        raise too_large()
    chunks, size, more = [], 0, True
    while more:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Refusal(400, "The request was cut short.")
        chunks.append(message.get("body", b""))
        size, more = size + len(chunks[-1]), message.get("more_body", False)
        if size > MAX_BYTES:
            raise too_large()
    return b"".join(chunks).removeprefix(BOM_UTF8)  # as in a file saved on Windows


def _unread(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def again() -> Message:
        return unread.pop() if unread else await receive()

    return again
