"""`/mcp`: a line's tools over JSON-RPC, for MCP's own clients and for OpenEnv's.

Whoever connects chooses the task, in the query string or by a reset. A model sees only tools and
their results, and neither names the task or its step limit.
"""

from functools import cache
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field, StrictInt, ValidationError

from claimcourt import __version__
from claimcourt.agents.prompt import tool_schemas
from claimcourt.env.episode import Episode
from claimcourt.errors import ClaimcourtError, explain, quoted
from claimcourt.lines.actions import Name
from claimcourt.lines.options import Options
from claimcourt.lines.types import Line
from claimcourt.server.call import Answer, Call
from claimcourt.server.sessions import Session, Sessions
from claimcourt.server.wire import as_object, read_message, read_reset, status_of

_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
_INVALID_REQUEST, _NO_METHOD, _INVALID_PARAMS = -32600, -32601, -32602
_CODES = {400: -32700, 503: -32000}  # JSON-RPC's parse error and server error
_OPEN_CLAIM = {
    "name": "open_claim",
    "description": "Read the claim that is waiting for your decision. Call this first. It is free.",
    "inputSchema": {"type": "object", "properties": {}},
}


class RpcRequest(BaseModel):
    jsonrpc: Literal["2.0"]
    id: StrictInt | Name | None = None
    method: Name
    params: dict[str, Any] = Field(default_factory=dict)


async def post(sessions: Sessions, call: Call) -> Answer:
    try:
        message = read_message(call.body)
    except ClaimcourtError as error:
        return Answer(rpc_error(error))
    named = call.header(b"mcp-session-id") or call.query.get("session_id")
    reply = await _answer(sessions, call, sessions.get(named) if named else None, message)
    if reply is None:
        return Answer(None, 202)
    session_id = reply.get("result", {}).get("session_id")
    return Answer(reply, 200, ((b"mcp-session-id", quote(session_id).encode()),) if session_id else ())


async def converse(call: Call | None, session: Session, message: dict[str, Any]) -> dict[str, Any] | None:
    """The reply to a message on a socket, if it needs one."""
    return await _answer(session.store, call, session, message)


async def step(session: Session, action: dict[str, Any]) -> dict[str, Any]:
    """OpenEnv's `ListToolsAction` and `CallToolAction`, which travel as steps."""
    if action["type"] == "list_tools":
        return {"observation": {"tools": _tools((await _episode(session, None)).line)}, "done": False}
    name = action.get("tool_name")
    result = await _use(session, None, name, action.get("arguments"))
    if result["isError"]:
        raise ClaimcourtError(result["content"][0]["text"])
    return {"observation": {"tool_name": name, "result": result}, **result["data"]}


async def _answer(
    sessions: Sessions, call: Call | None, session: Session | None, message: dict[str, Any]
) -> dict[str, Any] | None:
    try:
        request = RpcRequest.model_validate(message)
    except ValidationError as error:
        return _error(_INVALID_REQUEST, explain(error, "Invalid request"))
    if request.method.startswith("notifications/"):
        return None
    params = request.params
    result: dict[str, Any]
    try:
        if session is None and "session_id" in params:
            session = sessions.get(params["session_id"])
        match request.method:
            case "initialize" | "openenv/session/create":
                if session is None:
                    dealt = await sessions.reset(call.new_session_id if call else None, _options(call))
                    session = sessions.get(dealt["session_id"])
                result = _welcome(await _episode(session, call), params.get("protocolVersion"))
                result["session_id"] = session.id
            case "ping":
                result = {}
            case "tools/list":
                episode = session.env.episode if session else None
                line = episode.line if episode else sessions.catalog.line(_options(call).task_id)
                result = {"tools": _tools(line)}
            case "tools/call" if session:
                result = await _use(session, call, params.get("name"), params.get("arguments"))
            case "openenv/session/close" if session:
                sessions.close(session)
                result = {"session_id": session.id, "closed": True}
            case "tools/call" | "openenv/session/close":
                raise ClaimcourtError("Call initialize, and send the Mcp-Session-Id that it gives.")
            case _:
                return _error(_NO_METHOD, f"Unknown method {quoted(request.method)}.", request.id)
    except ClaimcourtError as error:
        return rpc_error(error, request.id)
    return {"jsonrpc": "2.0", "id": request.id, "result": result}


def rpc_error(error: ClaimcourtError, request_id: int | str | None = None) -> dict[str, Any]:
    return _error(_CODES.get(status_of(error), _INVALID_PARAMS), str(error), request_id)


def _error(code: int, message: str, request_id: int | str | None = None) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def _options(call: Call | None) -> Options:
    return read_reset(call.query if call else {})[0]


async def _episode(session: Session, call: Call | None) -> Episode:
    if session.env.episode is None:
        await session.reset(_options(call))
    assert session.env.episode
    return session.env.episode


def _welcome(episode: Episode, version: object) -> dict[str, Any]:
    return {
        "protocolVersion": version if version in _VERSIONS else _VERSIONS[0],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "claimcourt", "version": __version__},
        "instructions": episode.line.instructions(episode.options.detail),
    }


@cache
def _tools(line: Line) -> list[dict[str, Any]]:
    functions = [schema["function"] for schema in tool_schemas(line)]
    return [
        _OPEN_CLAIM,
        *(
            {"name": f["name"], "description": f["description"], "inputSchema": f["parameters"]}
            for f in functions
        ),
    ]


async def _use(session: Session, call: Call | None, name: object, arguments: object) -> dict[str, Any]:
    """A tool's result. A mistake is a result too, so that the model can read it and try again."""
    episode = await _episode(session, call)
    try:
        if name != _OPEN_CLAIM["name"]:
            action = as_object(arguments or {}, "arguments") | {"action_type": name}
            seen = (await session.step(action))["observation"]
            data = seen.model_dump(include={"message", "reward", "done", "metadata"})
        elif session.done and episode.options.seed is not None:
            raise ClaimcourtError("This claim is closed, and there is no other.")
        else:
            if session.done:
                await session.reset(episode.options)
            data = {
                "message": (await _episode(session, call)).intake,
                "reward": 0.0,
                "done": False,
                "metadata": {},
            }
    except ClaimcourtError as error:
        return {"content": [{"type": "text", "text": str(error)}], "isError": True}
    text = [{"type": "text", "text": data["message"]}]
    return {
        "content": text,
        "structuredContent": data,
        "data": data,
        "isError": False,
    }  # OpenEnv reads `data`
