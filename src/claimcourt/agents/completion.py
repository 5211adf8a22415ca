"""The parts of a chat completion that are read. Looser than the `openai` client's types, as servers are."""

from typing import Any

from pydantic import BaseModel, Field


class _Call(BaseModel, extra="allow"):
    function: dict[str, Any]


class _Part(BaseModel):
    type: str
    text: Any = ""
    thinking: "str | list[_Part]" = ""
    """Mistral's."""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] | None = None
    refusal: Any = None
    reasoning: Any = None
    reasoning_content: Any = None
    reasoning_details: Any = None

    @property
    def thinking(self) -> str:
        thinking = self.reasoning_content or self.reasoning
        return thinking.strip() if isinstance(thinking, str) else ""

    @property
    def thought(self) -> str:
        """All of its thinking, with any that came among the parts of its content, or only as details."""
        parts = [part.thinking for part in self.content] if isinstance(self.content, list) else []
        details = self.reasoning_details if isinstance(self.reasoning_details, list) else []
        told = (each.get("text") or each.get("summary") for each in details if isinstance(each, dict))
        return (self.thinking or "".join(text for text in told if isinstance(text, str))) + "".join(
            part if isinstance(part, str) else "".join(str(piece.text) for piece in part) for part in parts
        )

    @property
    def said(self) -> str:
        """Its text, or the refusal that OpenAI sends in its place."""
        return self.text or (self.refusal if isinstance(self.refusal, str) else "")

    @property
    def kept(self) -> dict[str, Any]:
        """What DeepSeek, and Gemini through OpenRouter, must be sent back as it came."""
        fields = {"reasoning_content": self.reasoning_content, "reasoning_details": self.reasoning_details}
        return {name: value for name, value in fields.items() if value is not None}

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(str(part.text) for part in self.content if part.type == "text")
        return self.content or ""


class _Alternative(BaseModel):
    token: str
    logprob: float | None = None
    """Some servers send minus infinity as null."""


class _Token(_Alternative):
    top_logprobs: list[_Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[_Token] | None = None


class _Choice(BaseModel):
    message: _Message
    logprobs: _Logprobs | None = None
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    model: str | None = None
