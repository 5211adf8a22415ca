"""The parts of a chat completion that are read. Looser than the `openai` client's types, as servers are."""

from typing import Any

from pydantic import BaseModel, Field


class _Call(BaseModel, extra="allow"):
    function: dict[str, Any]


class _Part(BaseModel):
    type: str
    text: Any = ""


class _Message(BaseModel):
    content: str | list[_Part] | None = None
    tool_calls: list[_Call] | None = None

    @property
    def text(self) -> str:
        if isinstance(self.content, list):
            return "".join(str(part.text) for part in self.content if part.type == "text")
        return self.content or ""


class _Choice(BaseModel):
    message: _Message
    finish_reason: str | None = None


class _Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None
    model: str | None = None
