"""`/ws` and the socket of `/mcp`, where a connection is a session."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import partial
from typing import Any

from pydantic_core import to_json
from starlette.types import Message, Receive, Send

from claimcourt.errors import ClaimcourtError, unknown
from claimcourt.server import mcp
from claimcourt.server.call import Call
from claimcourt.server.sessions import Session, Sessions
from claimcourt.server.wire import as_object, read_message, read_reset, status_of

_CODES = {400: "INVALID_JSON", 404: "SESSION_ERROR", 409: "EXECUTION_ERROR", 503: "CAPACITY_REACHED"}
_TYPES = ("reset", "step", "state", "mcp", "close")


class _Goodbye(Exception):
    """The client has asked to close."""


async def openenv_socket(sessions: Sessions, call: Call, receive: Receive, send: Send) -> None:
    await _serve(sessions, call, receive, send, _answer, _error)


async def mcp_socket(sessions: Sessions, call: Call, receive: Receive, send: Send) -> None:
    await _serve(sessions, call, receive, send, partial(mcp.converse, call), mcp.rpc_error)


async def _answer(session: Session, message: dict[str, Any]) -> Any:
    kind, data = message.get("type"), as_object(message.get("data", {}), "data")
    match kind:
        case "step" if "action_type" not in data and data.get("type") in ("list_tools", "call_tool"):
            return {"type": "observation", "data": await mcp.step(session, data)}
        case "step":
            return {"type": "observation", "data": await session.step(data)}
        case "reset":
            options, names = read_reset(data)
            return {"type": "observation", "data": await session.reset(options, names.episode_id)}
        case "state":
            return {"type": "state", "data": session.state()}
        case "mcp":
            return {"type": "mcp", "data": await mcp.converse(None, session, data)}
        case "close":
            raise _Goodbye
    return {"type": "error", "data": {"message": unknown("type", kind, _TYPES), "code": "UNKNOWN_TYPE"}}


def _error(error: ClaimcourtError) -> dict[str, Any]:
    code = _CODES.get(status_of(error), "VALIDATION_ERROR")
    return {"type": "error", "data": {"message": str(error), "code": code}}


async def _serve(
    sessions: Sessions,
    call: Call,
    receive: Receive,
    send: Send,
    answer: Callable[[Session, dict[str, Any]], Awaitable[Any]],
    refuse: Callable[[ClaimcourtError], Any],
) -> None:
    await receive()
    protocol = "mcp" if "mcp" in call.scope.get("subprotocols", ()) else None
    with suppress(OSError):  # how an ASGI server says that the client has gone
        await send({"type": "websocket.accept", "subprotocol": protocol})
        try:
            with sessions.connected(call.query.get("session_id"), call.new_session_id) as session:
                while (message := await receive())["type"] == "websocket.receive":
                    try:
                        fields = read_message(message.get("text") or message.get("bytes") or "")
                        reply = await answer(sessions.get(session.id), fields)
                    except ClaimcourtError as error:
                        reply = refuse(error)
                    if reply is not None:
                        text = _text(reply)
                        await asyncio.sleep(0)  # see `Front`
                        await send(text)
            return
        except ClaimcourtError as error:
            await send(_text(refuse(error)))
        except _Goodbye:
            pass
        await send({"type": "websocket.close"})


def _text(content: Any) -> Message:
    return {"type": "websocket.send", "text": to_json(content).decode()}
