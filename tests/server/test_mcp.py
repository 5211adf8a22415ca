import asyncio
import json

import pytest
from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from openenv.core.env_server.mcp_types import CallToolAction, ListToolsAction
from openenv.core.mcp_client import MCPToolClient

from claimcourt.agents.prompt import LAST_STEP
from claimcourt.env.catalog import Catalog
from tests.server.running import PLAYS, in_process
from tests.server.wires import active, connected, envelope, eventually, rpc, socket, stateless


def calls(task_id):
    for action in PLAYS[task_id]:
        arguments = action.get("parameters", {}) | action
        arguments.pop("parameters", None)
        yield arguments.pop("action_type"), arguments


@pytest.mark.parametrize("task_id", PLAYS)
def test_the_mcp_sdk_finishes_an_episode_and_frees_its_slot(start, task_id):
    http = start()

    async def play():
        async with (
            streamable_http_client(f"{http.base_url.join('/mcp')}?task_id={task_id}&seed=7") as (
                read,
                write,
                _,
            ),
            ClientSession(read, write) as session,
        ):
            await session.initialize()
            assert active(http) == 1
            tools = [tool.name for tool in (await session.list_tools()).tools]
            return tools, [await session.call_tool(*call) for call in [("open_claim", {}), *calls(task_id)]]

    tools, results = asyncio.run(play())
    expected = in_process(task_id, 7)
    assert tools == ["open_claim", *expected[0].available_actions]
    assert [result.content[0].text for result in results] == [seen.message for seen in expected]
    assert results[-1].structuredContent["metadata"] == expected[-1].metadata
    assert active(http) == 0


@pytest.mark.parametrize("task_id", PLAYS)
def test_openenvs_mcp_client_finishes_an_episode(url, task_id):
    expected = in_process(task_id, 7)
    first, *rest = calls(task_id)
    with MCPToolClient(url).sync() as env:
        env.reset(task_id=task_id, seed=7)
        assert env.list_tools() == env.step(ListToolsAction()).observation.tools
        assert env.has_tool(first[0])
        assert env.step(CallToolAction(tool_name=first[0], arguments=first[1])).reward == expected[1].reward
        results = [env.call_tool(name, **arguments) for name, arguments in rest]
    assert (results[-1]["done"], results[-1]["metadata"]) == (True, expected[-1].metadata)


def test_a_socket_to_mcp_is_a_session(start):
    http = start()
    with socket(http, "/mcp?seed=7", subprotocols=["mcp"]) as ws:
        assert ws.subprotocol == "mcp"
        ws.send(json.dumps({"jsonrpc": "2.0", "method": "notifications/initialized"}))
        for (name, arguments), seen in zip(calls("docket"), in_process("docket", 7)[1:], strict=True):
            ws.send(json.dumps(rpc("tools/call", name=name, arguments=arguments)))
            assert json.loads(ws.recv(30))["result"]["content"][0]["text"] == seen.message
        assert active(http) == 1
    eventually(lambda: active(http) == 0)


@pytest.mark.parametrize("task_id", Catalog())
def test_a_model_is_shown_neither_the_task_nor_its_step_limit(http, task_id):
    docket = next((name for name in PLAYS if Catalog()[name] is Catalog()[task_id]), task_id)
    ask = connected(http, task_id=task_id, seed=7)
    assert ask("tools/list") == connected(http, task_id=docket)("tools/list")
    shown = [ask("initialize"), ask("tools/call", name="open_claim"), ask("tools/call", name="nothing")]
    if docket in PLAYS:
        shown += [ask("tools/call", name=name, arguments=arguments) for name, arguments in calls(docket)][:-1]
    for secret in (task_id, "max_steps", "turns_remaining", "ground_truth"):
        assert secret not in json.dumps(shown)


def test_a_mistake_is_a_result_and_a_hard_claim_cannot_be_swapped(http):
    ask = connected(http)
    claim = ask("tools/call", name="open_claim")
    mistake = ask("tools/call", name="approve_claim")
    assert mistake["isError"]
    assert "confidence" in mistake["content"][0]["text"]
    ask("tools/call", name="verify_identity")
    assert ask("tools/call", name="open_claim") == claim
    ask("tools/call", name="approve_claim", arguments={"confidence": 0.5})
    following = ask("tools/call", name="open_claim")
    assert following != claim
    assert not following["isError"]


def test_a_seeded_claim_is_not_dealt_again_once_its_truth_is_known(http):
    ask = connected(http, seed=7)
    ask("tools/call", name="approve_claim", arguments={"confidence": 0.5})
    assert ask("tools/call", name="open_claim")["isError"]


