"""A finished game's figures, for frameworks that average their own. The means equal `claimcourt eval`'s."""

from claimcourt.agents.game import Game
from claimcourt.evaluation.record import record
from claimcourt.evaluation.run import measure

_NAMES = ("reward", "regret", "posterior_gap", "brier", "accuracy", "invalid_rate")


def measures(game: Game) -> dict[str, float]:
    task = game.episode.task
    numbers = measure(record(game), task.max_steps)
    if not task.needs_confidence:
        del numbers["brier"]
    return {name: numbers[name] for name in _NAMES if name in numbers}
