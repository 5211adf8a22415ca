import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimcourt.agents.parser import MAX_REPLY, parse_action, parse_call
from claimcourt.errors import MalformedAction

DENY = '{"action_type": "deny_claim", "confidence": 0.85}'
APPROVE = '{"action_type": "approve_claim", "confidence": 0.99}'


@pytest.mark.parametrize(
    "reply",
    [
        DENY,
        f"```json\n{DENY}\n```",
        f"The bill {{see above}} is wrong, so:\n{DENY}\nThat is all.",
        f'The record says {{"amount": 5}}. {DENY}',
        f"{DENY} I repeat: {DENY}",
        f"\ufeff[{DENY}]",
        f'{{"action": {DENY}}}',
        '{"action_type": "deny_claim", "confidence": "85%"}',
        '{"action_type": "deny_claim", "confidence": " 85.0 %"}',
        '{"action_type": "deny_claim", "confidence": ".85"}',
        '{"action_type": "deny_claim", "parameters": null, "reasoning": null, "confidence": 0.85}',
        '{"action_type": "deny_claim", "parameters": {"confidence": 0.85}}',
        '<tool_call>\n{"name": "deny_claim", "arguments": {"confidence": 0.85}}\n</tool_call>',
        '{"type": "function", "function": {"name": "deny_claim", "arguments": "{\\"confidence\\": 0.85}"}}',
    ],
)
def test_an_action_is_read_however_it_is_dressed(reply):
    action = parse_action(reply)
    assert (action["action_type"], action["confidence"]) == ("deny_claim", 0.85)
    assert not action.get("parameters")


@pytest.mark.parametrize(
    ("said", "read"), [("high", "HIGH"), ("Medium", "MED"), ("med", "MED"), ("7%", 0.07)]
)
def test_confidence_is_read_in_words_and_per_cent(said, read):
    assert parse_call({"name": "deny_claim", "arguments": {"confidence": said}})["confidence"] == read


def test_a_line_break_inside_a_string_is_read():
    assert parse_action('{"action_type": "verify_identity", "reasoning": "a\nb"}')["reasoning"] == "a\nb"


@pytest.mark.parametrize(
    "thinking",
    [
        f"<think>{APPROVE}</think>",
        f"<THINKING>{APPROVE}</THINKING>",
        f"{APPROVE}</think>",
        f"<think>a</think>{APPROVE}<think>b</think>",
        f"[THINK]{APPROVE}[/THINK]",
        f"<|channel|>analysis<|message|>{APPROVE}<|end|><|start|>assistant<|channel|>final<|message|>",
    ],
)
def test_only_the_final_reply_counts(thinking):
    assert parse_action(thinking + DENY)["action_type"] == "deny_claim"
    with pytest.raises(MalformedAction):
        parse_action(thinking + "I cannot say.")


@pytest.mark.parametrize(
    ("reply", "why"),
    [
        ("", "no valid JSON"),
        ("I approve, with HIGH confidence.", "no valid JSON"),
        (f"<think>so {APPROVE}", "no valid JSON"),
        (APPROVE[:-2], "no valid JSON"),
        (f'{{"rejected": {APPROVE}, "chosen": {DENY[:20]}', "no valid JSON"),
        (f"Either {APPROVE} or {DENY}", "several actions"),
        ('{"name": "deny_claim", "arguments": "[1]"}', "not a JSON object"),
        pytest.param('{"a":' * 15_000, "too deep", id="deep"),
        pytest.param("x" * MAX_REPLY + DENY, "longer than", id="long"),
    ],
)
def test_nothing_is_guessed(reply, why):
    with pytest.raises(MalformedAction, match=why):
        parse_action(reply)


KEYS = st.sampled_from(["action_type", "action", "function", "name", "arguments", "parameters", "confidence"])


@given(st.recursive(st.none() | st.floats() | st.text(), lambda inner: st.dictionaries(KEYS, inner)))
def test_any_reply_is_an_action_or_a_refusal(value):
    try:
        assert isinstance(parse_action(json.dumps(value)), dict)
    except MalformedAction as error:
        assert len(str(error)) < 100
