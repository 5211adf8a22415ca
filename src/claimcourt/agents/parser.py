"""The one reader of what a model says: lenient about form, and never guessing at meaning."""

import json
import re
from collections.abc import Iterator, Mapping
from decimal import Decimal
from typing import Any

from claimcourt.errors import MalformedAction

MAX_REPLY = 100_000
"""Characters in a final reply. Thinking does not count."""

_THINKING = r"(?:think|thinking|thought|seed:think)"
_THINKING_ENDS = re.compile(rf"</{_THINKING}>|\[/THINK\]|<\|channel\|>final<\|message\|>", re.IGNORECASE)
_THINKING_BEGINS = re.compile(rf"<{_THINKING}>|\[THINK\]|<\|channel\|>analysis", re.IGNORECASE)
_OBJECT_BEGINS = re.compile(r'\{\s*"')
_NUMBER = re.compile(r"(\d{1,3}(?:\.\d{0,20})?|\.\d{1,20}) ?(%?)", re.ASCII)
_DECODER = json.JSONDecoder(strict=False)  # models put real line breaks in strings


def final_reply(text: str) -> str:
    """What a model said after its thinking. Some chat templates open the block themselves."""
    return sendable(_THINKING_BEGINS.split(_THINKING_ENDS.split(text)[-1])[0].strip())


def sendable(text: str) -> str:
    """JSON can carry half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def parse_action(text: str) -> dict[str, Any]:
    """The one action in a reply: bare JSON, fenced, among sentences, or a tool call written out."""
    actions = [action for found in _objects(final_reply(text)) if (action := _as_action(found))]
    if not actions:
        raise MalformedAction(
            'The reply holds no valid JSON like {"action_type": NAME, "parameters": {...}}.'
        )
    if any(action != actions[0] for action in actions[1:]):
        raise MalformedAction("The reply holds several actions; send one at a time.")
    return actions[0]


def parse_call(function: Mapping[str, Any]) -> dict[str, Any]:
    """The action that a tool call's `name` and `arguments` (a mapping, or one as JSON) stand for."""
    return tidy({"action_type": function.get("name"), "arguments": function.get("arguments")})


def read_arguments(arguments: Any) -> dict[str, Any]:
    if isinstance(arguments, str) and arguments.strip():
        try:
            arguments = _DECODER.decode(arguments)
        except (ValueError, RecursionError):
            raise MalformedAction("The tool's arguments are not valid JSON.") from None
    if arguments and not isinstance(arguments, Mapping | str):
        raise MalformedAction("The tool's arguments are not a JSON object.")
    return dict(arguments) if isinstance(arguments, Mapping) else {}


def tidy(action: Mapping[str, Any]) -> dict[str, Any]:
    """An action with its confidence and reasoning where, and as, the episode takes them."""
    tidied = {name: value for name, value in action.items() if value is not None}
    if "arguments" in tidied and "parameters" not in tidied:
        tidied["parameters"] = read_arguments(tidied.pop("arguments"))
    if isinstance(parameters := tidied.get("parameters"), Mapping):
        tidied["parameters"] = parameters = {k: v for k, v in parameters.items() if v is not None}
        for name in parameters.keys() & {"confidence", "reasoning"}:
            tidied.setdefault(name, parameters.pop(name))
    if isinstance(tidied.get("confidence"), str):
        tidied["confidence"] = _confidence(tidied["confidence"].strip().upper())
    return tidied


def _confidence(text: str) -> str | float:
    if number := _NUMBER.fullmatch(text):
        return float(Decimal(number[1]) / (100 if number[2] else 1))
    return "MED" if text == "MEDIUM" else text


def _objects(text: str) -> Iterator[dict[str, Any]]:
    if len(text) > MAX_REPLY:
        raise MalformedAction(f"The reply is longer than {MAX_REPLY:,} characters.")
    end = 0
    while start := _OBJECT_BEGINS.search(text, end):
        try:
            found, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            end = max(error.pos, start.end())  # a piece of a broken object is not an answer
        except (ValueError, RecursionError):
            raise MalformedAction("The reply's JSON is too deep, or has too long a number.") from None
        else:
            yield found


def _as_action(found: dict[str, Any]) -> dict[str, Any] | None:
    if "action_type" in found:
        return tidy(found)
    if "name" in found and found.keys() & {"arguments", "parameters"}:
        return tidy({"action_type": found.pop("name"), **found})
    for wrapper in ("action", "function"):
        if isinstance(inner := found.pop(wrapper, None), dict) and inner.keys() & {"action_type", "name"}:
            return _as_action(found | inner)
    return None
