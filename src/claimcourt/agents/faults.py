"""What a host's error means. Hosts share no codes, so most kinds are known by their wording."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any


class Kind(Enum):
    BAD_CALL = auto()
    """The model wrote a tool call that the host could not read."""
    NO_MAX_TOKENS = auto()
    """It wants `max_completion_tokens`, as OpenAI's and Azure's reasoning models do."""
    NO_TEMPERATURE = auto()
    NO_SYSTEM_ROLE = auto()
    FILTERED = auto()
    BUSY = auto()
    OVERFLOW = auto()
    """The conversation no longer fits the model's context."""
    OTHER = auto()


_NOT_TAKEN = r"(?:not (?:\w+ )?(?:support|allow|enabl)|n't support|unsupported|deprecated)"
# The first that matches: a bad call quotes the model's own words, and a rate limit speaks of too many tokens.
_WORDINGS = {
    Kind.BAD_CALL: (
        r"tool_use_failed|output_parse_failed|json_validate_failed|malformed_function_call"
        r"|(?:failed to parse|error parsing) tool call"
    ),
    Kind.NO_MAX_TOKENS: rf"max_tokens.{{0,40}}{_NOT_TAKEN}.{{0,80}}max_completion_tokens",
    Kind.NO_TEMPERATURE: rf"temperature.{{0,40}}(?:{_NOT_TAKEN}|only 1)|{_NOT_TAKEN}.{{0,40}}temperature",
    Kind.NO_SYSTEM_ROLE: (
        rf"(?:system|developer)\W+(?:role|message|prompt|instruction).{{0,40}}{_NOT_TAKEN}"
        rf"|{_NOT_TAKEN}\w*\W+(?:the\W+|role\W+)?system\b|roles must alternate|only user and assistant roles"
    ),
    Kind.FILTERED: r"content_filter",
    Kind.BUSY: r"rate.?limit|throttl|quota|per minute",
    Kind.OVERFLOW: (
        r"context[ _](?:length|size|window|limit)|context.{0,20}overflow"
        r"|maximum (?:model|prompt|sequence) length|too many (?:\w+ )?tokens"
        r"|(?:prompt|input|request|messages?)(?:[ _]\w+){0,2}[ _]too[ _](?:long|large)"
        r"|(?:token count|input length|input tokens).{0,60}(?:exceed|only supports|should be)"
        r"|exceed.{0,40}(?:token limit|input length)|token limit exceeded|reduce the length"
        r"|`inputs` (?:tokens|must)|max_tokens must be at least 1|max_model_len|max_seq_len"
    ),
}
# Statuses that say nothing of the cause. llama.cpp reports a template's refusal as 500, and gateways as 502.
_UNTOLD = (400, 413, 422, 424, 500, 502)
_BROKEN_OFF = ("error", "insufficient_system_resource")


@dataclass(frozen=True)
class Fault:
    kind: Kind
    status: int
    """The HTTP status that it has, or should have had."""
    words: str

    @property
    def lasts(self) -> bool:
        """Asking again would get the same answer, or would give the model a second try uncounted."""
        return self.kind not in (Kind.BUSY, Kind.OTHER)


def fault_in(status: int, text: str) -> Fault | None:
    """The fault that an answer reports, by its status or, as OpenRouter does, inside a 200."""
    body = _decoded(text)
    error = body if status >= 400 else _error_within(body)
    if error is None:
        return None
    if status < 400:
        code = str(error.get("code") if isinstance(error, dict) else None)
        status = int(code) if re.fullmatch(r"[45][0-9][0-9]", code) else 502
    said = str(error)
    kinds = (kind for kind, wording in _WORDINGS.items() if re.search(wording, said, re.IGNORECASE))
    kind = next(kinds, Kind.OVERFLOW if status == 413 else Kind.OTHER) if status in _UNTOLD else Kind.OTHER
    return Fault(kind, status, _words(error))


def _decoded(text: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(text) or text
    return text


def _error_within(body: Any) -> Any:
    match body:
        case {"error": error} | {"choices": [{"error": error}, *_]} if error:
            return error
        case {"choices": [{"finish_reason": str(reason)} as choice, *_]}:
            reason = f"{reason} {choice.get('native_finish_reason') or ''}".strip()
            if reason.startswith(_BROKEN_OFF) or "MALFORMED_FUNCTION_CALL" in reason:
                return f"It broke off its reply ({reason})"
    return None


def _words(error: Any) -> str:
    """The innermost message. OpenRouter's own says only that its provider returned an error."""
    match error:
        case {"metadata": {"raw": raw}} if raw:
            return _words(_decoded(raw) if isinstance(raw, str) else raw)
        case {"message": inner} | {"error": inner} | {"detail": inner} | [inner] if inner:
            return _words(inner)
    return str(error)
