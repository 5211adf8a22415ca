import json

import pytest

from claimcourt.env.catalog import Catalog
from claimcourt.server.wire import MAX_BYTES
from tests.server.running import APPROVE, CHECK, PLAYS, in_process
from tests.server.wires import reset, step


@pytest.mark.parametrize("task_id", PLAYS)
def test_an_episode_over_http_equals_one_in_process(http, task_id):
    replies = [http.post("/reset", json={"task_id": task_id, "seed": 7}).json()]
    replies += [step(http, replies[0]["session_id"], action).json() for action in PLAYS[task_id]]
    for reply, seen in zip(replies, in_process(task_id, 7), strict=True):
        assert reply["observation"] == seen.model_dump(mode="json")
        assert (reply["reward"], reply["done"]) == (seen.reward, seen.done)
    assert replies[-1]["metadata"] == replies[-1]["observation"]["metadata"] != {}


def test_every_listed_task_can_be_dealt(http):
    listed = [task["task_id"] for task in http.get("/tasks").json()["tasks"]]
    assert listed == list(Catalog())
    for task_id in listed:
        assert http.post("/reset", json={"task_id": task_id}).json()["observation"]["task_id"] == task_id


def test_the_seed_decides_the_claim(http):
    def claim(**request):
        return http.post("/reset", **request).json()["observation"]["claim_id"]

    assert claim(json={"seed": 1}) == claim(params={"seed": 1}) != claim(json={"seed": 2})
    assert claim() != claim()


@pytest.mark.parametrize(
    ("fields", "named"),
    [({"sead": 1}, "sead"), ({"seed": -1}, "seed"), ({"task_id": "/etc"}, "docket"), ({"book": "x"}, "book")],
)
def test_a_bad_option_is_refused_by_name_and_takes_no_slot(start, fields, named):
    http = start(max_sessions=1)
    response = http.post("/reset", json=fields)
    assert response.status_code == 422
    assert named in response.json()["detail"]
    reset(http)


def test_nothing_tells_the_truth_or_a_drawn_seed_before_the_end(http):
    first = http.post("/reset")
    session_id = first.json()["session_id"]
    before = [first, step(http, session_id, CHECK), http.get("/state", params={"session_id": session_id})]
    revealed = step(http, session_id, APPROVE).json()["metadata"]
    for response in before:
        for secret in (str(revealed["seed"]), '"ground_truth"', '"payable"', '"posterior"'):
            assert secret not in response.text


def test_state_counts_steps_and_echoes_the_episode_id(http):
    assert reset(http, episode_id="episode-001") == "episode-001"
    step(http, "episode-001", CHECK)
    state = http.get("/state", params={"session_id": "episode-001"}).json()
    assert (state["episode_id"], state["step_count"], state["done"]) == ("episode-001", 1, False)


def test_a_missing_or_unknown_session_says_what_to_send(http):
    for response, status in [
        (http.post("/step", json={"action": CHECK}), 422),
        (http.get("/state"), 422),
        (step(http, "nobody", CHECK), 404),
        (http.get("/state", params={"session_id": "nobody"}), 404),
    ]:
        assert response.status_code == status
        assert "session_id" in response.json()["detail"]
        assert "POST /reset" in response.json()["detail"]


def test_an_action_beside_the_session_id_is_told_where_to_go(http):
    response = http.post("/step", json={"session_id": reset(http), **CHECK})
    assert (response.status_code, '"action": {' in response.json()["detail"]) == (422, True)


def test_a_body_saved_on_windows_reads_as_a_clean_one(http):
    saved = http.post("/reset", content='{"seed": 7}\r\n'.encode("utf-8-sig"))
    assert saved.json()["observation"] == http.post("/reset", json={"seed": 7}).json()["observation"]


def nested(depth):
    return b'{"action_type": "verify_identity", "x": %s}' % (b"[" * depth + b"]" * depth)


@pytest.mark.parametrize(
    ("action", "status"),
    [
        (b"null", 422),
        (b'{"action_type": "fly"}', 422),
        (b'{"action_type": ["approve_claim"]}', 422),
        (b'{"action_type": "approve_claim"}', 422),
        (b'{"action_type": "approve_claim", "confidence": NaN}', 422),
        (b'{"action_type": "%s"}' % (b"x" * 200_000), 422),
        (b'{"action_type": "\\ud800"}', 400),
        (b"\xff", 400),
        (nested(200), 400),
        (nested(100_000), 400),
        (b'{"action_type": "verify_identity", "reasoning": "%s"}' % (b"x" * 5_000_000), 413),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_bad_step_gets_a_short_refusal_and_leaves_the_episode_as_it_was(http, action, status):
    session_id = reset(http, seed=7)
    response = http.post(
        "/step", content=b'{"session_id": "%s", "action": %s}' % (session_id.encode(), action)
    )
    assert response.status_code == status
    assert len(response.content) < 600
    assert step(http, session_id, CHECK).json()["observation"]["step_number"] == 1


def test_the_size_limit_is_exact_whether_or_not_the_length_is_declared(http):
    for size, status in [(MAX_BYTES, 200), (MAX_BYTES + 1, 413)]:
        body = b"{}".ljust(size)
        assert http.post("/reset", content=body).status_code == status
        assert http.post("/reset", content=iter([body[:9], body[9:]])).status_code == status


def test_the_longest_legal_action_fits(http):
    prose = "\N{SCALES}\N{PACKAGE}" * 2000
    action = APPROVE | {"reasoning": prose, "parameters": {"reason": prose}}
    assert http.post("/step", content=json.dumps({"session_id": reset(http), "action": action})).json()[
        "done"
    ]


def test_an_illegal_action_is_a_step_and_one_after_the_end_is_a_conflict(http):
    session_id = reset(http)
    seen = step(http, session_id, {"action_type": "validate_document", "doc_id": "DOC-999"}).json()[
        "observation"
    ]
    assert seen["step_number"] == 1
    assert "DOC-999" in seen["message"]
    step(http, session_id, APPROVE)
    assert step(http, session_id, CHECK).status_code == 409


def test_confidence_history_belongs_to_one_run_or_session(http):
    def penalty(**fields):
        low = APPROVE | {"confidence": "LOW"}
        return step(http, reset(http, **fields), low).json()["metadata"]["gaming_penalty"]

    assert [penalty(run_id="timid") for _ in range(10)][-2:] == [0, pytest.approx(0.6)]
    assert [penalty(session_id="timid") for _ in range(10)][-2:] == [0, pytest.approx(0.6)]
    assert penalty(run_id="other") == penalty() == 0
    stats = http.get("/stats", params={"run_id": "timid"}).json()
    assert (stats["episodes"], stats["low_share"], stats["gaming_penalty"]) == (10, 1, pytest.approx(0.6))
    assert http.get("/stats", params={"run_id": "never"}).json()["episodes"] == 0
