"""Stand-ins that behave as real hosts are documented or reported to."""

import json
from itertools import count

import pytest

from claimcourt.agents.conversation import PATIENCE
from claimcourt.agents.endpoint import EndpointAgent
from tests.endpoint import APPROVE, Endpoint, Reply, by_turn, error, reasoning_model
from tests.games import games

CHECK = {"action_type": "verify_identity"}
ANSWER = json.dumps(APPROVE)


def play(model, seeds=(0,), **settings):
    with Endpoint(model) as endpoint:
        agent = EndpointAgent("mock", base_url=endpoint.url, **settings)
        *_, game = agent.play(games(seeds, detail="brief"))
    return game, endpoint


def played(game):
    return [turn.action["action_type"] for turn in game.turns]


def through_openrouter(code, words):
    raw = json.dumps({"error": {"message": words}})
    return error(200, "Provider returned error", code=code, metadata={"raw": raw})


@pytest.mark.parametrize(
    "fields",
    [
        {"reasoning_content": "Who is this?"},
        {"reasoning_content": ""},
        {"reasoning_details": [{"type": "reasoning.encrypted", "data": "c2lnbmVk", "index": 0}]},
    ],
    ids=["deepseek", "deepseek with nothing to think", "gemini through openrouter"],
)
def test_thinking_goes_back_to_a_host_that_needs_it_among_tool_calls(fields):
    turns = by_turn(
        Reply(calls=[("verify_identity", {})], fields=fields),
        Reply("Clean.", fields=fields),
        Reply(calls=[("approve_claim", {"confidence": 0.8})], fields=fields),
    )

    def model(body):
        said = [message for message in body["messages"] if message["role"] == "assistant"]
        whole = all(message.get(name) == value for message in said for name, value in fields.items())
        return turns(body) if whole else error(400, "The reasoning must be passed back to the API.")

    assert played(play(model, native_tools=True)[0]) == ["verify_identity", "approve_claim"]
    _, endpoint = play([Reply(json.dumps(CHECK), fields=fields), APPROVE])
    assert endpoint.requests[1]["messages"][2].keys() == {"role", "content"}


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
@pytest.mark.parametrize("answer", [ANSWER, f"The papers agree.\n```json\n{ANSWER}\n```"], ids=count())
def test_an_answer_that_a_server_files_as_thinking_is_played(field, answer):
    game, _ = play([Reply(None, fields={field: answer})])
    assert (played(game), game.unreadable) == (["approve_claim"], 0)


@pytest.mark.parametrize(
    "reply",
    [
        Reply("", fields={"reasoning_content": f"I could send {ANSWER}"}),
        Reply("", fields={"reasoning_content": f"{ANSWER}\nLet me look at the dates again."}),
        Reply("", fields={"reasoning_content": ANSWER}, finish_reason="length"),
        Reply("I cannot say.", fields={"reasoning_content": ANSWER}),
    ],
    ids=count(),
)
def test_real_thinking_is_never_played(reply):
    game, _ = play([reply])
    assert (played(game), game.unreadable) == ([], PATIENCE)


@pytest.mark.parametrize("ending", ["", "/", "/chat/completions"])
def test_an_azure_address_keeps_its_version_and_gets_the_key_in_its_own_header(ending):
    with Endpoint(path="/openai/deployments/mine") as azure:
        url = f"{azure.url}{ending}?api-version=2025-04-01-preview"
        (game,) = EndpointAgent("mock", base_url=url, api_key="k").play(games([0]))
    assert played(game) == ["approve_claim"]
    assert (azure.queries, azure.headers[0]["api-key"]) == ([{"api-version": "2025-04-01-preview"}], "k")


def test_a_reasoning_model_gets_its_limit_under_the_name_that_it_asks_for():
    game, endpoint = play(reasoning_model(by_turn(CHECK, APPROVE)), max_tokens=99)
    assert (played(game), game.retries) == (["verify_identity", "approve_claim"], 0)
    assert [request.get("max_completion_tokens") for request in endpoint.requests] == [None, 99, 99]


def test_a_temperature_that_was_asked_for_is_never_dropped():
    game, _ = play(reasoning_model(by_turn(APPROVE)), temperature=0.3)
    assert "'temperature' does not support" in game.failure


