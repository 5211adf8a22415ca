"""The two pictures of a training run."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure

from claimcourt.training.history import TrainingHistory

BLUE, ORANGE, GREY = "#2563a8", "#d9822b", "#8a8f98"


def new_axes(height: float = 3.6, columns: int = 1) -> tuple[Figure, list[Any]]:
    """One column is narrow enough for its words to be read on a phone."""
    figure = Figure(figsize=(2.2 + 1.8 * columns, height), layout="constrained")
    axes = list(figure.subplots(1, columns, squeeze=False, sharey=True)[0])
    for panel in axes:
        panel.spines[["top", "right"]].set_visible(False)
    return figure, axes


def reward_curve(history: TrainingHistory) -> Figure:
    figure, (axes,) = new_axes()
    probes = history.probes
    if "reference" in probes[0]:
        axes.axhline(probes[0]["reference"], color=GREY, linestyle="--", label="the reference, same claims")
    episodes, rewards = ([probe[name] for probe in probes] for name in ("episodes", "reward"))
    axes.plot(episodes, rewards, "o-", color=BLUE, zorder=3, label="greedy play on fixed training claims")
    if sampled := [(u["episodes"], u["reward"]) for u in history.updates if u["phase"] == "grpo"]:
        axes.plot(*zip(*sampled, strict=True), ".", color=ORANGE, alpha=0.6, label="GRPO's sampled episodes")
    axes.set(xlabel="episodes trained on", ylabel="mean reward", xlim=(0, None))
    figure.legend(frameon=False, loc="outside lower center")
    return figure


def component_shift(shifts: dict[str, dict[str, float]]) -> Figure:
    figure, (axes,) = new_axes()
    rows = np.arange(len(shifts))
    for offset, when, colour in ((-0.2, "before", GREY), (0.2, "after", BLUE)):
        bars = axes.barh(
            rows + offset, [shift[when] for shift in shifts.values()], 0.38, color=colour, label=when
        )
        axes.bar_label(bars, fmt="%.2f", padding=3, fontsize=8)
    axes.set_yticks(rows, [name.replace("_", " ") for name in shifts])
    axes.set_xlabel("mean on the test claims")
    axes.invert_yaxis()
    axes.margins(x=0.1)
    figure.legend(frameon=False, loc="outside upper right", ncols=2)
    return figure
