"""What a chat model is told, besides the claim. It names no task and no step limit."""

import json
import re
from typing import Any

from claimcourt.lines.actions import Tool
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Line

_PROBABILITY = {"type": "number", "minimum": 0, "maximum": 1, "description": "A probability from 0 to 1."}
_REASONING = {"type": "string", "description": "Why, citing what you have seen."}

_TEXT_FORMAT = """\
Each of your replies is one action, written as one JSON object, and you are then shown its result:
{"action_type": NAME, "parameters": {...}}
An action that decides ends the claim, and also needs your FIELD:
{"action_type": NAME, "parameters": {...}, "FIELD": PROBABILITY}
Any action may add "reasoning": a few sentences on why.

The actions, with their parameters (? marks an optional one):"""
_TOOL_FORMAT = "Act only by calling your tools. A tool that takes probability_payable ends the claim."
_HOW_SURE = (
    "With your decision, give probability_payable: the probability, from 0 to 1, that {event}. It means "
    "the same whichever decision you make. Where it is scored, its squared error is taken off."
)
_DEFINES_CONFIDENCE = re.compile(r"\s+(?:Your c|C)onfidence is the probability that .*?\.(?=\s|$)")
"""A line's words define `confidence`, which a menu takes. A chat is asked for `probability_payable`."""
_SCORES_CONFIDENCE = re.compile(r"(?<=squared error of your )confidence(?::.*?(?=\.\s))?")
_STEPS = (
    "Each action uses one of a limited number of steps, and you are told when only one is left. "
    "Repeating a check shows nothing new."
)
LAST_STEP = "Only one step is left. Decide now: any other action leaves the claim undecided, the worst score."


def system_prompt(line: Line, detail: Detail, *, native_tools: bool = False) -> str:
    """The job, and how to act: by JSON in the reply, or with `native_tools` by calling `tool_schemas`."""
    how = _TOOL_FORMAT if native_tools else _text_format(line, "probability_payable")
    return f"{rules(line, detail)}\n\n{how}"


def format_1_prompt(line: Line, detail: Detail) -> str:
    """The system prompt of a format 1 adapter, which learned it and did not store it."""
    return f"{line.instructions(detail)}\n\n{_text_format(line, 'confidence')}"


def rules(line: Line, detail: Detail) -> str:
    event, _ = getattr(line, "outcomes", None) or ("the claim is payable", None)
    own = _SCORES_CONFIDENCE.sub("probability_payable", _DEFINES_CONFIDENCE.sub("", line.rules(detail)))
    return "\n\n".join([own, _HOW_SURE.format(event=event), _STEPS])


def warned(message: str, steps_left: int) -> str:
    """A step's result as a chat model gets it. Any earlier count of steps would give the task away."""
    return f"{message}\n\n{LAST_STEP}" if steps_left == 1 else message


def _text_format(line: Line, field: str) -> str:
    listing = "\n".join(_listing(line.tools[name], field) for name in line.actions)
    if field != "confidence":
        listing = _DEFINES_CONFIDENCE.sub("", listing)
    return f"{_TEXT_FORMAT.replace('FIELD', field)}\n{listing}"


def tool_schemas(line: Line) -> list[dict[str, Any]]:
    """The line's actions as the `tools` of a chat completion."""
    return [{"type": "function", "function": _function(line.tools[name])} for name in line.actions]


def _function(tool: type[Tool]) -> dict[str, Any]:
    schema = _schema(tool)
    properties, required = schema["properties"], schema.get("required", [])
    if tool.decides:
        properties |= {"probability_payable": _PROBABILITY, "reasoning": _REASONING}
        required = [*required, "probability_payable"]
    parameters = {"type": "object", "properties": properties, "required": required}
    description = _DEFINES_CONFIDENCE.sub("", schema.get("description", ""))
    return {"name": tool.name, "description": description, "parameters": parameters}


def _schema(tool: type[Tool]) -> dict[str, Any]:
    """A tool's JSON schema, cut down to what every provider takes.

    Some refuse references, and those that compile a schema to a grammar choke on long length limits.
    """
    whole = tool.model_json_schema()

    def plain(node: dict[str, Any]) -> dict[str, Any]:
        options = [option for option in node.get("anyOf", ()) if option != {"type": "null"}]
        if len(options) == 1:  # optional already says "or nothing"
            node = options[0] | {k: v for k, v in node.items() if k != "anyOf"}
        if "$ref" in node:
            node = whole["$defs"][node["$ref"].rpartition("/")[2]] | node
        kept = {k: v for k, v in node.items() if k not in ("$ref", "$defs", "title", "default", "maxLength")}
        if "examples" in kept:
            values = f"One of: {', '.join(map(str, kept.pop('examples')))}."
            kept["description"] = f"{kept.get('description', '')} {values}".lstrip()
        if "properties" in kept:
            kept["properties"] = {name: plain(field) for name, field in kept["properties"].items()}
        if "items" in kept:
            kept["items"] = plain(kept["items"])
        if "anyOf" in kept:
            kept["anyOf"] = [plain(option) for option in kept["anyOf"]]
        return kept

    return plain(whole)


def _listing(tool: type[Tool], field: str) -> str:
    schema = _schema(tool)
    if tool.decides and field != "confidence":  # a small model writes this row's fields, and no other
        schema["properties"] = {field: {"type": "number"}, **schema["properties"]}
        schema["required"] = [field, *schema.get("required", ())]
    decides = " (decides)" if tool.decides else ""
    return f"- {tool.name} {describe(schema)}{decides}: {' '.join(schema.get('description', '').split())}"


def describe(schema: dict[str, Any]) -> str:
    """A schema in the few tokens that a reader needs."""
    if "properties" in schema:
        required = schema.get("required", ())
        fields = (
            f'"{name}"{"" if name in required else "?"}: {describe(field)}'
            for name, field in schema["properties"].items()
        )
        return f"{{{', '.join(fields)}}}"
    if "enum" in schema:
        kind = " | ".join(map(json.dumps, schema["enum"]))
    elif "anyOf" in schema:
        kind = " | ".join(map(describe, schema["anyOf"]))
    elif "items" in schema:
        kind = f"[{describe(schema['items'])}]"
    else:
        kind = schema.get("type", "any")
    return f"{kind} ({schema['description']})" if "description" in schema else kind
