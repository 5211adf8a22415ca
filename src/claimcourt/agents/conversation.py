"""One game as a chat: the messages so far, and what each reply does to the game."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any

from claimcourt.agents.game import Game
from claimcourt.agents.parser import (
    MAX_REPLY,
    final_reply,
    parse_action,
    parse_call,
    read_arguments,
    sendable,
)
from claimcourt.agents.prompt import system_prompt
from claimcourt.errors import MalformedAction
from claimcourt.lines.actions import Action, Tool

Message = dict[str, Any]

PATIENCE = 3
"""After so many unreadable replies in a row the game is abandoned, and so scored at its worst."""

_system_prompt = cache(system_prompt)


class Referee:
    """Plays what a model says. Whatever cannot be read costs no step, and is counted."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._misses = 0

    def play(self, said: Any, read: Callable[[Any], Mapping[str, Any]]) -> str:
        """Step the game with the action that `read` finds in `said`, and say what the model is to be told."""
        game = self.game
        if game.done:
            return "The claim is closed."
        try:
            action, call = game.episode.read(read(said))
        except MalformedAction as error:
            why = sendable(str(error))
            game.refused.append((len(game.turns), sendable(str(said)[:500]), why))
            self._misses += 1
            if self._misses == PATIENCE:
                game.abandon()
                return f"{why} {game.observation.message}"
            return f"{why} Nothing was done; try again."
        self._misses = 0
        return game.step(plain(action, call)).message

    def forfeit(self, why: str) -> None:
        """End the game undecided through the agent's own fault. As a failure, it could drop hard claims."""
        self.game.refused.append((len(self.game.turns), "", sendable(why)))
        self.game.abandon()


def plain(action: Action, call: Tool) -> dict[str, Any]:
    """Only what was validated, in the form that the prompt asks for: this is what is sent on and recorded."""
    played: dict[str, Any] = {"action_type": action.action_type}
    played["parameters"] = call.model_dump(mode="json", exclude_unset=True)
    return played | action.model_dump(include={"reasoning", "confidence"}, exclude_defaults=True)


def opening(game: Game, *, native_tools: bool = False) -> list[Message]:
    system = _system_prompt(game.episode.line, game.episode.options.detail, native_tools=native_tools)
    return [{"role": "system", "content": system}, {"role": "user", "content": game.intake}]


class Conversation:
    """Send `messages` to a model and give its answer to `reply`, until `game.done`."""

    def __init__(self, game: Game, *, native_tools: bool = False) -> None:
        self.game, self._referee = game, Referee(game)
        self.messages = opening(game, native_tools=native_tools)

    def reply(self, text: str, calls: Sequence[Message] = (), *, cut_off: bool = False) -> list[Message]:
        """Play a reply, or its native tool `calls` in order. Gives the new messages that answer it.

        A reply `cut_off` by a token limit is never played: it may be thinking that had yet to end.
        """
        said = final_reply(text)[:MAX_REPLY]
        if calls and not cut_off:
            echoes = [_echo(call, f"c{len(self.messages):04}{i:04}") for i, call in enumerate(calls)]
            self.messages.append({"role": "assistant", "content": said, "tool_calls": echoes})
            answers = [
                {"role": "tool", "tool_call_id": echo["id"], "content": told}
                for echo, told in zip(echoes, self._play_calls(calls), strict=True)
            ]
        else:
            self.messages.append({"role": "assistant", "content": said or "(nothing)"})
            told = self._referee.play(text, _cut_off if cut_off else parse_action)
            answers = [{"role": "user", "content": told}]
        self.messages += answers
        return answers

    def _play_calls(self, calls: Sequence[Message]) -> Iterator[str]:
        unreadable = self.game.unreadable
        for function in (call["function"] for call in calls):
            if self.game.unreadable > unreadable:
                yield "Not done, since the call before it could not be read."
            else:
                yield self._referee.play(function, parse_call)


def _cut_off(text: str) -> Message:
    raise MalformedAction("The reply was cut off by the token limit; be brief.")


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
