"""The `playbook` agent: fitted on a table's `train` rows, it buys only the checks worth their price."""

from functools import lru_cache

from claimcourt.agents.baselines import Pick
from claimcourt.agents.boosting import decide
from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.table.case import TableCase
from claimcourt.lines.table.line import TableLine
from claimcourt.policy.fitting import fit_policy
from claimcourt.policy.policy import payable
from claimcourt.policy.strategies import Route


def pick(game: Game) -> Pick:
    line, case = game.episode.line, game.episode.case
    if not (isinstance(line, TableLine) and isinstance(case, TableCase)):
        raise ClaimcourtError("The playbook agent needs a folder from `claimcourt import` as its --task.")
    route = _routes(line)
    steps = dict(zip(line.spec.checks, route.steps[case.row].tolist(), strict=True))
    if left := [choice for choice in line.menu if steps.get(choice.check or "", -1) >= len(case.checked)]:
        return min(left, key=lambda choice: steps[choice.check or ""]), None
    return decide(case, float(payable(route.log_odds[case.row])))


@lru_cache(maxsize=2)
def _routes(line: TableLine) -> Route:
    """Of all rows at once. A route reads only the checks that are on it."""
    return fit_policy(line.spec, line.costs, line.distinct("train")).policy.play(line.rows).route
