"""How models write objects and tool calls in text: JSON, its loose kin, and each family's own markup."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

import json5

from claimcourt.errors import MalformedAction, quoted


class Written(NamedTuple):
    """An object, or a tool call as its `name` and `arguments`, and where it stands in the text."""

    start: int
    end: int
    fields: dict[str, Any]


def written(text: str) -> Iterator[Written]:
    """All that can be read in `text`, in order. A piece of something broken is never given."""
    end = 0
    while opening := _OPENING.search(text, end):
        _, read = _NOTATIONS[str(opening.lastgroup)]
        try:
            fields, end = read(text, opening)
        except RecursionError:
            raise MalformedAction(_TOO_MUCH) from None
        if fields is not None:
            yield Written(opening.start(), end, fields)


def read_object(text: str) -> dict[str, Any] | None:
    """The object that is the whole of `text`, if there is one."""
    text = text.strip()
    fields, end = _object_at(text, 0) if text.startswith("{") else (None, 0)
    return fields if end == len(text) else None


def agreed(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """A dict that keeps no last value silently. A null says nothing, and so contradicts nothing."""
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if fields.get(name) is None:
            fields[name] = value
        elif value is not None and value != fields[name]:
            raise MalformedAction(f"The reply gives {quoted(name)} two values; send one.")
    return fields


_Read = tuple[dict[str, Any] | None, int]
"""What was read, unless it is broken, and where it ends."""

_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=agreed)  # models put real line breaks in strings
# What is left open runs to the end of the text, so that no character is scanned twice.
_TOKEN = re.compile(
    r"""
      "(?:\\.|[^"\\])*"? | '(?:\\.|[^'\\])*'? | //[^\n]* | /\*.*?(?:\*/|\Z)
    | [\u2018\u2019\u201c\u201d](?P<curly>.*?)(?:[\u2018\u2019\u201c\u201d](?=\s*[:,}\]])|\Z)
    | (?P<python>\b(?:True|False|None)\b|\#[^\n]*)
    | [{}()\[\]]
    """,
    re.DOTALL | re.VERBOSE,
)
_AS_JSON = {"True": "true", "False": "false", "None": "null"}
_TOO_MUCH = "The reply's JSON is too deep, or has too long a number."


def _object_at(text: str, start: int) -> _Read:
    try:
        with suppress(json.JSONDecodeError):  # most replies are strict JSON, which this reads far faster
            return _DECODER.raw_decode(text, start)
        end = _closing(text, start)
        source = _TOKEN.sub(_as_json5, text[start:end])
        fields, error, _ = json5.parse(source, strict=False, object_pairs_hook=_Pairs)
        return None if error else _settled(fields), end
    except MalformedAction:
        raise
    except (ValueError, RecursionError):
        raise MalformedAction(_TOO_MUCH) from None


class _Pairs(tuple[tuple[str, Any], ...]):
    """An object as it was written. `json5` would report a refusal by `agreed` as broken syntax."""


def _settled(value: Any) -> Any:
    if isinstance(value, _Pairs):
        return agreed((name, _settled(inner)) for name, inner in value)
    return list(map(_settled, value)) if isinstance(value, list) else value


def _closing(text: str, start: int) -> int:
    """Just past the bracket that closes the one at `start`, or else the end of the text."""
    depth = 0
    for token in _TOKEN.finditer(text, start):
        depth += (token[0] in "{([") - (token[0] in "})]")
        if not depth:
            return token.end()
    return len(text)


def _as_json5(token: re.Match[str]) -> str:
    """JSON5 has single quotes, trailing commas, comments and `.85`, but no curly quotes or Python words."""
    if token["curly"] is not None:
        return json.dumps(token["curly"])
    return _AS_JSON.get(token[0], "") if token["python"] else token[0]


def _call(name: str, arguments: dict[str, Any] | None) -> dict[str, Any] | None:
    return None if arguments is None else {"name": name, "arguments": arguments}


def _bare(text: str, opening: re.Match[str]) -> _Read:
    return _object_at(text, opening.start())


def _headed(text: str, opening: re.Match[str]) -> _Read:
    """A header that names the tool, and then its arguments as JSON."""
    arguments, end = _object_at(text, opening.end())
    return _call(opening[str(opening.lastgroup)], arguments), end


_PARAMETER = re.compile(r"\s*<parameter=(\w+)>(.*?)</parameter>", re.DOTALL)
_FUNCTION_ENDS = re.compile(r"\s*</function>")


def _tagged(text: str, opening: re.Match[str]) -> _Read:
    """Each argument between tags. It stays text unless it is an object: the tool's own types read it."""
    pairs, end = [], opening.end()
    while parameter := _PARAMETER.match(text, end):
        value, end = parameter[2].strip(), parameter.end()
        pairs.append((parameter[1], read_object(value) or value))
    closed = _FUNCTION_ENDS.match(text, end)
    return (_call(opening["qwen"], agreed(pairs)), closed.end()) if closed else (None, len(text))


def _pythonic(text: str, opening: re.Match[str]) -> _Read:
    """A list of one Python call. It is parsed and never run."""
    end = _closing(text, opening.start())
    try:
        tree = ast.parse(text[opening.start() : end], mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None, end
    match tree:
        case ast.List([ast.Call(ast.Name(name), [], keywords)]):
            # As the values of an object, they get the same reading as in any other.
            pairs = (f"{keyword.arg}: {ast.unparse(keyword.value)}" for keyword in keywords if keyword.arg)
            return _call(name, read_object(f"{{{', '.join(pairs)}}}")), end
    return None, end


_NOTATIONS: dict[str, tuple[str, Callable[[str, re.Match[str]], _Read]]] = {
    # {"action_type": ...}, or a tool call as {"name": ..., "arguments": ...}
    "json": (
        r"(?P<json>\{)\s*(?:[\"'\u2018\u2019\u201c\u201d#]|/[/*]"
        r"|(?:action\w*|name|reasoning|confidence|probability_payable)\s*:)",
        _bare,
    ),
    # <function=NAME>{...}</function>
    "llama": (r"<function=(?P<llama>\w+)>?\s*(?=\{)", _headed),
    # [NAME(key=value)]
    "pythonic": (r"\[\s*(?P<pythonic>\w+)\((?=\s*(?:\)|\w+\s*=))", _pythonic),
    # [TOOL_CALLS]NAME[ARGS]{...}
    "mistral": (r"\[TOOL_CALLS\]\s*(?P<mistral>\w+)(?:\[CALL_ID\]\w+)?(?:\[ARGS\])?\s*(?=\{)", _headed),
    # <function=NAME><parameter=KEY>VALUE</parameter></function>
    "qwen": (r"<function=(?P<qwen>\w+)>", _tagged),
    # to=functions.NAME <|constrain|>json<|message|>{...}
    "harmony": (r"to=functions\.(?P<harmony>\w+)\b(?:<\|\w+\|>|commentary|json|code|\s)*(?=\{)", _headed),
}
_OPENING = re.compile("|".join(pattern for pattern, _ in _NOTATIONS.values()))