@pytest.mark.parametrize(
    ("body", "query", "code"),
    [
        ("{", "", -32700),
        ("{}", "", -32600),
        (json.dumps(rpc("resources/list")), "", -32601),
        (json.dumps(rpc("tools/call", name="open_claim")), "", -32602),
        (json.dumps(rpc("tools/list", session_id="nobody")), "", -32602),
        (json.dumps(rpc("initialize")), "?task_id=none", -32602),
    ],
)
def test_a_bad_request_gets_its_json_rpc_error(http, body, query, code):
    assert http.post(f"/mcp{query}", content=body).json()["error"]["code"] == code


def test_an_expired_session_is_404_so_that_the_client_starts_another(http):
    assert http.post("/mcp", headers={"mcp-session-id": "gone"}, json=rpc("ping")).status_code == 404


@pytest.mark.parametrize("version", ["1999-01-01", "latest", ""])
def test_an_invalid_version_header_is_refused_with_the_revisions_on_offer(start, version):
    http = start()
    response = http.post("/mcp", headers={"mcp-protocol-version": version}, json=rpc("initialize"))
    error = response.json()["error"]
    assert (response.status_code, error["code"], error["data"]["requested"]) == (400, -32022, version)
    assert {"2026-07-28", "2025-11-25"} <= set(error["data"]["supported"])
    assert active(http) == 0


@pytest.mark.parametrize("task_id", PLAYS)
def test_the_stateless_revision_plays_in_the_session_that_the_address_names(start, task_id):
    http, query = start(), {"task_id": task_id, "seed": 7, "session_id": "mine"}

    def ask(method, **params):
        result = stateless(http, method, query, **params).json()["result"]
        assert result["resultType"] == "complete"
        return result

    assert "2026-07-28" in ask("server/discover")["supportedVersions"]
    expected, plays = in_process(task_id, 7), [("open_claim", {}), *calls(task_id)]
    assert [tool["name"] for tool in ask("tools/list")["tools"]] == [
        "open_claim",
        *expected[0].available_actions,
    ]
    assert ask("tools/call", name=plays[1][0], arguments=plays[1][1])["isError"]
    assert active(http) == 0
    results = [ask("tools/call", name=name, arguments=arguments) for name, arguments in plays]
    assert [result["content"][0]["text"] for result in results] == [seen.message for seen in expected]
    assert ask("tools/call", name="open_claim")["isError"]
    assert "other options" in stateless(http, "tools/call", query | {"seed": 8}, name="open_claim").text


def test_a_stateless_client_that_names_no_session_is_offered_the_handshake(http):
    error = stateless(http, "server/discover", {}).json()["error"]
    assert (error["code"], max(error["data"]["supported"])) == (-32022, "2025-11-25")
    assert "session_id=" in error["message"]


@pytest.mark.parametrize(
    ("method", "changes", "status", "code"),
    [
        ("tools/list", {"headers": {"mcp-protocol-version": "2025-11-25"}}, 400, -32020),
        ("tools/list", {"headers": {"mcp-method": "ping"}}, 400, -32020),
        ("tools/call", {"name": "open_claim", "headers": {"mcp-name": "deny_claim"}}, 400, -32020),
        ("tools/list", {"_meta": None}, 400, -32602),
        ("tools/list", {"_meta": {"io.modelcontextprotocol/protocolVersion": "2026-07-28"}}, 400, -32602),
        ("initialize", {}, 404, -32601),
    ],
)
def test_a_bad_stateless_request_gets_its_status_and_error(http, method, changes, status, code):
    response = stateless(http, method, {"session_id": "bad"}, **changes)
    assert (response.status_code, response.json()["error"]["code"]) == (status, code)


def test_a_socket_speaks_the_stateless_revision_with_no_name(http):
    with socket(http, "/mcp?seed=7") as ws:
        ws.send(json.dumps(rpc("tools/call", name="open_claim", _meta=envelope())))
        assert json.loads(ws.recv(30))["result"]["content"][0]["text"] == in_process("docket", 7)[0].message
        ws.send(json.dumps(rpc("tools/list", _meta=envelope("2099-01-01"))))
        assert json.loads(ws.recv(30))["error"]["code"] == -32022


def test_a_model_is_told_the_rules_in_brief_and_warned_of_its_last_step(http):
    options = {"task_id": "clean_claim", "detail": "brief"}
    welcome = http.post("/mcp", params=options, json=rpc("initialize")).json()["result"]
    assert "A check costs" in welcome["instructions"]
    ask = connected(http, **options)
    told = [ask("tools/call", name="verify_identity")["content"][0]["text"] for _ in range(10)]
    assert [LAST_STEP in text for text in told] == [False] * 8 + [True, False]
