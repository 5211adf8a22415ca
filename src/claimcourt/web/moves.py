"""The moves that a desk offers a visitor, and the action that its form sends back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError, unknown
from claimcourt.lines.fraud import tools as fraud
from claimcourt.lines.types import Choice
from claimcourt.web.captions import caption


class Offer(NamedTuple):
    """An entry of the line's menu, as a button or an option."""

    value: str
    caption: str
    tool: str
    choice: Choice
    cost: float | None
    spent: bool
    """It has been played, or would show nothing new."""


class Offers:
    """The line's menu in the groups that a desk lays out. Only those that it asks for are worked out."""

    def __init__(self, game: Game) -> None:
        self._game, self._menu = game, game.episode.line.menu
        self._left = {choice.words for choice in game.menu()}

    def decisions(self) -> list[Offer]:
        return [self._offer(choice) for choice in self._menu if choice.decision]

    def moves(self) -> list[Offer]:
        """All but the decisions."""
        return [self._offer(choice) for choice in self._menu if not choice.decision]

    def checks(self) -> list[Offer]:
        return [self._offer(choice) for choice in self._menu if choice.check and not _compares(choice)]

    def pairs(self) -> list[Offer]:
        return [self._offer(c) for c in self._menu if _compares(c) and c.words in self._left]

    def flags(self) -> list[Offer]:
        return [self._offer(c) for c in self._menu if c.flag and c.words in self._left]

    def _offer(self, choice: Choice) -> Offer:
        case = self._game.episode.case
        _, call = self._game.episode.read({"confidence": 1.0, **case.action(choice)})
        cost = case.plan.world.costs.get(choice.check or "") if case.plan else None
        spent = choice.words not in self._left
        return Offer(_value(choice), caption(self._game, call), call.name, choice, cost, spent)


def _compares(choice: Choice) -> bool:
    return choice.action.get("action_type") == fraud.CompareDocuments.name


def read_action(game: Game, form: Mapping[str, str]) -> dict[str, Any]:
    """A form names a menu `choice` or an `action_type`. Its other fields are arguments, `a.b` nested."""
    episode, fields = game.episode, dict(form)
    menu = {_value(choice): choice for choice in episode.line.menu}
    sent: dict[str, Any] = {}
    if (value := fields.pop("choice", None)) is not None:
        if value not in menu:
            raise ClaimcourtError(unknown("choice", value, menu))
        sent = episode.case.action(menu[value])
    percent = fields.pop("percent", None)
    nested: dict[str, dict[str, str]] = {}
    for name, text in fields.items():
        group, dot, leaf = name.partition(".")
        if dot:
            nested.setdefault(group, {})[leaf] = text
        else:
            sent[name] = text
    if percent is not None:
        try:
            sent["confidence"] = float(percent) / 100
        except ValueError:
            raise ClaimcourtError("Say how sure you are as a number from 0 to 100.") from None
    # Only what the tool reads is kept, so that stray fields take no memory.
    action, call = episode.read(sent | nested)
    return {"action_type": call.name, "parameters": call.model_dump(), "confidence": action.confidence}


def _value(choice: Choice) -> str:
    return " ".join(choice.words)
