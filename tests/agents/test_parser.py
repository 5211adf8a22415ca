import json
from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimcourt.agents.parser import MAX_REPLY, parse_action, parse_call
from claimcourt.errors import MalformedAction

DENY = '{"action_type": "deny_claim", "confidence": 0.85}'
APPROVE = '{"action_type": "approve_claim", "confidence": 0.99}'
CHECK = '{"action_type": "verify_identity"}'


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
        f"Here it is: {DENY} I hope that helps.",
        f"My answer is {DENY}.",
        f"When I compared the papers they disagreed, so:\n{DENY}\nLet me know if you need more.",
        f"Confidence: 85%\nNext step: {DENY}\nNo paper supports the bill.",
        f"If it were honest, the dates would agree. They do not.\n\n**Action:**\n```json\n{DENY}\n```\nDone.",
        f'The claimant is {{"name": "Asha Rao"}}, and the bill {{"total": 5, ...}}.\n{DENY}',
        '{"action_type": "deny_claim", "confidence": 0.85, "parameters": {"confidence": "85%"}}',
        '{"action_type": "deny_claim", "confidence": 0.85, "confidence": 0.85}',
        # Not quite JSON.
        "{'action_type': 'deny_claim', 'reasoning': None, 'confidence': 0.85}",
        "{\u201caction_type\u201d: \u201cdeny_claim\u201d, \u201cconfidence\u201d: 0.85}",
        "{\u2018action_type\u2019: \u2018deny_claim\u2019, \u2018confidence\u2019: 0.85}",
        '{"action_type": "deny_claim", "parameters": {}, "confidence": 0.85,}',
        '{\n  // it\'s forged }\n  "action_type": "deny_claim", /* sure */ "confidence": 0.85 # fairly\n}',
        '{action_type: "deny_claim", confidence: .85}',
        # Llama
        '<function=deny_claim>{"confidence": 0.85}</function>',
        '<|python_tag|>{"type": "function", "name": "deny_claim", "parameters": {"confidence": "0.85"}}',
        "[deny_claim(confidence=0.85)]<|eot|>",
        # Mistral
        '[TOOL_CALLS][{"name": "deny_claim", "arguments": {"confidence": 0.85}, "id": "a1b2c3d4e"}]',
        '[TOOL_CALLS]deny_claim[ARGS]{"confidence": 0.85}',
        '[TOOL_CALLS]deny_claim[CALL_ID]a1b2c3d4e[ARGS]{"confidence": 0.85}</s>',
        '[TOOL_CALLS]deny_claim{"confidence": 0.85}',
        # Qwen
        "<tool_call>\n<function=deny_claim>\n<parameter=confidence>\n0.85\n</parameter>\n</function>\n</tool_call>",
        # Harmony
        f"<|channel|>analysis<|message|>{APPROVE}<|end|><|start|>assistant<|channel|>commentary "
        'to=functions.deny_claim <|constrain|>json<|message|>{"confidence": 0.85}<|call|>',
        '<|start|>assistant to=functions.deny_claim<|channel|>commentary json<|message|>{"confidence": 0.85}',
        f'analysisPerhaps {APPROVE}assistantcommentary to=functions.deny_claim json{{"confidence": 0.85}}',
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


@pytest.mark.parametrize("ending", ["}", ",}"], ids=["strict", "loose"])
def test_what_is_inside_a_string_stays_as_written(ending):
    said = "a\nb: it's \u201cTrue\u201d, # 1 // {[( <function=approve_claim>{}"
    assert (
        parse_action(f'{{"action_type": "verify_identity", "reasoning": "{said}"{ending}')["reasoning"]
        == said
    )


@pytest.mark.parametrize(
    "reply",
    [
        "{'action_type': 'submit_decision', 'decision': {'approved': True}, 'note': 'a, b'}",
        "[submit_decision(decision={'approved': True}, note='a, b')]",
        '<function=submit_decision><parameter=decision>{"approved": true}</parameter>'
        "<parameter=note>a, b</parameter></function>",
    ],
)
def test_an_argument_may_be_an_object(reply):
    assert parse_action(reply)["parameters"] == {"decision": {"approved": True}, "note": "a, b"}


@pytest.mark.parametrize(
    "reply",
    [
        f"Let me see if the identity holds: {CHECK}",
        f"{CHECK}\nIf it is clean, I will approve.",
        f"I will look first, and if it is clean I will approve: {CHECK}",
        "<function=verify_identity>\n</function>",
        "[verify_identity()]",
    ],
)
def test_a_check_is_played_whatever_is_planned_after_it(reply):
    assert parse_action(reply) == {"action_type": "verify_identity", "parameters": {}}


