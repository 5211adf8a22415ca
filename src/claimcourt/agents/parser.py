"""The one reader of what a model says: it plays what was plainly meant, or nothing."""

import re
from collections.abc import Mapping
from decimal import Decimal
from itertools import pairwise
from typing import Any, NamedTuple

from claimcourt.agents.notations import agreed, read_object, written
from claimcourt.errors import MalformedAction
from claimcourt.lines.actions import HOW_SURE

MAX_REPLY = 100_000
"""Characters in a final reply. Thinking does not count."""

_THINKING = r"(?:think|thinking|thought|seed:think|reasoning|scratchpad)"
_THINKING_BEGINS = re.compile(
    rf"[<◁]{_THINKING}[>▷]|\[THINK\]|<\|(?:begin_of_thought|START_THINKING)\|>|<\|channel>thought"
    r"|<\|channel\|>analysis(?! to=)",
    re.IGNORECASE,
)
_THINKING_ENDS = re.compile(
    rf"[<◁]/{_THINKING}[>▷]|\[/THINK\]|<\|end_(?:of_thought|THINKING)\|>|<channel\|>"
    # Harmony, and what is left of it once a server has dropped its special tokens.
    r"|<\|channel\|>final<\|message\|>|<\|end\|>\s*(?=<\|(?:start|channel)\|>)"
    r"|assistant(?:final|commentary(?= to=))",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"(\d{1,3}(?:\.\d{0,20})?|\.\d{1,20}) ?(%?)", re.ASCII)

_QUOTE = r"[\"'\u2018\u2019\u201c\u201d]"
_PIECE_OF_ACTION = re.compile(
    rf"action_type{_QUOTE}?\s*[:=]"
    rf"|{_QUOTE}(?:action|tool|function|arguments|parameters|{'|'.join(HOW_SURE)}){_QUOTE}\s*:"
    rf"|{_QUOTE}name{_QUOTE}\s*:\s*{_QUOTE}[a-z]+_|<function=|to=functions\.|\[ARGS\]|\[[a-z]+_\w+\("
    r"|\{\s*[a-z]+_\w+\s*\}|(?m:(?:^|: )[a-z]+_\w+\([^()\n]*\)$)"
)
_MARKUP = re.compile(r"```\w*|<\|channel\|>\w+|<\|start\|>assistant|</?[\w|]+>|\[/?[A-Z_]+\]|[`*\[\]]")
_CONDITION = re.compile(
    r"(?:^\W*|[,;] |\b(?:and|but|so|then) )"
    r"(?:if|unless|once(?! again| more)|assuming|provided|otherwise|later|after(?:wards| that)|for example)\b"
    r"|^\W*(?:when|should|as soon as)\b.{0,200}\bI(?:'ll| will| would)\b"
    r"|^\W*draft\W*$|\bI (?:could|might) send"
    r"|\bthen,? I(?:'ll| will)\b|(?:not|n't|never) (?:send|play|choose)\b|(?:instead of|rather than)$",
    re.IGNORECASE,
)
_SECOND_THOUGHT = re.compile(
    r"\W*(?i:but first|wait[,.!]|actually|on second thought)|[\s,]*(?:only )?(?:if|unless|once|provided)\b"
)
_TAKEN_BACK = re.compile(
    r"\b(?:let me|let's|I (?:should|must|need to|will)|I'll)(?: first| now| still)? "
    r"(?:check|verify|validate|compare|look|query)\b"
    r"|(?:^|[.!?] )[ *_]*(?:no[,!]|wait[,.!]|correction|on (?:reflection|second thought)|scratch that)",
    re.IGNORECASE | re.MULTILINE,
)
_HOW_SURE_LINE = re.compile(
    rf"^({'|'.join(HOW_SURE)}): *({_NUMBER.pattern}) *$", re.ASCII | re.IGNORECASE | re.MULTILINE
)


class _Said(NamedTuple):
    """An action, and the prose around it."""

    action: dict[str, Any]
    before: str
    after: str

    @property
    def mid_sentence(self) -> bool:
        return bool(re.fullmatch(r"[\w,(]", self.before.rstrip(" \t")[-1:]))

    @property
    def is_last(self) -> bool:
        return not any(map(str.isalpha, self.after))

    @property
    def is_sent(self) -> bool:
        """As against talked about: `If the identity is clean I will send {...}, but first...`."""
        lead_in = re.split(r"[.!?](?:\s|$)|\n", self.before.rstrip())[-1]
        decides = any(name in self.action for name in HOW_SURE)
        if decides and _TAKEN_BACK.search(self.after):
            return False
        if _CONDITION.search(lead_in):
            # "I will check, and if it is clean approve: {the check}" is meant. A decision cannot be undone.
            return self.is_last and not decides
        return self.is_last or not (self.mid_sentence or _SECOND_THOUGHT.match(self.after))


