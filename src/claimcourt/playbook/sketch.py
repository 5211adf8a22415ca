"""The playbook as a small tree: the paths that most of the held-out claims took."""

import heapq
from itertools import count, groupby

import numpy as np
import polars as pl
from pydantic import BaseModel

from claimcourt.playbook.groups import span
from claimcourt.playbook.trial import Trial
from claimcourt.policy.planner import STOP
from claimcourt.policy.stored import Flags, Ints
from claimcourt.policy.strategies import Planned

_QUESTIONS = 6  # checks whose answers are drawn
_BANDS = (0.25, 0.75)
_NAMED, _LONG = 3, 50


class Branch(BaseModel):
    when: str
    claims: int
    approved: float
    """The share of its claims that end approved."""
    unpayable: float
    check: str | None = None
    """What most of its claims are checked for next, and `following` is their share."""
    following: float = 0.0
    branches: list["Branch"] = []


def sketch(trial: Trial, approved: Flags) -> list[Branch]:
    return _Sketch(trial, approved).grow()


class _Sketch:
    def __init__(self, trial: Trial, approved: Flags) -> None:
        self.trial, self.approved, self.steps = trial, approved, trial.played.route.steps
        self.checks = list(trial.policy.spec.checks.items())
        self.open: list[tuple[int, int, Branch, Ints, int, int]] = []
        self.order = count()

    def grow(self) -> list[Branch]:
        roots = [self._branch(when, rows, 0) for when, rows in self._bands()]
        for _ in range(_QUESTIONS if self.trial.played.levels else 0):
            if self.open:
                _, _, branch, rows, step, check = heapq.heappop(self.open)
                answers = self._answers(check, rows, step + 1)
                branch.branches = [self._branch(when, some, step + 1) for when, some in answers]
        return roots

    def _bands(self) -> list[tuple[str, Ints]]:
        amount, amounts = self.trial.costs.amount, self.trial.amounts
        if not amount:
            return [("Every claim", np.arange(len(amounts)))]
        cuts = np.unique([float(f"{cut:.2g}") for cut in np.quantile(amounts, _BANDS)])
        ends = [f"{cut:,.10g}" for cut in cuts]
        names = [f"up to {ends[0]}", *[" to ".join(ends)] * (len(ends) - 1), f"over {ends[-1]}"]
        bands = [np.flatnonzero(np.searchsorted(cuts, amounts) == band) for band in range(len(names))]
        return [(f"{amount} {name}", rows) for name, rows in zip(names, bands, strict=True) if len(rows)]

    def _next(self, rows: Ints, step: int) -> tuple[int, Ints]:
        """The commonest next check, or STOP if most claims buy none, and the claims that follow it."""
        now = self.steps[rows] == step
        if 2 * now.sum() <= len(rows):
            return STOP, rows[~now.any(axis=1)]
        check = int(now.sum(axis=0).argmax())
        return check, rows[now[:, check]]

    def _branch(self, when: str, rows: Ints, step: int) -> Branch:
        check, following = self._next(rows, step)
        branch = Branch(
            when=when,
            claims=len(rows),
            approved=self.approved[rows].mean(),
            unpayable=1 - self.trial.payable[rows].mean(),
            check=None if check == STOP else self.checks[check][0],
            following=len(following) / len(rows),
        )
        if check != STOP:
            # Every band's first check is drawn before any second one.
            size = len(following) if step else len(self.steps) + 1
            heapq.heappush(self.open, (-size, next(self.order), branch, following, step, check))
        return branch

    def _answers(self, check: int, rows: Ints, step: int) -> list[tuple[str, Ints]]:
        """Levels after which the same is done share a branch."""
        levels = self.trial.played.levels[check][rows]
        alike: dict[tuple[int, bool], list[int]] = {}
        for level in np.unique(levels).tolist():
            some = rows[levels == level]
            following = self._next(some, step)[0]
            approves = following == STOP and bool(self.approved[some].mean() > 0.5)
            alike.setdefault((following, approves), []).append(level)
        groups = sorted(alike.values(), key=lambda some: -np.isin(levels, some).sum())
        names = [self._named(check, some) for some in groups]
        answers = [(name, rows[np.isin(levels, some)]) for name, some in zip(names, groups, strict=True)]
        longest = names.index(max(names, key=len))
        if len(groups[longest]) > 1 and len(names[longest]) > _LONG:
            _, others = answers.pop(longest)
            answers.append(("Any other answer" if answers else "Any answer", others))
        return answers

    def _named(self, check: int, levels: list[int]) -> str:
        strategy, columns = self.trial.policy.strategy, self.checks[check][1]
        assert isinstance(strategy, Planned)
        finding, rows = strategy.findings[check], self.trial.rows.select(columns)
        runs = [
            [level for _, level in run] for _, run in groupby(enumerate(levels), lambda at: at[1] - at[0])
        ]
        is_text = any(column.dtype == pl.String for column in rows)
        if finding.scorer or (is_text and len(finding.features) > len(columns)):
            grades = " or ".join(span(pl.Series(run) + 1) for run in runs)
            return f"Its answer ranks {grades} of {finding.size} for risk"
        parts = [[level] for level in levels] if is_text or len(columns) > 1 else runs
        cells = [rows.filter(np.isin(self.trial.played.levels[check], part)) for part in parts]
        if len(columns) == 1:
            return f"{columns[0]} is {_either([_cells(some[columns[0]]) for some in cells], ' or ')}"
        return _either([", ".join(f"{c.name} {_cells(c)}" for c in some) for some in cells], "; or ")


def _cells(cells: pl.Series) -> str:
    known = cells.drop_nulls()
    if known.is_empty():
        return "empty"
    return str(known.mode().min())[:40] if known.dtype == pl.String else span(known)


def _either(names: list[str], joint: str) -> str:
    rest = len(names) - _NAMED
    return joint.join([*names[:_NAMED], f"{rest} others"] if rest > 1 else names)
