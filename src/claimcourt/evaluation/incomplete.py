"""Stand-ins for a run's failed episodes, so that losing its hardest claims cannot flatter an agent."""

from collections.abc import Mapping
from dataclasses import replace
from math import nan

import numpy as np
from numpy.typing import ArrayLike

from claimcourt.env.rewards import MATRIX
from claimcourt.evaluation import store
from claimcourt.evaluation.run import Run
from claimcourt.world.world import Floats

UNDECIDED_SCORES = {"proper": -1.5, "expected": -1.5, "matrix": -0.8, "training": -0.9}
"""For a failure that was stored with no scores: the least that a shipped book pays for no decision."""

_FAULTS = ("brier", "posterior_gap", "misstating", "undecided_rate", "invalid_rate", "referral_rate")


def at_worst(run: Run) -> Run:
    """Each failed episode as one left undecided, and rewarded no better than the run's worst."""
    column, floors = run.numbers, _floors(run)
    cells: dict[str, ArrayLike] = {
        **dict.fromkeys(_FAULTS, 1.0),
        **{name: min(column[name].min(), 0.0) for name in _always_measured(run, "components.")},
        **{name: np.minimum(column[name].min(), floor) for name, floor in floors.items()},
        "accuracy": 0.0,
        "chance_right": 0.0,
        "matrix_score": MATRIX["HIGH"][1],
        "steps": run.manifest.max_steps,
        "gaming_penalty": column["gaming_penalty"].max(),
    }
    cells["reward"] = cells[f"scores.{run.manifest.scheme}"]
    if run.has_book:
        regret = column["reference"].mean() - np.asarray(cells["scores.expected"])
        unseen = max((column["reference"] - column["blind"]).mean(), column["investigating"].mean())
        cells |= {"regret": regret, "investigating": unseen, "deciding": regret - unseen - 1}
    return _with_stand_ins(run, cells)


def at_best(run: Run) -> Run:
    """Each failed episode as one with no fault, and rewarded as well as the run's best."""
    column = run.numbers
    rewards = ["reward", *_always_measured(run, "scores."), *_always_measured(run, "components.")]
    cells: dict[str, ArrayLike] = {
        **dict.fromkeys([*_FAULTS, "regret", "investigating", "deciding", "gaming_penalty"], 0.0),
        **{name: column[name].max() for name in rewards},
        **{name: _outcomes(run) for name in column if name == "stated" or name.startswith("ways.")},
        **dict.fromkeys(["accuracy", "confidence", "chance_right"], 1.0),
        "matrix_score": MATRIX["HIGH"][0],
        "steps": 1,
    }
    return _with_stand_ins(run, cells)


def _floors(run: Run) -> dict[str, Floats]:
    """Under each scheme, what each failed episode scores if it is left undecided."""
    stored = {failure["seed"]: failure.get("scores") for failure in store.failures(run.folders)}
    scores = [stored[seed] or UNDECIDED_SCORES for seed in run.failed]
    return {
        name: np.array([each.get(name.removeprefix("scores."), 0.0) for each in scores])
        for name in _always_measured(run, "scores.")
    }


def _always_measured(run: Run, prefix: str) -> list[str]:
    return [name for name, c in run.numbers.items() if name.startswith(prefix) and not np.isnan(c).any()]


def _outcomes(run: Run) -> Floats:
    """Whether each failed claim was payable is not stored. The rarer kind moves the AUROC most."""
    surplus = 2 * run.numbers["payable"].sum() - len(run)
    return np.where(np.arange(len(run.failed)) < (len(run.failed) - surplus) // 2, 1.0, 0.0)


def _with_stand_ins(run: Run, cells: Mapping[str, ArrayLike]) -> Run:
    """In seed order, so that it pairs with a run that scored those claims."""
    seeds, count = np.append(run.seeds, list(run.failed)), len(run.failed)
    order = np.argsort(seeds)
    typical = {name: run.numbers[name].mean() for name in ("reference", "blind", "priced") if run.has_book}
    cells = {**cells, **typical, "payable": _outcomes(run), "posterior": _outcomes(run)}
    return replace(
        run,
        seeds=seeds[order],
        numbers={
            name: np.append(column, np.broadcast_to(cells.get(name, nan), count))[order]
            for name, column in run.numbers.items()
        },
        words={name: np.append(column, [""] * count)[order] for name, column in run.words.items()},
        failed={},
    )
