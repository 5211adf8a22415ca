"""The `openai:` agent: a model behind any OpenAI-compatible endpoint."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from math import exp
from typing import Any

from claimcourt.agents.access import access
from claimcourt.agents.completion import Completion
from claimcourt.agents.conversation import CUT_OFF, FILTERED, Conversation, Message, ReplyHandler
from claimcourt.agents.faults import Kind
from claimcourt.agents.game import Game, Reply, StopReason
from claimcourt.agents.host import Body, Host, Refused
from claimcourt.agents.identity import Identified, Identity, hash_of
from claimcourt.agents.parser import ends_in_action, final_reply, parse_action, parse_call
from claimcourt.agents.probabilities import SAMPLES, TOKENS, approval, approves, decisions_of
from claimcourt.agents.prompt import tool_schemas
from claimcourt.agents.threads import play_together
from claimcourt.errors import ClaimcourtError, MalformedAction

_OWN_FIELDS = ("model", "messages", "tools", "stream")
_UNFINISHED = {
    "length": CUT_OFF,
    "model_length": CUT_OFF,
    "model_context_window_exceeded": CUT_OFF,
    "content_filter": FILTERED,
}
_BAD_CALL = "The host could not read the reply's tool call."
_ONLY_THINKING = "The reply arrived as thinking, with no answer after it; send the action alone."
_LOGPROBS = {"logprobs": True, "top_logprobs": 20}

_tool_schemas = cache(tool_schemas)


class EndpointAgent(Identified):
    """Plays `concurrency` games at once. A game whose request fails after `retries` has a `failure`.

    Without `api_key`, the key is the one that `access` finds for the host. `request` adds fields to each
    request, such as `{"reasoning_effort": "low"}`; one that is None is left out. `logprobs` asks for
    token probabilities, and `samples` has the request that decided a claim answered so many times more.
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
        logprobs: bool = False,
        samples: int = 0,
    ) -> None:
        request = {**(_LOGPROBS if logprobs else {}), **(request or {})}
        if taken := [name for name in _OWN_FIELDS if request.get(name, False) is not False]:
            raise ClaimcourtError(f"The request's {taken[0]} is set by claimcourt; leave it out.")
        self._access = access(base_url, api_key)
        self._host = Host(self._access, timeout, retries)
        self.model, self.origin = model, self._host.origin
        self.concurrency, self.native_tools, self.samples = concurrency, native_tools, samples
        fields = {"temperature": temperature, "max_tokens": max_tokens, **request, "model": model}
        self._fields = {name: value for name, value in fields.items() if value is not None}

    @property
    def identity(self) -> Identity:
        request = hash_of(self._fields, self.native_tools)
        return Identity(host=self.origin, path=hash_of(self._access.path), request=request)

    def drop(self, field: str, value: object) -> bool:
        """Leave a field out of later requests if it has this value, and say whether it had."""
        if had := self._fields.get(field) == value:
            del self._fields[field]
        return had

    def play(self, games: Iterable[Game]) -> Iterator[Game]:
        return play_together(games, self.turns, self.concurrency)

    def turns(self, game: Game) -> Iterator[None]:
        """Play one game, pausing after each reply. A lost request raises `ConnectionError`."""

        def count(retry: object) -> None:
            game.retries += 1

        ask = self._host.asker(on_retry=count)
        conversation = Conversation(game, native_tools=self.native_tools)
        body = self._fields | {"messages": conversation.messages}
        if self.native_tools:
            body["tools"] = _tool_schemas(game.episode.line)
        while not game.done:
            asked = len(conversation.messages)
            try:
                completion = ask(body)
            except Refused as refusal:
                if refusal.kind is Kind.BAD_CALL:
                    conversation.refuse("", _BAD_CALL)
                # Before the model has had a say, an overflow is the server's setting.
                elif refusal.kind is Kind.OVERFLOW and (game.turns or game.refused):
                    ReplyHandler(game).forfeit(StopReason.OUT_OF_CONTEXT, str(refusal))
                else:
                    raise
            else:
                self._note(game, completion)
                self._play(conversation, completion)
                if game.observation.status == "decided":
                    again = body | {"messages": conversation.messages[:asked]}
                    ways = {TOKENS: _from_tokens(game, completion), SAMPLES: self._sample(game, ask, again)}
                    game.probabilities = {way: p for way, p in ways.items() if p is not None}
            yield

    def _sample(self, game: Game, ask: Callable[[Body], Completion], body: Body) -> float | None:
        """Replies that do not decide are left out. If none does, the one that was played stands alone."""
        if not self.samples:
            return None
        body = {name: value for name, value in body.items() if name not in ("seed", *_LOGPROBS)}
        if "temperature" in body:
            body["temperature"] = 1
        sides = []
        for _ in range(self.samples):
            try:
                completion = ask(body)
            except Refused as refusal:
                if refusal.kind is not Kind.BAD_CALL:
                    raise
            else:
                self._note(game, completion, is_sample=True)
                sides.append(_side(game, completion))
        played = approves(game.episode, game.turns[-1].parsed.call)
        return approval((side, 1) for side in (sides if set(sides) - {None} else [played]))

    def _note(self, game: Game, completion: Completion, is_sample: bool = False) -> None:
        if usage := completion.usage:
            game.prompt_tokens += usage.prompt_tokens or 0
            game.completion_tokens += usage.completion_tokens or 0
        self._note_model(game, completion.model)
        message, turn = completion.choices[0].message, len(game.turns) - is_sample
        calls = [call.function for call in message.tool_calls or ()]
        game.replies.append(Reply(turn, message.said, message.thought, calls, is_sample))

    def answer(self, messages: list[Message]) -> str:
        """The final reply to one prompt, outside any game. A lost request raises `ConnectionError`."""
        completion = self._host.asker()(self._fields | {"messages": messages})
        return final_reply(completion.choices[0].message.text)

    def _note_model(self, game: Game, named: str | None) -> None:
        """A game that two models played is neither's."""
        model = self._host.excerpt(named or "") or game.served_by
        if game.served_by not in (None, model):
            raise ConnectionError(
                f"The endpoint at {self.origin} changed models within an episode, "
                f"from {game.served_by} to {model}."
            )
        game.served_by = model

    def _play(self, conversation: Conversation, completion: Completion) -> None:
        choice = completion.choices[0]
        message = choice.message
        calls = [call.model_dump() for call in message.tool_calls or ()]
        # Hosts that want the thinking back want it only among tool calls, and some refuse it elsewhere.
        kept = message.kept if self.native_tools else None
        if why := _UNFINISHED.get(choice.finish_reason or ""):
            conversation.refuse(message.text, why, kept=kept)
        elif calls or message.text.strip() or not message.thinking:
            conversation.reply(message.text, calls, kept=kept)
        elif ends_in_action(message.thinking):  # a server that expects thinking files all of a reply as that
            conversation.reply(message.thinking, kept=kept)
        else:
            conversation.refuse("", _ONLY_THINKING, kept=kept)


def _side(game: Game, completion: Completion) -> bool | None:
    """Whether a reply approves; None where it cannot be read, or does not decide."""
    choice = completion.choices[0]
    message = choice.message
    if choice.finish_reason in _UNFINISHED:
        return None
    with suppress(MalformedAction):
        text = message.text.strip() or (message.thinking if ends_in_action(message.thinking) else "")
        actions = [parse_call(call.function) for call in message.tool_calls or ()] or [parse_action(text)]
        calls = (game.episode.read(action).call for action in actions)
        return next((approves(game.episode, call) for call in calls if call.decides), None)
    return None


def _from_tokens(game: Game, completion: Completion) -> float | None:
    """From the alternatives to the last token of the reply that begins a decision."""
    logprobs = completion.choices[0].logprobs
    if not (logprobs and logprobs.content):
        return None
    side, before, found = decisions_of(game.episode).side, "", None
    for chosen in logprobs.content:
        if chosen.top_logprobs and side(before, chosen.token) is not None:
            listed = {each.token: each.logprob for each in (*chosen.top_logprobs, chosen)}
            found = approval((side(before, t), exp(min(p, 0))) for t, p in listed.items() if p is not None)
        before = before[-100:] + chosen.token
    return found
