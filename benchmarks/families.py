"""How many tokens each family of models reads, as a multiple of those in its episodes. Target: at most 2.

    python benchmarks/families.py

Tiny random models play four claims in `brief`, and make one update of GRPO on a group of four. The count is
that of the busiest linear map in the blocks. `plain` is the cost of reading all anew for each choice.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from transformers import AutoTokenizer, logging

from claimcourt.agents.local import free
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.rollout import Rollout, play
from claimcourt.training import adapter
from claimcourt.training.config import configure
from claimcourt.training.recipe import CPU_MODEL, Recipe
from claimcourt.training.schedule import Schedule
from claimcourt.training.trainers import SharedPrefixTrainer

sys.path.append(str(Path(__file__).parents[1]))
from tests.models import built, count_tokens

FAMILIES = {
    "Qwen2.5": "qwen2",
    "Qwen3.5": "qwen3_5_text",
    "Gemma 3": "gemma3_text",
    "LFM2": "lfm2",
    "Granite 3": "granite",
    "Granite 4 H": "granitemoehybrid",
    "Phi-4-mini": "phi3",
    "Gemma 2": "gemma2",
}
free.MAX_REPLY_TOKENS = 16  # noise never ends a reply; a real action is about this long


def multiples(architecture, mode, tokenizer):
    model = built(architecture, vocab_size=len(tokenizer))
    read = count_tokens(model)
    agent = LocalAgent(adapter.attach(model, rank=4, layers=None), tokenizer, mode)
    recipe = Recipe(detail="brief", generations=4, temperature=1.0)
    schedule = Schedule(recipe)

    def deal(slot, member):
        return Rollout(schedule.deal(0, slot), agent.codec, schedule.rng(0, slot, member))

    def multiple(rollouts):
        return max(read.values()) / sum(len(rollout.ids) for rollout in rollouts)

    read.clear()
    with torch.no_grad():
        played = list(play(agent.engine(), [deal(slot, 0) for slot in range(4)], 1.0))
    playing = multiple(played)
    plain = sum(place for rollout in played for place in rollout.chosen) / sum(len(r.ids) for r in played)
    with TemporaryDirectory() as scratch:
        trainer = SharedPrefixTrainer(agent, deal, configure(recipe, 1, 4, output_dir=scratch, max_steps=1))
        read.clear()
        trainer.train()
    return plain, playing, multiple(trainer.rollouts)


def main():
    logging.set_verbosity_error()
    tokenizer, worst = AutoTokenizer.from_pretrained(CPU_MODEL), 0.0
    print(f"{'':<18}{'plain':>7}{'play':>7}{'GRPO':>7}")
    for name, architecture in FAMILIES.items():
        for mode in ("menu", "free"):
            plain, *ours = multiples(architecture, mode, tokenizer)
            worst = max(worst, *ours)
            print(f"{name:<13}{mode:<5}{plain:7.1f}" + "".join(f"{x:7.2f}" for x in ours), flush=True)
    print(f"most: {worst:.2f}")


if __name__ == "__main__":
    main()