def final_reply(text: str) -> str:
    """What a model said after its thinking. Some chat templates open the block themselves."""
    return sendable(_THINKING_BEGINS.split(_THINKING_ENDS.split(text)[-1])[0].strip())


def sendable(text: str) -> str:
    """JSON can carry half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def parse_action(text: str) -> dict[str, Any]:
    """The one action in a reply: bare, fenced, among sentences, or a tool call written out."""
    return _sent(text).action


def ends_in_action(text: str) -> bool:
    """Whether a text closes with its one action, set apart, as an answer does and thinking seldom does."""
    try:
        said = _sent(text)
    except MalformedAction:
        return False
    return said.is_last and not said.mid_sentence


def parse_call(function: Mapping[str, Any]) -> dict[str, Any]:
    """The action that a tool call's `name` and `arguments` (a mapping, or one as JSON) stand for."""
    return tidy({"action_type": function.get("name"), "arguments": function.get("arguments")})


def read_arguments(arguments: Any) -> dict[str, Any]:
    if not arguments or (isinstance(arguments, str) and arguments.strip() in ("", "null", "[]")):
        return {}
    read = read_object(arguments) if isinstance(arguments, str) else arguments
    if not isinstance(read, Mapping):
        raise MalformedAction("The tool's arguments are not a JSON object.")
    return dict(read)


def tidy(action: Mapping[str, Any]) -> dict[str, Any]:
    """An action as the episode takes it. A field may stand in several places, if it says the same in each."""
    beside = _stated(action)
    within = [_stated(read_arguments(beside.pop(name, None))) for name in ("parameters", "arguments")]
    fields = agreed(pair for place in (beside, *within) for pair in place.items())
    # A freight decision is an object, and models put the confidence inside it too.
    inner = (_stated(value) for value in fields.values() if isinstance(value, Mapping))
    fields = agreed([*fields.items(), *((name, value.get(name)) for value in inner for name in HOW_SURE)])
    tidied = {name: fields.pop(name, None) for name in ("action_type", "reasoning", *HOW_SURE)}
    return _stated(tidied | {"parameters": fields})


def _stated(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Without the nulls, and with how sure it is in the episode's spelling."""
    stated = {name: value for name, value in fields.items() if value is not None}
    for name in HOW_SURE:
        if isinstance(stated.get(name), str):
            stated[name] = _confidence(stated[name].strip().upper())
    return stated


def _confidence(text: str) -> str | float:
    if number := _NUMBER.fullmatch(text):
        return float(Decimal(number[1]) / (100 if number[2] else 1))
    return "MED" if text == "MEDIUM" else text


def _sent(reply: str) -> _Said:
    text = final_reply(reply)
    if len(text) > MAX_REPLY:
        raise MalformedAction(f"The reply is longer than {MAX_REPLY:,} characters.")
    actions, prose, end = [], [], 0
    for found in written(text):
        if action := _as_action(found.fields):
            actions.append(action)
            prose.append(text[end : found.start])
            end = found.end
    prose.append(text[end:])
    if not actions:
        raise MalformedAction(
            'The reply holds no valid JSON like {"action_type": NAME, "parameters": {...}}.'
        )
    if any(action != actions[0] for action in actions[1:]):
        raise MalformedAction("The reply holds several actions; send one at a time.")
    if any(map(_PIECE_OF_ACTION.search, prose)):
        raise MalformedAction("The reply holds an action and part of another; send one, as valid JSON.")
    prose = [_MARKUP.sub("", part) for part in prose]
    sure = {name: value for name in HOW_SURE if isinstance(value := actions[0].get(name), float)}
    lines = (line for part in prose for line in _HOW_SURE_LINE.finditer(part) if line[1].lower() in sure)
    agreed([*sure.items(), *((line[1].lower(), _confidence(line[2].strip())) for line in lines)])
    copies = (_Said(actions[0], before, after) for before, after in pairwise(prose))
    if sent := [said for said in copies if said.is_sent]:
        return sent[-1]
    raise MalformedAction("The reply talks of an action without sending it; end with the one to play now.")


def _as_action(found: dict[str, Any]) -> dict[str, Any] | None:
    if "action_type" in found:
        return tidy(found)
    if "name" in found and found.keys() & {"arguments", "parameters"}:
        call = {name: value for name, value in found.items() if name not in ("id", "type")}
        return tidy({"action_type": call.pop("name"), **call})
    for wrapper in ("action", "function"):
        if isinstance(inner := found.pop(wrapper, None), dict) and inner.keys() & {"action_type", "name"}:
            return _as_action(agreed([*_stated(found).items(), *_stated(inner).items()]))
    return None
