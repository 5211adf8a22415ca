import json
import time

import pytest
from openenv.core.generic_client import GenericEnvClient
from websockets.exceptions import ConnectionClosedOK

from claimcourt.server.app import UVICORN
from tests.server.running import APPROVE, CHECK, PLAYS, in_process
from tests.server.wires import active, reset, say, socket, step


@pytest.mark.parametrize("task_id", PLAYS)
def test_the_stock_client_finishes_an_episode_and_gets_its_metadata(url, task_id):
    with GenericEnvClient(url).sync() as env:
        results = [env.reset(task_id=task_id, seed=7, episode_id="mine"), *map(env.step, PLAYS[task_id])]
        state = env.state()
    expected = in_process(task_id, 7)
    assert [result.observation for result in results] == [seen.model_dump(mode="json") for seen in expected]
    assert (results[-1].done, results[-1].metadata) == (True, expected[-1].metadata)
    assert (state["episode_id"], state["step_count"]) == ("mine", 3)


@pytest.mark.parametrize("task_id", PLAYS)
def test_http_and_websocket_send_the_same_bytes(http, task_id):
    options = {"task_id": task_id, "seed": 7}
    session_id = reset(http)
    over_http = [http.post("/reset", json=options | {"session_id": session_id}).text]
    over_http += [step(http, session_id, action).text for action in PLAYS[task_id]]
    with socket(http, f"/ws?session_id={session_id}") as ws:
        messages = [("reset", options), *(("step", action) for action in PLAYS[task_id])]
        for (kind, data), expected in zip(messages, over_http, strict=True):
            ws.send(json.dumps({"type": kind, "data": data}))
            assert ws.recv(30) == f'{{"type":"observation","data":{expected}}}'


def test_both_transports_can_take_turns_in_one_episode(http):
    with socket(http) as ws:
        session_id = say(ws, "reset")["data"]["session_id"]
        step(http, session_id, CHECK)
        say(ws, "step", CHECK)
        state = say(ws, "state")["data"]
        assert state == http.get("/state", params={"session_id": session_id}).json()
        assert state["step_count"] == 2


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("", "INVALID_JSON"),
        (b"\xff", "INVALID_JSON"),
        ("[" * 100_000, "INVALID_JSON"),
        ("[]", "VALIDATION_ERROR"),
        ('{"type": "dance"}', "UNKNOWN_TYPE"),
        ('{"type": "step", "data": 3}', "VALIDATION_ERROR"),
        ('{"type": "step", "data": {"action_type": "approve_claim"}}', "VALIDATION_ERROR"),
        ('{"type": "reset", "data": {"sead": 1}}', "VALIDATION_ERROR"),
        (json.dumps({"type": "step", "data": CHECK | {"reasoning": "x" * 5_000_000}}), "VALIDATION_ERROR"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_bad_message_gets_a_short_error_and_the_episode_goes_on(http, text, code):
    with socket(http) as ws:
        say(ws, "reset")
        ws.send(text)
        error = ws.recv(30)
        assert json.loads(error)["data"]["code"] == code
        assert len(error) < 600
        assert say(ws, "step", CHECK)["data"]["observation"]["step_number"] == 1


def test_a_step_outside_an_episode_is_an_error(http):
    with socket(http) as ws:
        assert "reset first" in say(ws, "step", CHECK)["data"]["message"]
        say(ws, "reset")
        say(ws, "step", APPROVE)
        assert say(ws, "step", CHECK)["data"]["code"] == "EXECUTION_ERROR"


def test_a_client_too_busy_to_answer_pings_keeps_its_session(start, clock, monkeypatch):
    assert UVICORN["ws_ping_timeout"] is None  # uvicorn's own 20 s would outlast this test
    monkeypatch.setitem(UVICORN, "ws_ping_interval", 0.02)
    with socket(start()) as ws:
        say(ws, "reset")
        with ws.protocol_mutex:  # no pong can leave
            time.sleep(0.2)
            clock[0] += 29 * 60
        assert say(ws, "step", APPROVE)["data"]["done"]


def test_a_socket_silent_past_the_idle_limit_is_told_so_and_closed(start):
    http = start(idle_seconds=0.2)
    with socket(http) as ws:
        assert "expired" in json.loads(ws.recv(30))["data"]["message"]
        with pytest.raises(ConnectionClosedOK):
            ws.recv(30)
    assert active(http) == 0
