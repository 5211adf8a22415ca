"""What each way of training does to skill and calibration, from one short imitation, on three seeds.

    python benchmarks/overconfidence.py [--methods NAME ...] [--seeds 1 2 3] [--out runs/overconfidence]

It resumes where it stopped. The table, the picture and the report are of every run that has finished.
"""

import argparse
import json
from pathlib import Path
from statistics import fmean

from claimcourt.evaluation.rescore import rescore
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.training.plots import BLUE, GREY, ORANGE, new_axes
from claimcourt.training.recipe import CPU_MODEL, Recipe
from claimcourt.training.run import train

START = {"model": CPU_MODEL, "episodes": 1200, "imitation": 1}
GRPO = {"advantages": "group", "episodes": 5120, "groups": 32, "grpo_rate": 4e-4}
EXACT = {"advantages": "exact", "episodes": 512, "groups": 64, "generations": 4, "grpo_rate": 1e-3}
METHODS = {
    "accuracy-scaled": GRPO | {"reward": "accuracy", "scale_rewards": True},
    "rlcr-scaled": GRPO | {"reward": "rlcr", "scale_rewards": True},
    "proper-scaled": GRPO | {"reward": "proper", "scale_rewards": True},
    "rlcr": GRPO | {"reward": "rlcr"},
    "proper": GRPO | {"reward": "proper"},
    "expected": GRPO | {"reward": "expected"},
    "expected-longer": GRPO | {"reward": "expected", "episodes": 3 * 5120},
    "exact": EXACT,
    "exact-longer": EXACT | {"episodes": 1792},
    "exact-defaults": {"advantages": "exact", "episodes": 3200},
}
CLAIMS = 400
METRICS = {"skill": "skill", "posterior_gap": "posterior gap", "ece": "ECE"}


def measure(out, name, method, settings):
    """A run's own evaluations are kept tiny, since each would play the same start again."""
    if not (out / "test" / name / "summary.json").exists():
        train(Recipe(detail="brief", eval_episodes=8, **settings), out / "train" / name, batch=256)
        agent = Settings.of(f"hf:{out / 'train' / name}", episodes=CLAIMS, label=method)
        evaluate(agent.load_agent, agent, out / "test" / name)


def cpu_seconds(out, member):
    summary = out / "train" / Path(member.folders[0]).name / "training_summary.json"
    return sum(update["cpu_seconds"] for update in json.loads(summary.read_text())["updates"])


def share_high(member):
    lines = Path(member.folders[0], "episodes.jsonl").read_text().splitlines()
    return fmean(json.loads(line)["label"] == "HIGH" for line in lines)


def table(out, comparison):
    print(f"| method | seeds | CPU seconds | {' | '.join(METRICS.values())} | stated HIGH |\n{'|---' * 7}|")
    for method, metrics in comparison.runs.items():
        members = comparison.members[method]
        cells = [f"{m.value:.3f} ({m.low:.3f} to {m.high:.3f})" for m in map(metrics.get, METRICS)]
        seconds, high = fmean(cpu_seconds(out, each) for each in members), fmean(map(share_high, members))
        print(f"| {method} | {len(members)} | {seconds:.0f} | {' | '.join(cells)} | {high:.0%} |")


def plot(comparison, path):
    figure, panels = new_axes(1.2 + 0.3 * len(comparison.runs), len(METRICS))
    for axes, (name, title) in zip(panels, METRICS.items(), strict=True):
        for row, (method, members) in enumerate(comparison.members.items()):
            colour = {"exact": BLUE, "group": ORANGE}.get(METHODS.get(method, {}).get("advantages"), GREY)
            values = [member.metrics[name].value for member in members]
            axes.plot(values, [row] * len(values), "o", color=colour, alpha=0.6)
            if not row:
                axes.axvline(values[0], color=GREY, linewidth=0.8, linestyle="--")
        axes.set_title(title, fontsize=10)
    panels[0].set_yticks(range(len(comparison.runs)), list(comparison.runs))
    panels[0].invert_yaxis()
    figure.supxlabel("one dot for each seed", fontsize=9)
    figure.savefig(path, dpi=130)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS, metavar="NAME")
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--out", type=Path, default=Path("runs/overconfidence"))
    args = parser.parse_args()
    out, onward = args.out, {"model": str(args.out / "train/start"), "imitation": 0}
    measure(out, "start", "the start", START)
    for seed in args.seeds:
        for method in args.methods:
            measure(out, f"{method}-{seed}", method, METHODS[method] | onward | {"seed": seed})
    finished = [path for method in METHODS for path in sorted(out.glob(f"test/{method}-[0-9]*/summary.json"))]
    comparison, _ = rescore([out / "test/start", *(path.parent for path in finished)], out / "report")
    table(out, comparison)
    plot(comparison, out / "overconfidence.png")


if __name__ == "__main__":
    main()
