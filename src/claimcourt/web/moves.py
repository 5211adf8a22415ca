"""The moves that a desk offers a visitor."""

from typing import NamedTuple, cast

from claimcourt.agents.game import Game
from claimcourt.evaluation.manifest import TABLE
from claimcourt.lines.actions import Tool
from claimcourt.lines.fraud import tools as fraud
from claimcourt.lines.freight.case import FreightCase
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
        return spelled(self.choice)

    @property
    def tool(self) -> str:
        return str(self.choice.action["action_type"])

    @property
    def call(self) -> Tool:
        episode = self.game.episode
        return episode.read({"confidence": 1.0, **episode.case.action(self.choice)}).call

    @property
    def caption(self) -> str:
        return caption(self.game, self.call)

    @property
    def cost(self) -> float | None:
        if self.game.episode.line.name == TABLE:
            from claimcourt.lines.table.line import TableLine  # here, since tables are an extra

            costs = cast(TableLine, self.game.episode.line).costs
            return costs.checks[self.choice.check] / costs.point if self.choice.check else None
        plan = self.game.episode.case.plan
        return plan.world.costs.get(self.choice.check or "") if plan else None


class Offers:
    """The line's menu in the groups that a desk lays out."""

    def __init__(self, game: Game) -> None:
        self._game = game
        left = {choice.words for choice in game.menu()}
        self.all = [Offer(game, choice, choice.words not in left) for choice in game.episode.line.menu]

    def decisions(self) -> list[Offer]:
        return [offer for offer in self.all if offer.choice.decision]

    def moves(self) -> list[Offer]:
        """All but the decisions."""
        return [offer for offer in self.all if not offer.choice.decision]

    def checks(self) -> list[Offer]:
        return [offer for offer in self.all if offer.choice.check and offer.tool != _COMPARE]

    def pairs(self) -> list[Offer]:
        return [offer for offer in self.all if offer.tool == _COMPARE and not offer.spent]

    def flags(self) -> list[Offer]:
        return [offer for offer in self.all if offer.choice.flag and not offer.spent]

    def panel_heard(self) -> bool:
        """On all that is open now, so that it would only repeat itself."""
        opened = self._game.episode.case.opened
        calls = (turn.parsed.call for turn in self._game.turns if turn.opened == opened)
        return any(isinstance(call, fraud.ConveneDebatePanel) for call in calls)

    def topics(self) -> dict[str, bool]:
        """Those of a freight claim, each with whether it has been answered."""
        case = self._game.episode.case
        assert isinstance(case, FreightCase)
        return {topic: bool(case.opened & case.contents.bits[topic]) for topic in case.contents.topics}


def critical(case: FreightCase) -> list[str]:
    return [name for name in case.contents.documents if case.contents.bits[name] & case.contents.critical]


def spelled(choice: Choice) -> str:
    return " ".join(choice.words)
