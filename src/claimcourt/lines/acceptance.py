"""Whether a book makes a good lesson: hard enough to be unsure about, and worth investigating."""

from collections import Counter
from typing import NamedTuple

from claimcourt.lines.booked import BookedLine

_SOME = 0.001  # the least share of claims that counts as "some"


class Row(NamedTuple):
    name: str
    value: float
    low: float | None = None
    high: float | None = None

    @property
    def met(self) -> bool | None:
        if self.low is None:
            return None
        return self.low <= self.value and (self.high is None or self.value <= self.high)

    @property
    def wanted(self) -> str:
        return f"{self.low:g} or more" if self.high is None else f"{self.low:g} to {self.high:g}"


def review(line: BookedLine) -> list[Row]:
    own, shifted = line.figures("train"), line.figures("shift")
    decisions: Counter[str] = Counter()
    checks: Counter[str] = Counter()
    for choice in line.menu:
        if choice.decision:
            decisions.update({choice.words[0]: own.decisions[choice.decision]})
        elif choice.check:
            checks.update({choice.action["action_type"]: own.check_use[choice.check]})
    return [
        Row("reference reward", own.reference),
        Row("blind reward", own.blind),
        Row("margin over blind", own.reference - own.blind, 0.15),
        Row("margin over blind on shift", shifted.reference - shifted.blind, 0.10),
        Row("accuracy", own.accuracy, 0.70, 0.90),
        Row("states HIGH", own.labels["HIGH"], 0.45, 0.75),
        Row("states MED", own.labels["MED"], 0.10),
        Row("states LOW", own.labels["LOW"], 0.10),
        *(Row(f"decides {word}", share, _SOME) for word, share in decisions.items()),
        Row("checks a claim", own.checks),
        *(Row(f"  {tool}", use, _SOME) for tool, use in checks.items()),
    ]
