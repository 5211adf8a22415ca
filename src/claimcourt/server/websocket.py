"""`/ws` and the socket of `/mcp`, where a connection is a session."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

from anyio import move_on_after
from pydantic_core import to_json
from starlette.types import Receive, Send

from claimcourt.errors import ClaimcourtError, unknown
from claimcourt.server.call import Call
from claimcourt.server.mcp import Mcp, rpc_error
from claimcourt.server.sessions import Session, Sessions
from claimcourt.server.wire import Refusal, as_object, read_message, read_reset, status_of

_CODES = {
    400: "INVALID_JSON",
    404: "SESSION_ERROR",
    409: "EXECUTION_ERROR",
    413: "VALIDATION_ERROR",
    422: "VALIDATION_ERROR",
    503: "CAPACITY_REACHED",
}
_TYPES = ("reset", "step", "state", "mcp", "close")


class _Goodbye(Exception):
    """The client has asked to close."""


class Sockets:
    def __init__(self, sessions: Sessions, mcp: Mcp) -> None:
        self._sessions, self._mcp = sessions, mcp

    async def openenv(self, call: Call, receive: Receive, send: Send) -> None:
        await self._serve(call, receive, send, self._answer, _openenv_error)

    async def mcp(self, call: Call, receive: Receive, send: Send) -> None:
        async def answer(session: Session, message: dict[str, Any]) -> Any:
            return (await self._mcp.answer(call, message, session)).content

        await self._serve(call, receive, send, answer, rpc_error)

    async def _answer(self, session: Session, message: dict[str, Any]) -> Any:
        kind, data = message.get("type"), as_object(message.get("data", {}), "data")
        match kind:
            case "step" if "action_type" not in data and data.get("type") in ("list_tools", "call_tool"):
                return {"type": "observation", "data": await self._mcp.step(session, data)}
            case "step":
                return {"type": "observation", "data": await session.step(data)}
            case "reset":
                options, names = read_reset(data)
                return {"type": "observation", "data": await session.reset(options, names.episode_id)}
            case "state":
                return {"type": "state", "data": session.state()}
            case "mcp":
                return {"type": "mcp", "data": (await self._mcp.answer(None, data, session)).content}
            case "close":
                raise _Goodbye
        return {"type": "error", "data": {"message": unknown("type", kind, _TYPES), "code": "UNKNOWN_TYPE"}}

    async def _serve(
        self,
        call: Call,
        receive: Receive,
        send: Send,
        answer: Callable[[Session, dict[str, Any]], Awaitable[Any]],
        refuse: Callable[[ClaimcourtError], Any],
    ) -> None:
        async def say(content: Any) -> None:
            if content is not None:
                await send({"type": "websocket.send", "text": to_json(content).decode()})

        await receive()
        protocol = "mcp" if "mcp" in call.scope.get("subprotocols", ()) else None
        with suppress(OSError):  # how an ASGI server says that the client has gone
            await send({"type": "websocket.accept", "subprotocol": protocol})
            try:
                with self._sessions.connected(call.query.get("session_id"), call.new_session_id) as session:
                    while (text := await self._listen(session, receive)) is not None:
                        try:
                            await say(await answer(self._sessions.get(session.id), read_message(text)))
                        except ClaimcourtError as error:
                            await say(refuse(error))
                return
            except ClaimcourtError as error:
                await say(refuse(error))
            except _Goodbye:
                pass
            await send({"type": "websocket.close"})

    async def _listen(self, session: Session, receive: Receive) -> str | bytes | None:
        """The next message, or None once the client has gone."""
        while self._sessions.holds(session):  # HTTP may keep it alive while this socket is silent
            with move_on_after(self._sessions.time_left(session)):
                message = await receive()
                if message["type"] == "websocket.disconnect":
                    return None
                return message.get("text") or message.get("bytes") or ""
        raise Refusal(404, "This session has expired or was closed; connect again and reset.")


def _openenv_error(error: ClaimcourtError) -> dict[str, Any]:
    return {"type": "error", "data": {"message": str(error), "code": _CODES[status_of(error)]}}
