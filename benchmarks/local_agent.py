"""The `hf:` agent against a plain `generate` loop, on the same claims and with the same moves.

python benchmarks/local_agent.py runs/quickstart [--detail brief] [--episodes 64]
"""

import argparse
import time

import plain

from claimcourt import Env
from claimcourt.agents.game import Game
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.rollout import Rollout
from claimcourt.lines.options import Options


def batched_generate(agent, games):
    rollouts = [Rollout(game, agent.codec) for game in games]
    plain.play_turn_by_turn(agent.model, rollouts, temperature=0)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("model")
    parser.add_argument("--detail", default="brief")
    parser.add_argument("--episodes", type=int, default=64)
    args = parser.parse_args()
    agent = LocalAgent.load(args.model, "menu")
    seconds, played = {}, {}
    for side, play in {
        "ours": lambda agent, games: list(agent.play(games)),
        "plain": batched_generate,
    }.items():
        options = (Options(seed=seed, split="test", detail=args.detail) for seed in range(args.episodes))
        games = [Game(Env().start(each)) for each in options]
        start = time.perf_counter()
        play(agent, games)
        seconds[side], played[side] = time.perf_counter() - start, [game.turns for game in games]
        print(f"{side:<6}{args.episodes / seconds[side]:8.2f} episodes a second")
    same = sum(ours == theirs for ours, theirs in zip(*played.values(), strict=True))
    print(f"identical episodes: {same} of {args.episodes}")
    print(f"speedup: {seconds['plain'] / seconds['ours']:.1f}")


if __name__ == "__main__":
    main()
