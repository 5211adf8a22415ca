"""Whether training is right, fits and is fast on this machine's GPU. It downloads nothing.

    python benchmarks/gpu.py [--shape tiny] [--gigabytes 14.5]

The model has the shape of Qwen2.5-0.5B and random weights, and its tokenizer is fitted to a few claims.

1. Parity: gradients through shared prefixes against those of the model's own pass, in fp32.
2. Memory: the first updates of each recipe, with the peak that they reach.
3. The race with stock TRL, as in training.py, after a short imitation. Target: 8x with the 0.5B shape.

It ends with status 1 if any is missed. `--gigabytes` holds a larger CUDA card to a smaller one's memory.
"""

import argparse
import gc
import resource
import sys
import time
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import torch
from training import race
from transformers import AutoModelForCausalLM, Qwen2Config, Qwen2Tokenizer, logging

from claimcourt.agents.local import model as models
from claimcourt.agents.local.codec import MenuCodec
from claimcourt.agents.local.device import best_device, best_dtype
from claimcourt.agents.local.engine import Engine
from claimcourt.agents.local.engine_factory import EngineFactory
from claimcourt.agents.local.memory import Attempt
from claimcourt.training import adapter, imitation
from claimcourt.training.recipe import Recipe
from claimcourt.training.run import train
from claimcourt.training.schedule import Schedule, teacher

NAMES = "hidden_size intermediate_size num_hidden_layers num_attention_heads num_key_value_heads vocab_size"
SHAPES = {"0.5B": (896, 4864, 24, 14, 2, 151_936), "tiny": (64, 128, 3, 4, 2, 4096)}
PARITY, SPEEDUP = 1e-3, 8
LAST_START = 6 * 60
"""No race begins later than this, in seconds, so that the slowest card ends within ten minutes."""


def make_model(shape, folder):
    schedule, texts = Schedule(Recipe(detail="full", mode="menu")), []
    for slot in range(200):
        game = schedule.deal(0, slot)
        texts.append(game.episode.line.instructions("full" if slot % 2 else "brief"))
        while not game.done:
            texts.append(game.observation.message)
            game.choose(*teacher(game))
    Qwen2Tokenizer().train_new_from_iterator(texts, 4096, show_progress=False).save_pretrained(folder)
    torch.manual_seed(0)
    logging.disable_progress_bar()
    config = Qwen2Config(**dict(zip(NAMES.split(), SHAPES[shape], strict=True)), tie_word_embeddings=True)
    with best_device():
        AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).save_pretrained(folder)


def parity(folder):
    model, tokenizer = models.load(folder)
    model = adapter.attach(model.float(), rank=16, layers=2)
    weights = [weight for weight in model.parameters() if weight.requires_grad]
    for weight in weights:
        torch.nn.init.normal_(weight, std=0.02)
    schedule, codec = Schedule(Recipe(detail="full", mode="menu")), MenuCodec(tokenizer)
    examples = [imitation.demonstrate(schedule.deal(0, n), codec, teacher, Random(n)) for n in range(4)]

    def gradient(engine, examples):
        loss = imitation.losses(engine, examples).sum()
        return torch.nn.utils.parameters_to_vector(torch.autograd.grad(loss, weights))

    def error(engines, exact):
        return float((gradient(engines(), examples) - exact).norm() / exact.norm())

    exact, engines = sum(gradient(Engine(model), [example]) for example in examples), EngineFactory(model)
    whole = error(engines, exact)
    engines.limits.backward = 1
    parts = error(engines, exact)
    print(f"parity: gradients differ by {whole:.1e}, and by {parts:.1e} when read again in parts")
    shares = engines.shares
    if best_dtype() == torch.bfloat16:
        for weight in model.parameters():  # as in training, the adapter and the rotary angles stay in fp32
            if not weight.requires_grad:
                weight.data = weight.data.bfloat16()
        engines = EngineFactory(model)
        plain = sum(gradient(Engine(model), [example]) for example in examples)
        rounding, ours = float((plain - exact).norm() / exact.norm()), error(engines, exact)
        print(f"parity: bf16 moves them by {ours:.1e}, and moves the model's own by {rounding:.1e}")
        shares = shares and engines.shares and ours < 2 * rounding
    return shares and max(whole, parts) < PARITY


def peak_gigabytes():
    """Since the last call on CUDA. Elsewhere, the most that the process has held."""
    if best_device().type == "cuda":
        peak = torch.cuda.max_memory_allocated()
        torch.cuda.reset_peak_memory_stats()
    elif best_device().type == "mps":
        peak = torch.mps.driver_allocated_memory()
    else:
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return peak / 1e9


def memory(folder, scratch):
    """Leaves the run in `brief`, a short imitation and one update of GRPO, for the race."""
    recipes = {
        "full": {"detail": "full", "episodes": 24},
        "brief": {"detail": "brief", "episodes": 928, "imitation": 800 / 928},
    }
    for name, settings in recipes.items():
        gc.collect()
        peak_gigabytes()
        train(Recipe(model=folder, eval_episodes=2, **settings), scratch / name)
        print(f"memory: training in {name} peaks at {peak_gigabytes():.1f} GB", flush=True)


def speedup(folder, detail, groups):
    """Stock TRL gets the largest micro-batch that fits."""
    seconds = {}
    for side in ("ours", "stock"):
        rows = min(groups * 8, 128 if detail == "brief" else 16)
        while side not in seconds:
            gc.collect()  # a trainer holds its model in a cycle
            with Attempt(last=rows == 1 or side == "ours"):
                seconds[side] = race(side, folder, detail, groups, 1, rows)[0]
            rows //= 2
    return seconds["stock"] / seconds["ours"]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shape", choices=SHAPES, default="0.5B")
    parser.add_argument("--gigabytes", type=float)
    args, device, began = parser.parse_args(), best_device(), time.monotonic()
    if device.type == "cpu" and args.shape != "tiny":
        parser.error("there is no GPU here; --shape tiny tries the script on the CPU")
    if args.gigabytes:
        if device.type != "cuda":
            parser.error("--gigabytes is for CUDA")
        torch.cuda.set_per_process_memory_fraction(
            min(1.0, args.gigabytes * 1e9 / torch.cuda.mem_get_info()[1])
        )
    name = torch.cuda.get_device_name() if device.type == "cuda" else device.type
    print(f"{name}, {best_dtype()}, torch {torch.__version__}, shape {args.shape}", flush=True)
    with TemporaryDirectory() as scratch:
        folder, trained = str(Path(scratch, "model")), str(Path(scratch, "brief"))
        make_model(args.shape, folder)
        passed = {"parity": parity(folder)}
        memory(folder, Path(scratch))  # a run that does not fit ends the script with its error
        print("warming up, since kernels are loaded on first use")
        speedup(trained, "brief", 1)
        fast = device.type == "cuda" and best_dtype() == torch.bfloat16
        for detail, groups in {"brief": 16, "full": 4 if fast else 1}.items():
            ratio = speedup(trained, detail, groups) if time.monotonic() - began < LAST_START else None
            print(f"race in {detail}: " + (f"{ratio:.1f}x stock TRL" if ratio else "no time left"))
            if args.shape == "0.5B":
                passed[f"race in {detail}"] = bool(ratio and ratio >= SPEEDUP)
            else:
                print("the target is for the 0.5B shape, so this one is not judged")
    print(*(f"{'PASSED' if ok else 'MISSED'}  {check}" for check, ok in passed.items()), sep="\n")
    print(f"{time.monotonic() - began:.0f} seconds")
    sys.exit(not all(passed.values()))


if __name__ == "__main__":
    main()
