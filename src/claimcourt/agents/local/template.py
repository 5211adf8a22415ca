"""Chat templates that start a reply with thinking, changed so that the answer comes at once."""

import copy
import json
from functools import partial
from typing import Any

_OPEN, _CLOSE = "<think>", "</think>"
_SWITCH = "{%- set enable_thinking = false -%}"
_EVERY_REPLY = """{{%- set replying = add_generation_prompt -%}}
{{%- set add_generation_prompt = false -%}}
{{%- set chat -%}}{template}{{%- endset -%}}
{{%- set chat = chat ~ ({header} if replying else "") -%}}
{{{{- chat | replace({opening}, {header}) | replace({header}, {opening}) -}}}}"""


def without_thinking(tokenizer: Any) -> Any:
    """A copy in whose template every reply opens with an empty, closed thought; or, if none thinks, the same.

    The change is in the template itself, so that a server which is given it prompts as training did.
    """
    if not tokenizer.chat_template:
        return tokenizer
    template = tokenizer.get_chat_template()
    if "enable_thinking" in template:
        template = _SWITCH + template
    render = partial(
        tokenizer.apply_chat_template,
        [{"role": "user", "content": "."}],
        chat_template=template,
        tokenize=False,
    )
    header, opened, thought = render(add_generation_prompt=True).removeprefix(render()).partition(_OPEN)
    if opened and header.strip():
        # Templates drop the thought from earlier replies, which a model in play has read with it.
        opening = (
            header
            + _OPEN
            + (thought if _CLOSE in thought else f"{thought}{thought}{_CLOSE}{thought}{thought}")
        )
        quote = partial(json.dumps, ensure_ascii=False)
        template = _EVERY_REPLY.format(template=template, header=quote(header), opening=quote(opening))
    if template == tokenizer.get_chat_template():
        return tokenizer
    changed = copy.copy(tokenizer)
    changed.chat_template = template
    return changed
