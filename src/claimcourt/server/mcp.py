"""`/mcp`: a line's tools over JSON-RPC, for MCP's own clients and for OpenEnv's.

Whoever connects chooses the task, in the query string or by a reset. A model sees only tools and
their results, and neither names the task or its step limit.
"""

from functools import cache
from typing import Any, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field, StrictInt, ValidationError

from claimcourt import __version__
from claimcourt.agents.prompt import rules, tool_schemas, warned
from claimcourt.env.episode import Episode
from claimcourt.errors import ClaimcourtError, explain, quoted
from claimcourt.lines.actions import Name
from claimcourt.lines.options import Options
from claimcourt.lines.types import Line
from claimcourt.server import revisions
from claimcourt.server.call import Answer, Call
from claimcourt.server.revisions import INVALID_PARAMS, WITH_HANDSHAKE, Fault
from claimcourt.server.sessions import Session, Sessions
from claimcourt.server.wire import as_object, read_message, read_reset, status_of

_SERVER = {"name": "claimcourt", "version": __version__}
_UNCACHED = {"ttlMs": 0, "cacheScope": "private"}  # the tools are those of the session's task
_INVALID_REQUEST, _NO_METHOD = -32600, -32601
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
    if fault := revisions.http_fault(call, message):
        return Answer(_refusal(fault, message), 400)
    stateless = revisions.is_stateless(message)
    if stateless:
        session = sessions.find(call.query["session_id"])
    else:
        named = call.header(b"mcp-session-id") or call.query.get("session_id")
        session = sessions.get(named) if named else None
    reply = await _answer(sessions, call, session, message)
    if reply is None:
        return Answer(None, 202)
    if stateless and "error" in reply:
        return Answer(reply, {_INVALID_REQUEST: 400, _NO_METHOD: 404}.get(reply["error"]["code"], 200))
    session_id = reply.get("result", {}).get("session_id")
    return Answer(reply, 200, ((b"mcp-session-id", quote(session_id).encode()),) if session_id else ())


async def converse(call: Call | None, session: Session, message: dict[str, Any]) -> dict[str, Any] | None:
    """The reply to a message on a socket, if it needs one."""
    if fault := revisions.envelope_fault(message):
        return _refusal(fault, message)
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
    answer = _stateless if revisions.is_stateless(message) else _with_handshake
    try:
        result = await answer(sessions, call, session, request)
    except ClaimcourtError as error:
        return rpc_error(error, request.id)
    if result is None:
        return _error(_NO_METHOD, f"Unknown method {quoted(request.method)}.", request.id)
    return {"jsonrpc": "2.0", "id": request.id, "result": result}


async def _stateless(
    sessions: Sessions, call: Call | None, session: Session | None, request: RpcRequest
) -> dict[str, Any] | None:
    """The session is the socket, or the one that the address names, which `open_claim` opens."""
    options, name = _dealing(session, call), request.params.get("name")
    asked = _options(call).model_dump(exclude_unset=True)
    if asked != options.model_dump(include=set(asked)):
        raise ClaimcourtError("This session was opened with other options; choose another session_id.")
    line = sessions.catalog.line(options.task_id)
    result: dict[str, Any]
    match request.method:
        case "server/discover":
            result = {"supportedVersions": revisions.ALL, **_introduction(line, options), **_UNCACHED}
        case "tools/list":
            result = {"tools": _tools(line), **_UNCACHED}
        case "tools/call":
            if session is None and call and name == _OPEN_CLAIM["name"]:
                named = read_reset(call.query)[1].session_id
                session = sessions.get((await sessions.reset(named, options))["session_id"])
            if session is None:  # it may have expired, and this call was then meant for another claim
                result = _mistake("No claim is open; call open_claim.")
            else:
                result = await _use(session, call, name, request.params.get("arguments"))
        case _:
            return None
    return result | {"resultType": "complete", "_meta": {"io.modelcontextprotocol/serverInfo": _SERVER}}


async def _with_handshake(
    sessions: Sessions, call: Call | None, session: Session | None, request: RpcRequest
) -> dict[str, Any] | None:
    params = request.params
    if session is None and "session_id" in params:
        session = sessions.get(params["session_id"])
    match request.method:
        case "initialize" | "openenv/session/create":
            if session is None:
                dealt = await sessions.reset(call.new_session_id if call else None, _options(call))
                session = sessions.get(dealt["session_id"])
            episode, version = await _episode(session, call), params.get("protocolVersion")
            return {
                "protocolVersion": version if version in WITH_HANDSHAKE else WITH_HANDSHAKE[0],
                "serverInfo": _SERVER,
                **_introduction(episode.line, episode.options),
                "session_id": session.id,
            }
        case "ping":
            return {}
        case "tools/list":
            return {"tools": _tools(sessions.catalog.line(_dealing(session, call).task_id))}
        case "tools/call" if session:
            return await _use(session, call, params.get("name"), params.get("arguments"))
        case "openenv/session/close" if session:
            sessions.close(session)
            return {"session_id": session.id, "closed": True}
        case "tools/call" | "openenv/session/close":
            raise ClaimcourtError("Call initialize, and send the Mcp-Session-Id that it gives.")
    return None


def rpc_error(error: ClaimcourtError, request_id: int | str | None = None) -> dict[str, Any]:
    return _error(_CODES.get(status_of(error), INVALID_PARAMS), str(error), request_id)


def _error(code: int, message: str, request_id: int | str | None = None) -> dict[str, Any]:
    return {"jsonrpc": "2.0", "id": request_id, "error": {"code": code, "message": message}}


def _refusal(fault: Fault, message: dict[str, Any]) -> dict[str, Any]:
    request_id = message.get("id")
    reply = _error(fault.code, fault.message, request_id if isinstance(request_id, int | str) else None)
    if fault.data:
        reply["error"]["data"] = fault.data
    return reply


def _dealing(session: Session | None, call: Call | None) -> Options:
    """The options of the session's claim, or else of the one that it would be dealt."""
    return session.env.episode.options if session and session.env.episode else _options(call)


def _options(call: Call | None) -> Options:
    return read_reset(call.query if call else {})[0]


async def _episode(session: Session, call: Call | None) -> Episode:
    if session.env.episode is None:
        await session.reset(_options(call))
    assert session.env.episode
    return session.env.episode


def _introduction(line: Line, options: Options) -> dict[str, Any]:
    return {"capabilities": {"tools": {}}, "instructions": rules(line, options.detail)}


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


def _mistake(text: str) -> dict[str, Any]:
    return {"content": [{"type": "text", "text": text}], "isError": True}


async def _use(session: Session, call: Call | None, name: object, arguments: object) -> dict[str, Any]:
    """A tool's result. A mistake is a result too, so that the model can read it and try again."""
    episode = await _episode(session, call)
    try:
        if name != _OPEN_CLAIM["name"]:
            action = as_object(arguments or {}, "arguments") | {"action_type": name}
            seen = (await session.step(action))["observation"]
            data = seen.model_dump(include={"message", "reward", "done", "metadata"})
            text = warned(seen.message, seen.steps_left)
        elif session.done and episode.options.seed is not None:
            raise ClaimcourtError("This claim is closed, and there is no other.")
        else:
            if session.done:
                await session.reset(episode.options)
            text = (await _episode(session, call)).intake
            data = {"message": text, "reward": 0.0, "done": False, "metadata": {}}
    except ClaimcourtError as error:
        return _mistake(str(error))
    return {
        "content": [{"type": "text", "text": text}],
        "structuredContent": data,
        "data": data,
        "isError": False,
    }  # OpenEnv reads `data`
