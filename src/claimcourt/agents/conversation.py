"""One game as a chat: the messages so far, and what each reply does to the game."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from claimcourt.agents.game import Game, RefusedReply, StopReason
from claimcourt.agents.parser import (
    MAX_REPLY,
    final_reply,
    parse_action,
    parse_call,
    read_arguments,
    sendable,
)
from claimcourt.agents.prompt import system_prompt, warned
from claimcourt.errors import MalformedAction

Message = dict[str, Any]

PATIENCE = 3
"""After so many unreadable replies in a row the game is abandoned, and so scored at its worst."""

CUT_OFF = "The reply was cut off by the token limit; be brief."
FILTERED = "The reply was stopped by the host's content filter."
_CLOSED = "The claim is closed."

_system_prompt = cache(system_prompt)


class ReplyHandler:
    """Plays what a model says. Whatever cannot be read costs no step, and is counted."""

    def __init__(self, game: Game, *, warns: bool = True) -> None:
        """Unless it `warns` of the last step, its player must read the step limit in the observation."""
        self.game, self._warns = game, warns
        self.earned = 0.0
        """The rewards of all that has been played."""
        self._misses = 0

    def play(self, said: Any, read: Callable[[Any], Mapping[str, Any]]) -> str:
        """Step the game with the action that `read` finds in `said`, and say what the model is to be told."""
        game = self.game
        if game.done:
            return _CLOSED
        try:
            parsed = game.episode.read(read(said))
        except MalformedAction as error:
            return self.refuse(said, str(error))
        self._misses = 0
        seen = game.play(parsed)
        self.earned += seen.reward
        return warned(seen.message, seen.steps_left) if self._warns else seen.message

    def refuse(self, said: Any, why: str) -> str:
        """Count a reply that is not played, and say what the model is to be told."""
        game, why = self.game, sendable(why)
        if game.done:
            return _CLOSED
        self._misses += 1
        if self._misses == PATIENCE:
            self.forfeit(StopReason.UNREADABLE, why, said)
            return f"{why} {game.observation.message}"
        self._note(said, why)
        # Or whoever adds up the rewards after each reply would count the last step's again.
        game.observation = game.observation.model_copy(update={"reward": 0.0})
        return f"{why} Nothing was done; try again."

    def forfeit(self, reason: StopReason, why: str, said: Any = "") -> None:
        """End the game undecided through the agent's own fault. As a failure, it could drop hard claims."""
        self._note(said, sendable(why))
        self.game.abandon(reason)
        self.earned += self.game.observation.reward

    def _note(self, said: Any, why: str) -> None:
        self.game.refused.append(RefusedReply(len(self.game.turns), sendable(str(said)[:500]), why))


def opening(game: Game, *, native_tools: bool = False) -> list[Message]:
    system = _system_prompt(game.episode.line, game.episode.options.detail, native_tools=native_tools)
    return [{"role": "system", "content": system}, {"role": "user", "content": game.intake}]


def without_system(messages: Sequence[Message]) -> list[Message]:
    """For a host or a chat template that has no system role: its words open the user's first message."""
    if messages[0]["role"] != "system":
        return list(messages)
    system, first, *rest = messages
    return [first | {"content": f"{system['content']}\n\n{first['content']}"}, *rest]


class Conversation:
    """Send `messages` to a model and give its answer to `reply`, until `game.done`."""

    def __init__(self, game: Game, *, native_tools: bool = False) -> None:
        self.game, self._handler = game, ReplyHandler(game)
        self.messages = opening(game, native_tools=native_tools)

    @property
    def earned(self) -> float:
        """The sum of the rewards so far, however many steps each reply played."""
        return self._handler.earned

    def reply(
        self, text: str, calls: Sequence[Message] = (), *, cut_off: bool = False, kept: Message | None = None
    ) -> list[Message]:
        """Play a reply, or its native tool `calls` in order. Gives the new messages that answer it.

        A reply `cut_off` by a token limit is never played: it may be thinking that had yet to end.
        `kept` are fields of the reply that its host wants back in later requests.
        """
        if cut_off:
            return self.refuse(text, CUT_OFF, kept=kept)
        if not calls:
            return self._add(text, kept, [_user(self._handler.play(text, parse_action))])
        echoes = [_echo(call, f"c{len(self.messages):04}{i:04}") for i, call in enumerate(calls)]
        answers = [
            {"role": "tool", "tool_call_id": echo["id"], "content": told}
            for echo, told in zip(echoes, self._play_calls(calls), strict=True)
        ]
        return self._add(text, {**(kept or {}), "tool_calls": echoes}, answers)

    def refuse(self, text: str, why: str, *, kept: Message | None = None) -> list[Message]:
        """As `reply`, for one that is known to be unreadable."""
        return self._add(text, kept, [_user(self._handler.refuse(text, why))])

    def _add(self, text: str, fields: Message | None, answers: list[Message]) -> list[Message]:
        said = {"role": "assistant", "content": final_reply(text)[:MAX_REPLY], **(fields or {})}
        if not (said["content"] or "tool_calls" in said):
            said["content"] = "(nothing)"
        self.messages += [said, *answers]
        return answers

    def _play_calls(self, calls: Sequence[Message]) -> Iterator[str]:
        unreadable = self.game.unreadable
        for function in (call["function"] for call in calls):
            if self.game.unreadable > unreadable:
                yield "Not done, since the call before it could not be read."
            else:
                yield self._handler.play(function, parse_call)


def _user(content: str) -> Message:
    return {"role": "user", "content": content}


def _echo(call: Message, spare_id: str) -> Message:
    """A tool call that is safe to send back. A server that refused it would turn a slip into a failure."""
    function = call["function"]
    try:
        arguments = json.dumps(read_arguments(function.get("arguments")), allow_nan=False)
    except ValueError:
        arguments = "{}"
    name = function.get("name")
    safe = {
        "name": name if isinstance(name, str) and name.isascii() and name.isidentifier() else "unknown",
        "arguments": arguments,
    }
    return call | {"id": call.get("id") or spare_id, "type": "function", "function": safe}
