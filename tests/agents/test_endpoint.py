import json
import socket
from itertools import count

import pytest

from claimcourt.agents.conversation import PATIENCE
from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.dealer import Dealer
from tests.endpoint import (
    APPROVE,
    COMPLETION_TOKENS,
    CUT_OFF,
    EMPTY,
    PROMPT_TOKENS,
    RATE_LIMITED,
    SERVER_ERROR,
    SILENCE,
    Endpoint,
    Reply,
    by_turn,
    error,
)

CHECK = {"action_type": "verify_identity"}
WORST = -1.5  # the worst payoff, and a Brier term of 1


@pytest.fixture(scope="module")
def dealer():
    return Dealer.of(detail="brief")


@pytest.fixture
def play(dealer):
    def play(*script, key=None, **settings):
        with Endpoint(script, key=key) as endpoint:
            (game,) = EndpointAgent("mock", base_url=endpoint.url, **settings).play([dealer.game(0)])
        return game, endpoint

    return play


def test_a_text_model_is_shown_each_result_and_its_tokens_are_counted(play):
    game, endpoint = play(CHECK, f"<think>hm</think>So: {json.dumps(APPROVE)}", temperature=0, max_tokens=9)
    assert game.observation.metadata["agent_confidence"] == 0.8
    assert (game.prompt_tokens, game.completion_tokens) == (2 * PROMPT_TOKENS, 2 * COMPLETION_TOKENS)
    last = endpoint.requests[-1]
    assert [m["content"] for m in last["messages"][1:]] == [
        game.intake,
        json.dumps(CHECK),
        game.turns[0].message,
    ]
    assert {**last, "messages": None} == {
        "model": "mock",
        "temperature": 0,
        "max_tokens": 9,
        "messages": None,
    }


def test_native_calls_are_played_in_order_and_each_is_answered(play):
    checks = Reply(calls=[("verify_identity", ""), ("validate_document", {"doc_id": "DOC-001"})])
    twice = Reply(calls=[("deny_claim", {"confidence": "85%"}), ("approve_claim", {"confidence": 1})])
    game, endpoint = play(checks, twice, native_tools=True)
    played = [turn.action["action_type"] for turn in game.turns]
    assert played == ["verify_identity", "validate_document", "deny_claim"]
    assert game.observation.metadata["agent_confidence"] == 0.85
    asked, *answers = endpoint.requests[-1]["messages"][2:]
    assert [call["id"] for call in asked["tool_calls"]] == [answer["tool_call_id"] for answer in answers]
    assert [answer["content"] for answer in answers] == [turn.message for turn in game.turns[:2]]
    assert [tool["function"]["name"] for tool in endpoint.requests[0]["tools"]] == list(
        game.episode.line.actions
    )


def test_a_broken_call_stops_those_after_it_and_is_not_sent_back_broken(play):
    calls = [("validate document", '{"doc_id": "DOC')] * PATIENCE + [("deny_claim", {"confidence": 1})]
    game, endpoint = play(Reply(calls=calls), APPROVE, native_tools=True)
    assert (game.unreadable, game.turns[0].action["action_type"]) == (1, "approve_claim")
    echoed = endpoint.requests[-1]["messages"][2]["tool_calls"][0]["function"]
    assert echoed == {"name": "unknown", "arguments": "{}"}


def test_content_in_parts_is_read_without_its_thinking(play):
    thinking = {"type": "thinking", "text": '{"action_type": "deny_claim", "confidence": 1}'}
    game, _ = play(Reply([thinking, {"type": "text", "text": json.dumps(APPROVE)}]))
    assert game.turns[0].action["action_type"] == "approve_claim"


@pytest.mark.parametrize(
    "reply",
    [
        EMPTY,
        Reply(None),
        CUT_OFF,
        Reply(json.dumps(APPROVE), finish_reason="length"),
        "Approve. HIGH.",
        "half a pair \ud83d",
        f"<think>{json.dumps(APPROVE)}</think>",
        {"action_type": "approve_claim"},
        {"action_type": "approve_claim", "confidence": 85},
        {"action_type": "approve_claim", "confidence": float("nan")},
        {"action_type": "pay\ud83d", "confidence": 1},
    ],
    ids=count(),
)
def test_unreadable_replies_are_scored_at_the_worst_and_counted(play, reply):
    game, endpoint = play(reply)
    assert (game.failure, game.observation.status, game.turns) == (None, "undecided", [])
    assert game.observation.metadata["score"] == WORST
    assert game.unreadable == endpoint.served == PATIENCE
    assert all(message["content"] for message in endpoint.requests[-1]["messages"])


def test_a_model_is_told_its_slip_and_may_recover(play):
    game, endpoint = play({"action_type": "approve_claim"}, EMPTY, CHECK, EMPTY, EMPTY, APPROVE)
    assert "needs a confidence" in endpoint.requests[1]["messages"][-1]["content"]
    assert (game.observation.status, game.observation.step_number) == ("decided", 2)
    assert [turns for turns, _, _ in game.refused] == [0, 0, 1, 1]


def test_a_model_that_never_decides_scores_below_the_worst_decision(play):
    game, _ = play(CHECK)
    assert game.observation.status == "undecided"
    assert game.observation.metadata["score"] < WORST


def test_a_game_knows_the_model_that_answered_and_fails_if_that_changes(play):
    check, approve = json.dumps(CHECK), json.dumps(APPROVE)
    game, _ = play(Reply(check, model="mock-0613"), Reply(approve, model=""))
    assert (game.served_by, game.failure) == ("mock-0613", None)
    game, _ = play(Reply(check, model="mock-0613"), Reply(approve, model="mock-1106"))
    assert "from mock-0613 to mock-1106" in game.failure
    assert not game.done


