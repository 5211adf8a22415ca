"""The bare ASGI application in front of FastAPI, whose routing costs more than a step does."""

from collections.abc import Awaitable, Callable, Mapping

from pydantic_core import to_json
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from claimcourt.errors import ClaimcourtError
from claimcourt.server.call import Answer, Call
from claimcourt.server.guard import Guard
from claimcourt.server.wire import MAX_BYTES, Refusal, status_of, too_large

_ADVICE = {401: ((b"www-authenticate", b"Bearer"),), 503: ((b"retry-after", b"5"),)}


class Front:
    """Guards and measures every request, answers `posts` and `sockets` itself, and passes on the rest."""

    def __init__(
        self,
        guard: Guard,
        posts: Mapping[str, Callable[[Call], Awaitable[Answer]]],
        sockets: Mapping[str, Callable[[Call, Receive, Send], Awaitable[None]]],
        rest: ASGIApp,
    ) -> None:
        self._guard, self._posts, self._sockets, self._rest = guard, posts, sockets, rest

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._rest(scope, receive, send)
        # A route's pattern also matches before a final newline, so the guard must too.
        path = scope["path"].removeprefix(scope.get("root_path", "")).rstrip("/\n")
        headers = dict(scope["headers"])
        try:
            self._guard.check(scope, path, headers)
            if scope["type"] == "websocket":
                if path not in self._sockets:
                    raise Refusal(404, f"Connect to {' or '.join(self._sockets)}.")
                return await self._sockets[path](Call(scope, headers), receive, send)
            body = await _read(receive, headers)
            post = self._posts.get(path) if scope["method"] == "POST" else None
            if post is None:
                return await self._rest(scope, _replay(body, receive), send)
            answer = await post(Call(scope, headers, body))
        except ClaimcourtError as error:
            status = status_of(error)
            answer = Answer({"detail": str(error)}, status, _ADVICE.get(status, ()))
        kind = "http.response" if scope["type"] == "http" else "websocket.http.response"
        body = b"" if answer.content is None else to_json(answer.content)
        fields = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        await send({"type": f"{kind}.start", "status": answer.status, "headers": [*fields, *answer.headers]})
        return await send({"type": f"{kind}.body", "body": body})


async def _read(receive: Receive, headers: Mapping[bytes, bytes]) -> bytes:
    if int(headers.get(b"content-length", 0)) > MAX_BYTES:
        raise too_large()
    body = bytearray()
    while len(body) <= MAX_BYTES:
        message = await receive()
        if message["type"] == "http.disconnect":
            raise Refusal(400, "The request was cut short.")
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= MAX_BYTES:
            return bytes(body)
    raise too_large()


def _replay(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
