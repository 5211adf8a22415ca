"""The `openai:` agent: a model behind any OpenAI-compatible endpoint."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import Any

import openai
from pydantic import ValidationError

from claimcourt.agents.access import OPENAI, access, origin
from claimcourt.agents.completion import Completion
from claimcourt.agents.conversation import Conversation, Message, Referee
from claimcourt.agents.game import Game
from claimcourt.agents.parser import final_reply
from claimcourt.agents.prompt import tool_schemas
from claimcourt.agents.threads import play_together
from claimcourt.errors import explain

# Providers share no code for this. These are the usual wordings.
_OVERFLOW = re.compile(
    r"context[ _](length|size|window)|prompt is too long|token count.{0,30} exceeds|`inputs` (tokens|must)",
    re.IGNORECASE,
)
_tool_schemas = cache(tool_schemas)


class _Overflow(ConnectionError):
    """The conversation no longer fits the model's context."""


class EndpointAgent:
    """Plays `concurrency` games at once. A game whose request fails after `retries` has a `failure`.

    Without `api_key`, the key is the one that `access` finds for the host. `request` adds fields to each
    request, such as `{"reasoning_effort": "low"}`.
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
        self._access = access(base_url, api_key)
        self.model, self.origin = model, origin(self._access.url)
        self.concurrency, self.native_tools, self._timeout = concurrency, native_tools, timeout
        # OpenAI's reasoning models refuse the older name, and many other servers ignore the newer.
        limit = "max_completion_tokens" if self.origin == origin(OPENAI) else "max_tokens"
        fields = {"model": model, "temperature": temperature, limit: max_tokens, **(request or {})}
        self._fields = {name: value for name, value in fields.items() if value is not None}
        key = self._access.key or "none"
        withheld: dict[str, Any] = dict.fromkeys(self._access.withheld, openai.omit)
        self._client = openai.OpenAI(
            base_url=self._access.url,
            api_key=key,
            default_headers=withheld | {"Authorization": f"Bearer {key}"},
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
            self._note_model(game, completion.model)
            choice = completion.choices[0]
            calls = [call.model_dump() for call in choice.message.tool_calls or ()]
            conversation.reply(choice.message.text, calls, cut_off=choice.finish_reason == "length")
            yield

    def answer(self, messages: list[Message]) -> str:
        """The final reply to one prompt, outside any game. A lost request raises `ConnectionError`."""
        completion = self._ask(self._client, self._fields | {"messages": messages})
        return final_reply(completion.choices[0].message.text)

    def _note_model(self, game: Game, named: str | None) -> None:
        """A game that two models played is neither's."""
        model = self._excerpt(named or "") or game.served_by
        if game.served_by not in (None, model):
            raise ConnectionError(
                f"The endpoint at {self.origin} changed models within an episode, "
                f"from {game.served_by} to {model}."
            )
        game.served_by = model

    def _ask(self, client: openai.OpenAI, body: dict[str, Any]) -> Completion:
        try:
            # `chat.completions.create` walks the whole conversation's types on every turn; this does not.
            answer = client.post("/chat/completions", body=body, cast_to=object)
            completion = Completion.model_validate(answer)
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
            if error.status_code == 404 and not self._access.url.endswith("/v1"):
                cause += " Most addresses end in /v1."
            if error.status_code in (401, 403):
                cause = f"refused the key: it {cause}"
                if self._access.variable:
                    cause += f" The key for this host is read from {self._access.variable}."
        except ValidationError as error:
            cause = explain(error, f"sent no chat completion ({self._excerpt(answer)})")
        except ValueError:
            cause = "sent broken JSON."
        raise ConnectionError(f"The endpoint at {self.origin} {cause}")

    def _excerpt(self, said: object) -> str:
        """A provider's words on one short line. Some repeat the key."""
        text = str(said.get("message", said) if isinstance(said, dict) else said)
        key = self._access.key
        words = (text.replace(key, "[key]") if key else text)[:200].split()
        return " ".join(filter(str.isprintable, words)).rstrip(".")
