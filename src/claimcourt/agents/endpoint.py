"""The `openai:` agent: a model behind any OpenAI-compatible endpoint."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import openai
from pydantic import BaseModel, Field, ValidationError

from claimcourt.agents.conversation import Conversation, Message, Referee
from claimcourt.agents.game import Game
from claimcourt.agents.parser import final_reply
from claimcourt.agents.prompt import tool_schemas
from claimcourt.agents.threads import play_together
from claimcourt.errors import ClaimcourtError, explain

_OPENAI = "https://api.openai.com/v1"
# Providers share no code for this. These are the usual wordings.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|prompt is too long|token count.{0,30} exceeds|`inputs` (tokens|must)",
    re.IGNORECASE,
)
_tool_schemas = cache(tool_schemas)


class _Overflow(ConnectionError):
    """The conversation no longer fits the model's context."""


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


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Usage | None = None


class EndpointAgent:
    """Plays `concurrency` games at once. A game whose request fails after `retries` has a `failure`.

    Without `api_key`, OPENAI_API_KEY is sent to the host that it is for (OPENAI_BASE_URL, else OpenAI)
    and to no other; any other host is sent CLAIMCOURT_API_KEY. `request` adds fields to each request,
    such as `{"reasoning_effort": "low"}`.
    """

    def __init__(
        self,
        model: str,
        *,
        base_url: str | None = None,
        api_key: str | None = None,
        concurrency: int = 16,
        native_tools: bool = False,
        temperature: float | None = None,
        max_tokens: int | None = None,
        timeout: float = 300.0,
        retries: int = 4,
        request: Mapping[str, Any] | None = None,
    ) -> None:
        home = os.environ.get("OPENAI_BASE_URL") or _OPENAI
        base_url = (base_url or home).strip().rstrip("/").removesuffix("/chat/completions")
        self.model, self.origin = model, origin(base_url)
        at_home = self.origin == origin(home)
        variable = "OPENAI_API_KEY" if at_home else "CLAIMCOURT_API_KEY"
        self._key = (os.environ.get(variable, "") if api_key is None else api_key).strip()
        self._key_hint = f" The key for this host is read from {variable}." if api_key is None else ""
        if not self._key and self.origin == origin(_OPENAI):
            raise ClaimcourtError(f"Set {variable}, or give the --base-url of another endpoint.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise ClaimcourtError("The API key holds a character that no key has; copy it again.")
        self.concurrency, self.native_tools, self._timeout = concurrency, native_tools, timeout
        # OpenAI's reasoning models refuse the older name, and many other servers ignore the newer.
        limit = "max_completion_tokens" if self.origin == origin(_OPENAI) else "max_tokens"
        fields = {"model": model, "temperature": temperature, limit: max_tokens, **(request or {})}
        self._fields = {name: value for name, value in fields.items() if value is not None}
        key = self._key or "none"
        self._client = openai.OpenAI(
            base_url=base_url,
            api_key=key,
            default_headers={
                **({} if at_home else _without_ambient_headers()),
                "Authorization": f"Bearer {key}",
            },
            timeout=openai.Timeout(timeout, connect=min(timeout, 10.0)),
            max_retries=retries,
        )

    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        return play_together(games, self.turns, self.concurrency)

    def turns(self, game: Game) -> Iterator[None]:
        """Play one game, pausing after each reply. A lost request raises `ConnectionError`."""

        def count(retry: object) -> None:
            game.retries += 1

        client = self._client.with_options(on_retry=count)
        conversation = Conversation(game, native_tools=self.native_tools)
        body = self._fields | {"messages": conversation.messages}
        if self.native_tools:
            body["tools"] = _tool_schemas(game.episode.line)
        while not game.done:
            try:
                completion = self._ask(client, body)
            except _Overflow as error:
                if not (game.turns or game.refused):
                    raise  # the model has had no say yet, so this is the server's setting
                Referee(game).forfeit(str(error))
                return
            if usage := completion.usage:
                game.prompt_tokens += usage.prompt_tokens or 0
                game.completion_tokens += usage.completion_tokens or 0
            choice = completion.choices[0]
            calls = [call.model_dump() for call in choice.message.tool_calls or ()]
            conversation.reply(choice.message.text, calls, cut_off=choice.finish_reason == "length")
            yield

    def answer(self, messages: list[Message]) -> str:
        """The final reply to one prompt, outside any game. A lost request raises `ConnectionError`."""
        completion = self._ask(self._client, self._fields | {"messages": messages})
        return final_reply(completion.choices[0].message.text)

    def _ask(self, client: openai.OpenAI, body: dict[str, Any]) -> _Completion:
        try:
            # `chat.completions.create` walks the whole conversation's types on every turn; this does not.
            answer = client.post("/chat/completions", body=body, cast_to=object)
            completion = _Completion.model_validate(answer)
            if completion.choices[0].finish_reason != "error":
                return completion
            cause = "broke off its reply with an error."
        except openai.APITimeoutError:
            cause = f"did not answer within {self._timeout:g} s."
        except openai.APIConnectionError as error:
            cause = f"could not be reached: {self._excerpt(error.__cause__ or error)}."
        except openai.APIStatusError as error:
            cause = f"answered {error.status_code}: {self._excerpt(error.body)}."
            if error.status_code in (400, 413, 422) and _OVERFLOW.search(str(error.body)):
                raise _Overflow(f"The endpoint at {self.origin} {cause}") from None
            if error.status_code in (401, 403):
                cause = f"refused the key: it {cause}{self._key_hint}"
        except ValidationError as error:
            cause = explain(error, f"sent no chat completion ({self._excerpt(answer)})")
        except ValueError:
            cause = "sent broken JSON."
        raise ConnectionError(f"The endpoint at {self.origin} {cause}")

    def _excerpt(self, said: object) -> str:
        """A provider's words on one short line. Some repeat the key."""
        text = str(said.get("message", said) if isinstance(said, dict) else said)
        words = (text.replace(self._key, "[key]") if self._key else text)[:200].split()
        return " ".join(filter(str.isprintable, words)).rstrip(".")


def origin(url: str) -> str:
    """Scheme, host and port: what a key is for, and all of an address that is safe to show."""
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}"
    except ValueError:
        pass
    raise ClaimcourtError("An endpoint's address looks like http://127.0.0.1:8080/v1 or https://HOST/v1.")


def _without_ambient_headers() -> dict[str, Any]:
    """The client adds these from the environment, and they are no more for another host than the key is."""
    custom = (
        row.partition(":")[0].strip() for row in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines()
    )
    names = ("OpenAI-Organization", "OpenAI-Project", *custom)
    return {name: openai.omit for name in names if name.lower() != "authorization"}
