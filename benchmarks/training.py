"""Whole GRPO updates (sampling, environment, backward, optimizer): ours against TRL's own passes.

    python benchmarks/training.py [ADAPTER_FOLDER] [--details brief full] [--steps 2]

Every side starts from the same adapter and plays the same claims with the same random numbers, menu, number
format and temperature. Stock TRL gets its best settings here: no activation checkpointing, no
reference model, and micro-batches small enough to be padded little. Its only change is that it is
told the menu, so that both sides optimise the same loss. On a CPU, TRL scores the whole vocabulary at
every position of the completion, so not all of the ratio there comes from shared prefixes.
"""

import argparse
import math
import time
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

import plain
import torch
from transformers import TrainerCallback

from claimcourt.agents.local import model as models
from claimcourt.agents.local.adapter_info import read_adapter_info
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.device import best_device
from claimcourt.agents.local.rollout import Rollout
from claimcourt.training.config import configure
from claimcourt.training.recipe import Recipe
from claimcourt.training.run import train
from claimcourt.training.schedule import Schedule
from claimcourt.training.trainers import MenuTrainer, SharedPrefixTrainer


class Stock(MenuTrainer):
    def play(self, rollouts):
        plain.play_turn_by_turn(self.agent.model, rollouts, self.temperature)


class StockWithCache(MenuTrainer):
    def play(self, rollouts):
        plain.play_with_one_cache(self.agent.model, rollouts, self.temperature)


SIDES = {"ours": SharedPrefixTrainer, "stock": Stock, "cached": StockWithCache}


class Clock(TrainerCallback):
    seconds = 0.0

    def on_step_begin(self, *_, **__):
        self.seconds -= time.perf_counter()

    def on_step_end(self, *_, **__):
        if best_device().type != "cpu":
            torch.accelerator.synchronize()
        self.seconds += time.perf_counter()


def race(side, adapter, detail, groups, steps, rows=None):
    """`rows` is the micro-batch of the stock sides."""
    agent = LocalAgent(*models.load(adapter, trainable=True))
    recipe = Recipe(detail=detail, groups=groups, temperature=1.0)  # TRL's default; it shares less than ours
    schedule, clock = Schedule(recipe), Clock()

    def deal(slot, member):
        update = trainer.state.global_step
        return Rollout(schedule.deal(update, slot), agent.codec, schedule.rng(update, slot, member))

    with TemporaryDirectory() as scratch:
        settings = {"output_dir": scratch, "max_steps": steps}
        if side != "ours":
            rows = rows or (16 if detail == "brief" else 2) * (8 if torch.cuda.is_available() else 1)
            rows = math.gcd(rows, groups * recipe.generations)
            passes = groups * recipe.generations // rows
            settings |= {
                "per_device_train_batch_size": rows,
                "gradient_accumulation_steps": passes,
                "steps_per_generation": passes,
            }
        config = configure(recipe, groups, agent.capacity(schedule.lines["docket"], detail), **settings)
        trainer = SIDES[side](agent, deal, config, callbacks=[clock])
        trainer.train()
    logs = [log for log in trainer.state.log_history if "reward" in log]
    varied = 1 - fmean(log["frac_reward_zero_std"] for log in logs)
    reward = fmean(log["reward"] for log in logs)
    print(f"{detail:<6}{side:<7}{clock.seconds / steps:7.2f} s an update, reward {reward:.4f}", flush=True)
    return clock.seconds, varied, logs[0]["reward"]


def still_learning(detail):
    """A short imitation, made once. The one for `full` goes on from the one for `brief`."""
    folder = f"runs/benchmark-{detail}"
    if not Path(folder, "report.html").exists():
        settings = {"episodes": 800}
        if detail == "full":
            settings = {"model": still_learning("brief"), "episodes": 64, "demonstrations": 2}
        train(Recipe(detail=detail, mode="menu", imitation=1, eval_episodes=2, **settings), folder)
    return folder


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "adapter", nargs="?", help="by default, a short imitation for each detail, kept in runs/"
    )
    parser.add_argument("--details", nargs="+", default=["brief", "full"])
    parser.add_argument(
        "--groups", type=int, help="by default 32 on a GPU; on a CPU, 8 in brief and 1 in full"
    )
    parser.add_argument("--steps", type=int, default=3)
    args = parser.parse_args()
    if args.adapter and (info := read_adapter_info(Path(args.adapter))) and info.mode != "menu":
        parser.error("the race is in menu mode, and that adapter was trained in another")
    speedups, shares = [], []
    for detail in args.details:
        adapter = args.adapter or still_learning(detail)
        groups = args.groups or (32 if torch.cuda.is_available() else {"brief": 8, "full": 1}[detail])
        if torch.cuda.is_available():  # kernels are compiled on first use
            for side in SIDES:
                race(side, adapter, detail, groups, 1)
        (ours, stock, cached), (varied, *_), first_rewards = zip(
            *(race(side, adapter, detail, groups, args.steps) for side in SIDES), strict=True
        )
        if max(first_rewards) - min(first_rewards) > 1e-4:
            print("the sides' first episodes differ, as rounding in bf16 can make them")
        print(f"{detail}: {stock / ours:.1f}x stock, {cached / ours:.1f}x stock with a cache across turns")
        speedups.append(stock / ours)
        shares.append(varied)
    print(f"varied groups: {min(shares):.2f}")
    print(f"speedup: {min(speedups):.1f}")


if __name__ == "__main__":
    main()
