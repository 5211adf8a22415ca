"""One game as a chat: the messages so far, and what each reply does to the game."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache, partial
from typing import Any

from claimcourt.agents.game import Game
from claimcourt.agents.parser import MAX_REPLY, final_reply, parse_action, parse_call, read_arguments
from claimcourt.agents.prompt import system_prompt
from claimcourt.errors import MalformedAction

Message = dict[str, Any]

PATIENCE = 3
"""After so many unreadable replies in a row the game is abandoned, and so scored at its worst."""

_system_prompt = cache(system_prompt)


class Referee:
    """Plays what a model says. Whatever cannot be read costs no step, and is counted."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._misses = 0

    def play(self, read: Callable[[], Mapping[str, Any]]) -> str:
        """Step the game with the action that `read` gives, and say what the model is to be told."""
        game = self.game
        if game.done:
            return "The claim is closed."
        try:
            action, call = game.episode.read(read())
        except MalformedAction as error:
            game.unreadable += 1
            self._misses += 1
            if self._misses == PATIENCE:
                game.abandon()
                return f"{error} {game.observation.message}"
            return f"{error} Nothing was done; try again."
        self._misses = 0
        # Only what was validated goes on, to the server and into the record.
        played: dict[str, Any] = {"action_type": action.action_type}
        if parameters := call.model_dump(mode="json", exclude_unset=True):
            played["parameters"] = parameters
        played |= action.model_dump(include={"reasoning", "confidence"}, exclude_defaults=True)
        return game.step(played).message


class Conversation:
    """Send `messages` to a model and give its answer to `reply`, until `game.done`."""

    def __init__(self, game: Game, *, native_tools: bool = False) -> None:
        self.game, self._referee = game, Referee(game)
        system = _system_prompt(game.episode.line, game.episode.options.detail, native_tools=native_tools)
        self.messages: list[Message] = [
            {"role": "system", "content": system},
            {"role": "user", "content": game.intake},
        ]

    def reply(self, text: str, calls: Sequence[Message] = (), *, cut_off: bool = False) -> list[Message]:
        """Play a reply, or its native tool `calls` in order. Gives the new messages that answer it.

        A reply `cut_off` by a token limit is never played: it may be thinking that had yet to end.
        """
        said = _sendable(final_reply(text)[:MAX_REPLY])
        if calls and not cut_off:
            echoes = [_echo(call, f"c{len(self.messages):04}{i:04}") for i, call in enumerate(calls)]
            self.messages.append({"role": "assistant", "content": said, "tool_calls": echoes})
            answers = [
                {"role": "tool", "tool_call_id": echo["id"], "content": self._call(call["function"])}
                for call, echo in zip(calls, echoes, strict=True)
            ]
        else:
            self.messages.append({"role": "assistant", "content": said or "(nothing)"})
            told = self._referee.play(_cut_off if cut_off else partial(parse_action, text))
            answers = [{"role": "user", "content": told}]
        self.messages += answers
        return answers

    def _call(self, function: Message) -> str:
        return self._referee.play(partial(parse_call, function.get("name"), function.get("arguments")))


def _cut_off() -> Message:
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
        "name": name if isinstance(name, str) and name.isidentifier() else "unknown",
        "arguments": arguments,
    }
    return call | {"id": call.get("id") or spare_id, "type": "function", "function": safe}


def _sendable(text: str) -> str:
    """JSON can carry half of a surrogate pair, and UTF-8 cannot."""
    return text.encode(errors="replace").decode()