@pytest.mark.parametrize(
    "thinking",
    [
        f"<think>{APPROVE}</think>",
        f"<THINKING>{APPROVE}</THINKING>",
        f"{APPROVE}</think>",
        f"<think>a</think>{APPROVE}<think>b</think>",
        f"◁think▷{APPROVE}◁/think▷",
        f"<|begin_of_thought|>{APPROVE}<|end_of_thought|>",
        f"<|channel>thought\n{APPROVE}<channel|>",
        f"analysis{APPROVE}assistantfinal",
        f"<reasoning>{APPROVE}</reasoning>",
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
        (f"◁think▷so {APPROVE}", "no valid JSON"),
        (f"Draft: {APPROVE}\nFinal: {DENY[:-1]},}}", "several actions"),
        (f"Draft: {APPROVE}\nFinal: {DENY[:-1]}", "part of another"),
        (f"Draft: {APPROVE}\nFinal: action_type=deny_claim", "part of another"),
        (f'{{"action_type": verify_identity}}\n{APPROVE}', "part of another"),
        (f'{{"action": "verify_identity"}}\n{APPROVE}', "part of another"),
        (f"[validate_document(DOC-001)]\n{APPROVE}", "part of another"),
        (f"{CHECK[:-1]}\n{APPROVE}", "no valid JSON"),
        ("[verify_identity(), approve_claim(confidence=0.9)]", "no valid JSON"),
        ("[approve_claim(confidence=print(1))]", "no valid JSON"),
        ("<function=approve_claim><parameter=confidence>0.9</parameter>", "no valid JSON"),
        (f"If the identity is clean I will send {APPROVE}. Let me check it.", "without sending"),
        (f"If the identity is clean I will send {APPROVE}", "without sending"),
        (f"Once it is verified, I will send:\n```json\n{APPROVE}\n```\nPlease verify it.", "without sending"),
        (f"Si todo cuadra enviaré `{APPROVE}`, pero antes quiero comprobarlo.", "without sending"),
        (f"If the identity is clean I will send\n{APPROVE}\nLet me check it.", "without sending"),
        (f"My plan: {APPROVE} if the identity is clean.", "without sending"),
        (f"I will not send {APPROVE}.", "without sending"),
        (f"verify_identity()\nThen: {APPROVE}", "part of another"),
        (f"Step 1: {{verify_identity}}\nStep 2: {APPROVE}", "part of another"),
        (f"Draft: {APPROVE}\nFinal: deny, with confidence 0.8", "without sending"),
        (f"When the identity is clean I would send {APPROVE}.", "without sending"),
        (f"Should it be clean, I will send:\n{APPROVE}\nSo, on to that.", "without sending"),
        (f"I could answer:\n{APPROVE}\nHowever, I should verify the identity first.", "without sending"),
        (f"{APPROVE}\n\nThe dates disagree. No, I deny it.", "without sending"),
        (f"**Confidence:** 60%\n{APPROVE}", "two values"),
        (f"{APPROVE}\nWait, the dates disagree.", "without sending"),
        ('{"action_type": "deny_claim", "confidence": 0.9, "parameters": {"confidence": 0.6}}', "two values"),
        ('{"action_type": "deny_claim", "confidence": 0.9, "confidence": 0.6}', "two values"),
        ('{"action_type": "deny_claim", "action_type": "approve_claim", "confidence": 0.9}', "two values"),
        ("{'action_type': 'deny_claim', 'confidence': 0.9, 'confidence': 0.6}", "two values"),
        (f'{{"confidence": 0.6, "action": {DENY}}}', "two values"),
        (
            '{"action_type": "submit_decision", "decision": {"confidence": 0.6}, "confidence": 1}',
            "two values",
        ),
        ('{"action_type": "validate_document", "doc_id": "A", "parameters": {"doc_id": "B"}}', "two values"),
        ('{"name": "deny_claim", "arguments": "{\\"confidence\\": 1, \\"confidence\\": 0}"}', "two values"),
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


PIECES = st.sampled_from(
    [
        *"{}[]()\"'\u201c\u201d:,=#\\\n ",
        "/*",
        "a",
        "1",
        "[f(x=",
        "<function=f>",
        "<parameter=p>",
        "to=functions.f",
        CHECK,
    ]
)


@given(st.lists(PIECES).map("".join))
def test_any_text_is_an_action_or_a_refusal(text):
    with suppress(MalformedAction):
        assert "action_type" in parse_action(text)
