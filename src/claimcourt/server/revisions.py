"""MCP's revisions: which one a request is in, and whether it is sent as that one requires.

Up to 2025-11-25 a client calls `initialize` and is given a session. From 2026-07-28 the protocol is
stateless: each request names its revision in `params._meta`, and over HTTP repeats it in a header.
"""

from typing import Any, NamedTuple

from claimcourt.errors import quoted, unknown
from claimcourt.server.call import Call

STATELESS = "2026-07-28"
WITH_HANDSHAKE = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
ALL = (STATELESS, *WITH_HANDSHAKE)

INVALID_PARAMS, _HEADER_MISMATCH, _UNSUPPORTED = -32602, -32020, -32022
_VERSION, _CAPABILITIES = (
    f"io.modelcontextprotocol/{key}" for key in ("protocolVersion", "clientCapabilities")
)
_HEADER = b"mcp-protocol-version"


class Fault(NamedTuple):
    """A JSON-RPC error. Over HTTP it goes with the status 400."""

    code: int
    message: str
    data: dict[str, Any] | None = None


def is_stateless(message: dict[str, Any]) -> bool:
    return _VERSION in _meta(message)


def envelope_fault(message: dict[str, Any]) -> Fault | None:
    if not is_stateless(message):
        return None
    meta = _meta(message)
    if not isinstance(meta[_VERSION], str) or _CAPABILITIES not in meta:
        return _needs_envelope()
    if meta[_VERSION] != STATELESS:
        return _unsupported(meta[_VERSION], ALL, unknown("version in _meta", meta[_VERSION], [STATELESS]))
    return None


def http_fault(call: Call, message: dict[str, Any]) -> Fault | None:
    version = call.header(_HEADER)
    if _HEADER in call.headers and version not in ALL:
        return _unsupported(version or "", ALL, unknown("MCP-Protocol-Version", version or "", ALL))
    if not is_stateless(message):
        return _needs_envelope() if version == STATELESS and "id" in message else None
    repeated = {"MCP-Protocol-Version": _meta(message)[_VERSION], "Mcp-Method": message.get("method")}
    if message.get("method") == "tools/call":
        repeated["Mcp-Name"] = message["params"].get("name")
    for name, value in repeated.items():
        if call.header(name.lower().encode()) != value:
            return Fault(_HEADER_MISMATCH, f"The header {name} must repeat the body's {quoted(value)}.")
    if "session_id" not in call.query:
        # Were the model to carry the session's id, it could drop a hard claim, or replay one that it has
        # seen the truth of. Told this, a client that knows the handshake falls back to it.
        advice = f"{STATELESS} has no sessions, so name one in the address: add session_id=NAME."
        return envelope_fault(message) or _unsupported(STATELESS, WITH_HANDSHAKE, advice)
    return envelope_fault(message)


def _meta(message: dict[str, Any]) -> dict[str, Any]:
    match message:
        case {"params": {"_meta": dict() as meta}}:
            return meta
    return {}


def _needs_envelope() -> Fault:
    return Fault(INVALID_PARAMS, f"params._meta needs {_VERSION}, as text, and {_CAPABILITIES}.")


def _unsupported(version: str, supported: tuple[str, ...], message: str) -> Fault:
    return Fault(_UNSUPPORTED, message, {"supported": supported, "requested": version[:80]})
