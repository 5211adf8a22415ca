"""Free mode: the model writes its own actions in a chat, as it would behind an endpoint."""

import json
from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any

from jinja2 import TemplateError

from claimcourt.agents.baselines import Pick
from claimcourt.agents.conversation import Conversation, Message, without_system
from claimcourt.agents.game import Game, Reply
from claimcourt.agents.local.adapter_info import Prompt
from claimcourt.agents.local.codec import Codec, Script, TokenLabel, TokenRequest
from claimcourt.agents.probabilities import decisions_of
from claimcourt.agents.prompt import system_prompt
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.options import Detail
from claimcourt.lines.types import Line
from claimcourt.world.confidence import oriented

MAX_REPLY_TOKENS = 256
_MARK = "\ue000"


class FreeCodec(Codec):
    def __init__(self, tokenizer: Any, trained: Callable[[Line], Prompt | None] = lambda line: None) -> None:
        if not tokenizer.chat_template:
            raise ClaimcourtError("Free mode needs a chat model, and this one has no chat template.")
        self._tokenizer, self._trained = tokenizer, trained
        closing = self._after_reply([{"role": "user", "content": "."}])
        special = {token for token, added in tokenizer.added_tokens_decoder.items() if added.special}
        self._end: int = next((token for token in closing if token in special), tokenizer.eos_token_id)

    def instructions(self, line: Line, detail: Detail) -> str:
        return system_prompt(line, detail)

    def script(self, game: Game) -> Script:
        conversation = Conversation(game)
        if trained := self._trained(game.episode.line):
            conversation.messages[0]["content"] = trained.text
        context = self._encode(self._render(conversation.messages))
        while not game.done:
            game.probabilities.clear()
            reply = [(yield TokenRequest(context, None))]
            while reply[-1] != self._end and len(reply) < MAX_REPLY_TOKENS:
                reply.append((yield TokenRequest([], None, sides=self._sides(game, reply))))
            ended = reply[-1] == self._end
            text = self._tokenizer.decode(reply, skip_special_tokens=True)
            game.replies.append(Reply(len(game.turns), self._tokenizer.decode(reply[: len(reply) - ended])))
            context = self._after_reply(conversation.reply(text, cut_off=not ended))
            if ended and self._end in context:
                context = context[context.index(self._end) + 1 :]

    def _sides(self, game: Game, reply: list[int]) -> dict[int, bool]:
        decisions, before = decisions_of(game.episode), self._tokenizer.decode(reply[-16:])
        if not decisions.come_next(before):
            return {}
        firsts = {
            token
            for word in decisions.words
            for gap in ("", " ")
            for token in self._encode(f"{before}{gap}{word}")[len(self._encode(before)) :][:1]
        }
        sides = {token: decisions.side(before, self._after(reply[-16:], token)) for token in firsts}
        return {token: side for token, side in sides.items() if side is not None}

    def _after(self, tokens: list[int], token: int) -> str:
        """What `token` adds to their text. Decoded alone, it may lose a space."""
        return str(self._tokenizer.decode([*tokens, token])[len(self._tokenizer.decode(tokens)) :])

    def spell(self, game: Game, pick: Pick, rng: Random) -> list[TokenLabel]:
        choice, confidence = pick
        action = {name: value for name, value in game.episode.case.action(choice).items() if value != {}}
        if confidence is not None:
            approves = bool(decisions_of(game.episode).approving[choice.decision or ""])
            action["probability_payable"] = round(oriented(confidence, approves), 2)
        return [TokenLabel(token, {token: 1.0}) for token in (*self._encode(json.dumps(action)), self._end)]

    def _after_reply(self, messages: list[Message]) -> list[int]:
        """What the template puts between one reply and the next, so that no earlier turn is re-encoded."""
        before = [{"role": "user", "content": "."}, {"role": "assistant", "content": _MARK}]
        return self._encode(self._render([*before, *messages]).partition(_MARK)[2])

    def _render(self, messages: list[Message]) -> str:
        render = partial(self._tokenizer.apply_chat_template, tokenize=False, add_generation_prompt=True)
        try:
            return str(render(messages))
        except TemplateError:  # how a template says that it has no system role
            return str(render(without_system(messages)))

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False))
