"""The supervised phase of `train --detail full`: ours against TRL's SFTTrainer, on the same examples.

    python benchmarks/supervised.py [--updates 6]

Ours is the real loop, dealing claims and writing drills included. Stock TRL is handed those examples already
tokenised, with the same LoRA and number format, and gets its best settings here: no activation
checkpointing, and small batches of like length, so that little is padding. Each side takes as many
optimizer steps.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import torch
from datasets import Dataset
from training import Clock
from transformers import PrinterCallback
from trl import SFTConfig, SFTTrainer

from claimcourt.agents.local import model as models
from claimcourt.agents.local.agent import LocalAgent
from claimcourt.agents.local.device import best_device
from claimcourt.training import adapter
from claimcourt.training.imitation import distinct_tokens
from claimcourt.training.learner import Learner
from claimcourt.training.recipe import Recipe
from claimcourt.training.schedule import Schedule

ROWS = 4


class Recorded(Learner):
    def _backward(self, examples, divisor):
        self.passes.append(examples)
        return super()._backward(examples, divisor)


def fresh(recipe):
    model, tokenizer = models.load(recipe.model, trainable=True)
    return adapter.attach(model, recipe.rank, recipe.layers), tokenizer


def ours(recipe, scratch):
    agent = LocalAgent(*fresh(recipe), recipe.mode)
    learner = Recorded(agent, recipe, Schedule(recipe), scratch, None, lambda _: None)
    learner.passes = []
    learner.learn()
    return learner.history.seconds, learner.passes, agent.model


def stock(recipe, examples, updates, scratch):
    rows = []
    for ids, _, targets in sorted(examples, key=lambda example: len(example.ids)):
        labels = {place: max(target, key=target.get) for place, target in targets.items()}
        ids = [*ids, labels[len(ids)]] if len(ids) in labels else list(ids)
        rows.append({"input_ids": ids, "labels": [labels.get(place, -100) for place in range(len(ids))]})
    model, tokenizer = fresh(recipe)
    config = SFTConfig(
        output_dir=str(scratch),
        per_device_train_batch_size=ROWS,
        gradient_accumulation_steps=-(-len(rows) // (ROWS * updates)),
        num_train_epochs=1,
        train_sampling_strategy="sequential",
        dataset_kwargs={"skip_prepare_dataset": True},
        use_cpu=best_device().type == "cpu",
        bf16=False,
        activation_checkpointing=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    clock = Clock()
    trainer = SFTTrainer(
        model, config, train_dataset=Dataset.from_list(rows), processing_class=tokenizer, callbacks=[clock]
    )
    trainer.remove_callback(PrinterCallback)
    trainer.train()
    return clock.seconds, sum(len(row["input_ids"]) for row in rows)


def multiply_rate(model):
    """The best of several tries at a large product, in operations a second."""
    matrix, best = torch.randn(2048, 2048, dtype=model.dtype, device=model.device), 0.0
    for _ in range(10):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        best = max(best, 2 * 2048**3 / (time.perf_counter() - start))
    return best


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--updates", type=int, default=6)
    updates = parser.parse_args().updates
    recipe = Recipe(detail="full", episodes=updates * Recipe(detail="full").demonstrations)
    with TemporaryDirectory() as scratch:
        seconds, passes, model = ours(recipe, Path(scratch))
        theirs, tokens = stock(
            recipe, [example for examples in passes for example in examples], updates, scratch
        )
    read = sum(map(distinct_tokens, passes))
    # Two operations a weight forward and two back; attention, the adapter and the output layer are left out.
    frozen = sum(w.numel() for name, w in model.named_parameters() if "base_layer" in name)
    rate, peak = 4 * frozen * read / seconds, multiply_rate(model)
    print(f"ours  {seconds / updates:6.2f} s an update, {read / updates:6.0f} tokens")
    print(f"stock {theirs / updates:6.2f} s an update, {tokens / updates:6.0f} tokens")
    print(f"{rate / 1e9:.0f} of {peak / 1e9:.0f} GFLOPS: {rate / peak:.0%} of the matrix-multiply rate")
    print(f"speedup: {theirs / seconds:.1f}")


if __name__ == "__main__":
    main()
