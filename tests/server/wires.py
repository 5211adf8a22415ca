"""The raw HTTP and WebSocket calls that the server's tests make."""

import json
import time

from websockets.sync.client import connect


def reset(http, **fields):
    response = http.post("/reset", json=fields)
    assert response.status_code == 200, response.text
    return response.json()["session_id"]


def step(http, session_id, action):
    return http.post("/step", json={"session_id": session_id, "action": action})


def socket(http, path="/ws", **settings):
    return connect(f"ws://{http.base_url.netloc.decode()}{path}", proxy=None, **settings)


def say(ws, kind, data=None):
    ws.send(json.dumps({"type": kind} if data is None else {"type": kind, "data": data}))
    return json.loads(ws.recv(30))


def rpc(method, **params):
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def connected(http, **options):
    """A function that makes requests in a new MCP session."""
    welcome = http.post("/mcp", params=options, json=rpc("initialize"))
    headers = {"mcp-session-id": welcome.headers["mcp-session-id"]}
    return lambda method, **params: http.post("/mcp", headers=headers, json=rpc(method, **params)).json()[
        "result"
    ]


def envelope(version="2026-07-28"):
    prefix = "io.modelcontextprotocol/"
    return {f"{prefix}protocolVersion": version, f"{prefix}clientCapabilities": {}}


def stateless(http, method, query, headers=(), **params):
    """A request in MCP's revision 2026-07-28."""
    usual = {"mcp-protocol-version": "2026-07-28", "mcp-method": method, "mcp-name": params.get("name", "")}
    body = rpc(method, **{"_meta": envelope()} | params)
    return http.post("/mcp", params=query, headers=usual | dict(headers), json=body)


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def active(http):
    return http.get("/health").json()["active_sessions"]