@pytest.mark.parametrize(
    "refusal",
    [
        error(400, "System role not supported"),
        error(400, "Unsupported value: 'messages[0].role' does not support 'system' with this model."),
        error(500, "Conversation roles must alternate user/assistant/user/assistant/..."),
        error(400, "Only user and assistant roles are supported!"),
        through_openrouter(400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
    ],
    ids=count(),
)
def test_a_host_with_no_system_role_is_told_the_same_words_by_the_user(refusal):
    def model(body):
        return refusal if body["messages"][0]["role"] == "system" else by_turn(CHECK, APPROVE)(body)

    game, endpoint = play(model, seeds=(0, 1), concurrency=1)
    assert (played(game), endpoint.served) == (["verify_identity", "approve_claim"], 5)
    system, intake = (message["content"] for message in endpoint.requests[0]["messages"])
    assert endpoint.requests[1]["messages"] == [{"role": "user", "content": f"{system}\n\n{intake}"}]
    _, endpoint = play([refusal], seeds=(0, 1), concurrency=1)
    assert [request["messages"][0]["role"] for request in endpoint.requests] == ["system", "user"] * 2


@pytest.mark.parametrize(
    ("reply", "cause", "retries"),
    [
        (through_openrouter(429, "Busy upstream"), "429: Busy upstream", 2),
        (error(200, "Overloaded", code="server_error"), "Overloaded", 2),
        (Reply(body='{"choices": [{"error": {"code": 503, "message": "Lost"}}]}'), "503: Lost", 2),
        (Reply(ANSWER, finish_reason="insufficient_system_resource"), "broke off", 2),
        (through_openrouter(402, "No credit"), "402: No credit", 0),
    ],
    ids=count(),
)
def test_an_error_inside_a_200_is_retried_as_its_own_status_would_be(reply, cause, retries):
    game, _ = play([reply], retries=2)
    assert (cause in game.failure, game.retries) == (True, retries)
    assert played(play([reply, APPROVE])[0]) == (["approve_claim"] if retries else [])


@pytest.mark.parametrize(
    "reply",
    [
        error(400, "Failed to call a function.", code="tool_use_failed", failed_generation="context length"),
        error(500, "Failed to parse tool call arguments as JSON"),
        Reply(None, finish_reason="function_call_filter: MALFORMED_FUNCTION_CALL"),
    ],
    ids=["groq", "llama.cpp", "gemini"],
)
def test_a_tool_call_that_the_host_cannot_read_is_the_models_slip(reply):
    game, endpoint = play([reply], native_tools=True)
    assert (game.failure, game.observation.status, game.retries) == (None, "undecided", 0)
    assert "could not read the reply's tool call" in endpoint.requests[1]["messages"][-1]["content"]
    game, _ = play([reply, APPROVE], native_tools=True)
    assert (played(game), game.unreadable) == (["approve_claim"], 1)


OVERFLOWS = [
    "This model's maximum context length is 8192 tokens",
    "the request exceeds the available context size",
    "The decoder prompt (length 9000) is longer than the maximum model length of 8192",
    "max_tokens must be at least 1, got -17",
    "prompt is too long: 213462 tokens > 200000 maximum",
    "input length and `max_tokens` exceed context limit: 188240 + 21333 > 200000",
    "Input is too long for requested model",
    "The input token count (1196265) exceeds the maximum number of tokens allowed",
    "This model's maximum prompt length is 131072 but the request contains 537812 tokens",
    "Please reduce the length of the messages or completion",
    "Range of input length should be [1, 30720]",
    "Your request exceeded model token limit: 8192",
    "`inputs` tokens + `max_new_tokens` must be <= 4096",
    "too many tokens: total number of tokens in the prompt cannot exceed 4081",
]


@pytest.mark.parametrize(
    "full",
    [
        *(error(400, words) for words in OVERFLOWS),
        error(500, OVERFLOWS[1]),
        error(400, "Invalid request", code="context_length_exceeded"),
        through_openrouter(400, OVERFLOWS[2]),
        Reply(status=413, body="<html>413</html>"),
    ],
    ids=count(),
)
def test_a_model_that_fills_its_context_is_scored_undecided(full):
    game, _ = play([CHECK, full])
    assert (game.failure, game.observation.status, game.retries) == (None, "undecided", 0)


@pytest.mark.parametrize(
    "script",
    [
        [error(400, OVERFLOWS[0])],
        [CHECK, error(429, "Too many tokens, please wait")],
        [CHECK, error(413, "Request too large on tokens per minute (TPM)", code="rate_limit_exceeded")],
    ],
    ids=["before the model has spoken", "throttled", "over an account's limit"],
)
def test_a_limit_that_is_not_the_models_doing_fails_the_game(script):
    game, _ = play(script, retries=0)
    assert json.loads(script[-1].body)["error"]["message"] in game.failure


def test_a_content_filter_is_named_and_what_it_cut_is_not_played():
    game, _ = play([Reply(ANSWER, finish_reason="content_filter")])
    assert (played(game), game.failure) == ([], None)
    assert "content filter" in game.refused[0][2]
    assert "content filter" in play([error(400, "The prompt was filtered", code="content_filter")])[0].failure
