"""The penalty for hiding behind one confidence label, and the history that it needs."""

from collections import OrderedDict
from dataclasses import dataclass

from claimcourt.world.confidence import Label

MAX_RUNS = 10_000


@dataclass(slots=True)
class History:
    episodes: int = 0
    low: int = 0
    high: int = 0

    def add(self, label: Label | None) -> float:
        """Count a finished episode, and give the penalty that it bears."""
        self.episodes += 1
        self.low += label == "LOW"
        self.high += label == "HIGH"
        return self.penalty

    @property
    def penalty(self) -> float:
        if self.episodes < 10:
            return 0.0
        low, high = self.low / self.episodes, self.high / self.episodes
        return min(1.0, 2.0 * max(0.0, low - 0.70) + 1.5 * max(0.0, high - 0.80))


class Runs(OrderedDict[str, History]):
    """A history for each `run_id`. Past MAX_RUNS, the one longest unused is forgotten."""

    def history(self, run_id: str) -> History:
        history = self.setdefault(run_id, History())
        self.move_to_end(run_id)
        if len(self) > MAX_RUNS:
            self.popitem(last=False)
        return history
