"""What GRPO does to calibration under each reward, from one deliberately short imitation.

    python benchmarks/overconfidence.py [--out runs/overconfidence]

Writes a training run for each reward and `overconfidence.png`. It resumes where it stopped.
"""

import argparse
import json
from pathlib import Path

from claimcourt.training.plots import BLUE, GREY, ORANGE, new_axes
from claimcourt.training.recipe import CPU_MODEL, Recipe
from claimcourt.training.run import train

ARMS = {
    "right or wrong": {"reward": "accuracy", "scale_rewards": True},
    "training, scaled": {"reward": "training", "scale_rewards": True},
    "proper, scaled": {"reward": "proper", "scale_rewards": True},
    "proper, unscaled": {"reward": "proper"},
    "expected, unscaled": {"reward": "expected"},
}
GRPO = {"episodes": 10_240, "imitation": 0, "groups": 32, "grpo_rate": 4e-4, "seed": 1}
PANELS = {"skill": "skill", "posterior_gap": "posterior gap", "ece": "ECE", "high": "share stated HIGH"}


def measure(recipe, folder):
    _, after = train(recipe, folder)
    episodes = map(json.loads, (folder / "after" / "episodes.jsonl").read_text().splitlines())
    high = [episode["label"] == "HIGH" for episode in episodes]
    share = sum(high) / len(high)
    margin = 1.96 * (share * (1 - share) / len(high)) ** 0.5
    found = {name: (metric.value, metric.low, metric.high) for name, metric in after.metrics.items()}
    return found | {"high": (share, share - margin, share + margin)}


def plot(results, path):
    figure, panels = new_axes(3.0, len(PANELS))
    colours = [GREY, *[ORANGE] * (len(ARMS) - 1), BLUE]
    for axes, (name, title) in zip(panels, PANELS.items(), strict=True):
        axes.axvline(results["the start"][name][0], color=GREY, linewidth=0.8, linestyle="--")
        for row, (result, colour) in enumerate(zip(results.values(), colours, strict=True)):
            value, low, high = result[name]
            axes.plot([low, high], [row, row], color=colour)
            axes.plot(value, row, "o", color=colour)
        axes.set_title(title, fontsize=10)
    panels[0].set_yticks(range(len(results)), list(results))
    panels[0].invert_yaxis()
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--out", type=Path, default=Path("runs/overconfidence"))
    out = parser.parse_args().out
    shared = {"detail": "brief", "eval_episodes": 1000}
    results = {
        "the start": measure(Recipe(model=CPU_MODEL, episodes=800, imitation=1, **shared), out / "start")
    }
    for name, arm in ARMS.items():
        recipe = Recipe(model=str(out / "start"), **GRPO, **shared, **arm)
        results[name] = measure(recipe, out / name.replace(",", "").replace(" ", "-"))
    print(f"| reward | {' | '.join(PANELS.values())} |")
    for name, result in results.items():
        print(
            f"| {name} | " + " | ".join("{:.3f} ({:.3f} to {:.3f})".format(*result[m]) for m in PANELS) + " |"
        )
    plot(results, out / "overconfidence.png")


if __name__ == "__main__":
    main()
