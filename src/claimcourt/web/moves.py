"""The moves that a desk offers a visitor, and the action that its form sends back."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError, unknown
from claimcourt.lines.fraud import tools as fraud
from claimcourt.lines.types import Choice
from claimcourt.web.captions import caption

_COMPARE = fraud.CompareDocuments.name


class Offer(NamedTuple):
    """An entry of the line's menu, as a button or an option."""

    game: Game
    choice: Choice
    spent: bool
    """It has been played, or would show nothing new."""

    @property
    def value(self) -> str:
        return _value(self.choice)

    @property
    def tool(self) -> str:
        return str(self.choice.action["action_type"])

    @property
    def caption(self) -> str:
        episode = self.game.episode
        return caption(self.game, episode.read({"confidence": 1.0, **episode.case.action(self.choice)})[1])

    @property
    def cost(self) -> float | None:
        plan = self.game.episode.case.plan
        return plan.world.costs.get(self.choice.check or "") if plan else None


class Offers:
    """The line's menu in the groups that a desk lays out."""

    def __init__(self, game: Game) -> None:
        left = {choice.words for choice in game.menu()}
        self._all = [Offer(game, choice, choice.words not in left) for choice in game.episode.line.menu]

    def decisions(self) -> list[Offer]:
        return [offer for offer in self._all if offer.choice.decision]

    def moves(self) -> list[Offer]:
        """All but the decisions."""
        return [offer for offer in self._all if not offer.choice.decision]

    def checks(self) -> list[Offer]:
        return [offer for offer in self._all if offer.choice.check and offer.tool != _COMPARE]

    def pairs(self) -> list[Offer]:
        return [offer for offer in self._all if offer.tool == _COMPARE and not offer.spent]

    def flags(self) -> list[Offer]:
        return [offer for offer in self._all if offer.choice.flag and not offer.spent]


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