def test_retries_are_counted(play):
    game, _ = play(RATE_LIMITED, SERVER_ERROR, CHECK, RATE_LIMITED, APPROVE)
    assert (game.failure, game.retries, game.unreadable, len(game.turns)) == (None, 3, 0, 2)


@pytest.mark.parametrize(
    ("reply", "cause", "retries"),
    [
        (RATE_LIMITED, "answered 429", 2),
        (SERVER_ERROR, "answered 500", 2),
        (Reply(status=400), "answered 400: The mock was told to fail", 0),
        (Reply(body='{"error": {"message": "Overloaded"}}'), "Overloaded", 2),
        (Reply(body='{"choices": []}'), "no chat completion", 0),
        (Reply(body='{"choices": [{"mess'), "broken JSON", 0),
        (Reply("{", finish_reason="error"), "broke off", 2),
    ],
)
def test_a_providers_fault_fails_the_game_and_is_not_scored(play, reply, cause, retries):
    game, _ = play(CHECK, reply, retries=2)
    assert cause in game.failure
    assert (game.done, game.retries, game.prompt_tokens) == (False, retries, PROMPT_TOKENS)


def test_a_silent_endpoint_times_out(play):
    game, _ = play(SILENCE, timeout=0.05, retries=0)
    assert "did not answer within 0.05 s" in game.failure


def test_a_dead_endpoint_fails_the_game_and_its_password_is_not_shown(dealer):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        url = f"http://me:hunter2@127.0.0.1:{held.getsockname()[1]}/v1"
        (game,) = EndpointAgent("mock", base_url=url, retries=0).play([dealer.game(0)])
    assert "could not be reached" in game.failure
    assert "hunter2" not in game.failure


def test_a_refused_key_is_named_by_its_variable_and_never_shown(dealer, monkeypatch):
    monkeypatch.setenv("CLAIMCOURT_API_KEY", "sk-wrong")
    with Endpoint(key="sk-right") as endpoint:
        monkeypatch.setenv("CLAIMCOURT_API_HOST", endpoint.url)
        (game,) = EndpointAgent("mock", base_url=endpoint.url).play([dealer.game(0)])
    assert endpoint.headers[0]["Authorization"] == "Bearer sk-wrong"
    assert "refused the key" in game.failure
    assert "read from CLAIMCOURT_API_KEY" in game.failure
    assert "sk-wrong" not in game.failure


def test_a_key_in_the_address_is_not_shown_when_the_host_repeats_it(dealer):
    with Endpoint([error(404, "Cannot POST /v1/chat/completions?api_key=s%2Fcret&v=2")]) as endpoint:
        (game,) = EndpointAgent("mock", base_url=f"{endpoint.url}?api_key=s%2Fcret&v=2").play(
            [dealer.game(0)]
        )
    assert "?api_key=[key]&v=2" in game.failure


@pytest.mark.parametrize("host", ["", "http://127.0.0.1:1"], ids=["none", "another"])
def test_the_shells_key_waits_until_its_host_is_named_beside_it(play, monkeypatch, host):
    monkeypatch.setenv("CLAIMCOURT_API_KEY", "secret")
    monkeypatch.setenv("CLAIMCOURT_API_HOST", host)
    game, endpoint = play(APPROVE, key="secret")
    assert "secret" not in str(endpoint.headers)
    assert f"CLAIMCOURT_API_HOST={endpoint.url.removesuffix('/v1')}." in game.failure


def test_a_request_adds_and_removes_fields_but_cannot_name_another_model(play):
    _, endpoint = play(APPROVE, temperature=0.5, request={"reasoning_effort": "low", "temperature": None})
    assert endpoint.requests[0].keys() == {"model", "messages", "reasoning_effort"}
    with pytest.raises(ClaimcourtError, match="model is set by claimcourt"):
        play(APPROVE, request={"model": "other"})


def test_what_is_set_for_one_host_is_sent_to_no_other(dealer, monkeypatch):
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "HF_TOKEN",
        "API_KEY",
    ):
        monkeypatch.setenv(name, f"secret-{name}")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway-Key: secret\nauthorization: Bearer secret")
    with Endpoint() as home, Endpoint() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", home.url)
        for url in (None, f"{home.url}/chat/completions/", other.url):
            list(EndpointAgent("mock", base_url=url).play([dealer.game(0)]))
    assert [headers["Authorization"] for headers in home.headers] == ["Bearer secret-OPENAI_API_KEY"] * 2
    assert "secret" not in str(other.headers[0])


@pytest.mark.parametrize(
    "url", ["localhost:8000/v1", "http://", "http://127.0.0.1:port/v1", "ftp://127.0.0.1"]
)
def test_a_bad_address_is_refused_with_an_example(url):
    with pytest.raises(ClaimcourtError, match="looks like http://"):
        EndpointAgent("mock", base_url=url)


def test_a_missing_openai_key_is_refused_before_any_request(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("OPENAI_BASE_URL", raising=False)
    with pytest.raises(ClaimcourtError, match="Set OPENAI_API_KEY"):
        EndpointAgent("mock")


def test_games_run_side_by_side_and_are_drawn_only_as_needed(dealer):
    drawn = []

    def games():
        for seed in range(12):
            drawn.append(seed)
            yield dealer.game(seed)

    with Endpoint(by_turn(CHECK, APPROVE), delay=0.1) as endpoint:
        ended = []
        for game in EndpointAgent("mock", base_url=endpoint.url, concurrency=4).play(games()):
            assert len(drawn) - len(ended) <= 4
            ended.append(game)
    assert 1 < endpoint.peak <= 4
    assert sorted(game.episode.seed for game in ended if len(game.turns) == 2) == list(range(12))
