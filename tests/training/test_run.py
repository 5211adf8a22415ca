import json
import os
import signal
import socket
import subprocess
import sys
import time
from itertools import product
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from claimcourt import ClaimcourtError
from claimcourt.agents.local import free, memory
from claimcourt.agents.registry import load_agent
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.training import monitor
from claimcourt.training.imitation import demonstrate
from claimcourt.training.recipe import CPU_MODEL, Recipe
from claimcourt.training.run import train
from claimcourt.training.schedule import Schedule, teacher
from tests.cli.commands import claimcourt
from tests.evaluation.agents import episodes
from tests.models import tiny
from tests.server.running import running

pytestmark = pytest.mark.usefixtures("fp32")

SMALL = {
    "episodes": 96,
    "imitation": 0.5,
    "demonstrations": 4,
    "groups": 2,
    "generations": 2,
    "eval_episodes": 4,
}
OUTPUTS = [
    "adapter_config.json",
    "adapter_model.safetensors",
    "before/summary.json",
    "after/episodes.jsonl",
    "report.html",
    "training_summary.json",
    "component_shift_summary.json",
    "reward_curve.png",
    "component_shift.png",
]


def small(**changes):
    return Recipe(**{"model": tiny(), "detail": "brief"} | SMALL | changes)


def command(out, **changes):
    options = {"model": tiny(), "detail": "brief", "out": out} | SMALL | changes
    return [
        "-m",
        "claimcourt",
        "train",
        *(f"--{name.replace('_', '-')}={value}" for name, value in options.items()),
    ]


def weights(folder):
    return torch.cat([w.ravel() for _, w in sorted(load_file(folder / "adapter_model.safetensors").items())])


def summary(folder):
    return json.loads((folder / "training_summary.json").read_text())


def wait_for(path, process):
    deadline = time.monotonic() + 180
    while not path.exists():
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.01)


def test_a_real_model_learns(tmp_path):
    recipe = Recipe(
        model=CPU_MODEL,
        detail="brief",
        episodes=200,
        imitation=0.96,
        demonstrations=8,
        groups=2,
        generations=4,
        eval_episodes=16,
    )
    before, after = train(recipe, tmp_path)
    assert [name for name in OUTPUTS if not (tmp_path / name).exists()] == []
    losses = [update["loss"] for update in summary(tmp_path)["updates"] if update["phase"] == "imitation"]
    assert sum(losses[-4:]) < 0.6 * sum(losses[:4])
    assert summary(tmp_path)["updates"][-1]["phase"] == "grpo"
    assert after.metrics["posterior_gap"].value < before.metrics["posterior_gap"].value


def test_the_folder_plays_as_it_was_evaluated_and_so_does_its_merge(tmp_path):
    _, after = train(small(), tmp_path / "run")
    assert "hf:" in claimcourt("merge", tmp_path / "run", "--out", tmp_path / "merged")
    for folder in ("run", "merged"):
        settings = Settings.of(f"hf:{tmp_path / folder}", episodes=4)
        assert evaluate(settings.load_agent, settings, tmp_path / f"{folder}-eval").metrics == after.metrics


def test_ctrl_c_leaves_an_adapter_and_after_a_kill_the_same_command_resumes(tmp_path):
    train(small(), tmp_path / "unbroken")
    out = tmp_path / "broken"
    with subprocess.Popen([sys.executable, *command(out)], stderr=subprocess.PIPE, text=True) as process:
        wait_for(out / "checkpoint.pt", process)
        process.send_signal(signal.SIGINT)
        told = process.stderr.read()
    assert process.returncode == 130 and "Traceback" not in told and "resumes" in told
    assert (
        evaluate(
            load_agent(f"hf:{out}"), Settings(agent="x", episodes=2, detail="brief"), tmp_path / "eval"
        ).episodes.scored
        == 2
    )

    saved = (out / "checkpoint.pt").stat().st_mtime_ns
    with subprocess.Popen([sys.executable, *command(out)]) as process:
        while (out / "checkpoint.pt").stat().st_mtime_ns == saved and process.poll() is None:
            time.sleep(0.01)
        process.kill()
    assert not (out / "report.html").exists()
    train(small(), out)
    torch.testing.assert_close(weights(out), weights(tmp_path / "unbroken"), atol=1e-6, rtol=0)


@pytest.mark.parametrize("stop", [3, 8], ids=["in imitation", "in GRPO"])
def test_with_frozen_blocks_a_resumed_run_is_the_unbroken_one_up_to_rounding(stop, tmp_path, monkeypatch):
    def interrupt(self, learner, call=monitor.Monitor.__call__):
        call(self, learner)
        if len(learner.history.updates) == stop:
            raise KeyboardInterrupt

    recipe = small(layers=1, episodes=40, grpo_rate=3e-3, temperature=1)
    train(recipe, tmp_path / "unbroken")
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(monitor, "CHECKPOINT_SECONDS", 0)
        patch.setattr(monitor.Monitor, "__call__", interrupt)
        train(recipe, tmp_path / "broken")
    stopped, goal = weights(tmp_path / "broken"), weights(tmp_path / "unbroken")
    train(recipe, tmp_path / "broken")
    assert (weights(tmp_path / "broken") - goal).norm() < 0.05 * (stopped - goal).norm()


def test_two_processes_and_a_split_batch_make_the_update_of_one(tmp_path):
    short = {"episodes": 12, "imitation": 0.3, "grpo_rate": 0.01}
    train(small(**short), tmp_path / "one")
    train(small(**short | {"episodes": 4, "imitation": 1}), tmp_path / "start")
    train(small(**short), tmp_path / "split", batch=2)
    launch = ["-m", "accelerate.commands.launch", "--multi_gpu", "--num_processes=2", "--main_process_port=0"]
    subprocess.run(
        [sys.executable, *launch, *command(tmp_path / "two", **short)],
        check=True,
        env=os.environ | {"OMP_NUM_THREADS": "1"},
        timeout=240,
    )
    moved = (weights(tmp_path / "one") - weights(tmp_path / "start")).norm()
    assert [update["phase"] for update in summary(tmp_path / "two")["updates"]] == [
        "imitation",
        "grpo",
        "grpo",
    ]
    for other in ("split", "two"):  # Muon's orthogonalising magnifies the last bits
        assert (weights(tmp_path / other) - weights(tmp_path / "one")).norm() < 0.05 * moved


@pytest.mark.parametrize(
    "changes",
    [
        lambda: {
            "model": tiny("qwen2"),
            "detail": "full",
            "mode": "menu",
            "tasks": ["docket", "freight_docket"],
        },
        lambda: {"model": tiny("mistral", sliding_window=16), "curriculum": True},
    ],
    ids=["qwen2 on two tasks", "plain path with a curriculum"],
)
def test_other_recipes_train(changes, tmp_path):
    train(small(episodes=16, eval_episodes=2, **changes()), tmp_path)
    assert {update["phase"] for update in summary(tmp_path)["updates"]} == {"imitation", "grpo"}
    assert weights(tmp_path).isfinite().all()
    assert load_agent(f"hf:{tmp_path}").model.peft_config


def test_the_report_says_how_much_of_the_test_was_seen_in_training(tmp_path):
    def transcript(game):
        return game.intake, [turn.message for turn in game.turns[:-1]]

    recipe = small(episodes=160, imitation=1, demonstrations=16, eval_episodes=40, imitation_rate=0.02)
    train(recipe, tmp_path)
    schedule, codec, shown = Schedule(recipe), load_agent(f"hf:{tmp_path}").codec, []
    for update, slot in product(range(10), range(16)):
        demonstrate(
            game := schedule.deal(update, slot), codec, teacher, schedule.rng(update, slot, "teacher")
        )
        shown.append(transcript(game))
    tested = [
        (e["intake"], [turn["message"] for turn in e["turns"][:-1]]) for e in episodes(tmp_path / "after")
    ]
    share = sum(one in shown for one in tested) / 40
    assert summary(tmp_path)["test_transcripts_seen"] == share
    assert f"{share:.0%} of the test transcripts were seen" in (tmp_path / "report.html").read_text()


def test_a_folder_played_on_another_task_than_its_own_says_so(tmp_path):
    train(small(episodes=4, imitation=1, tasks=["freight_docket"]), tmp_path / "run")
    said = claimcourt("eval --episodes 1 --agent", f"hf:{tmp_path}/run", "--out", tmp_path / "eval")
    assert "on docket (test, brief)" in said and "give --task freight_docket" in said


def test_a_live_server_teaches_the_same(tmp_path):
    train(small(episodes=16), tmp_path / "here")
    with running() as url:
        train(small(episodes=16), tmp_path / "there", env_url=url)
    assert torch.equal(weights(tmp_path / "here"), weights(tmp_path / "there"))
    with pytest.raises(ClaimcourtError, match=url):
        train(small(episodes=16), tmp_path / "nowhere", env_url=url)


def test_the_job_script_trains_in_4_bits_against_its_own_server(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    script = Path(__file__).parents[2] / "scripts" / "train-job.sh"
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    options = command(tmp_path, model=tiny("qwen2"), episodes=16)[3:]
    subprocess.run(
        [script, tmp_path, *options], env=os.environ | {"PORT": port, "PATH": path}, check=True, timeout=240
    )
    assert {update["phase"] for update in summary(tmp_path)["updates"]} == {"imitation", "grpo"}
    assert load_agent(f"hf:{tmp_path}").model.is_loaded_in_4bit


def test_free_mode_trains_and_the_folder_remembers_it(tmp_path, monkeypatch):
    monkeypatch.setattr(free, "MAX_REPLY_TOKENS", 64)
    train(small(episodes=4, demonstrations=2, groups=1, eval_episodes=2, mode="free"), tmp_path)
    assert [update["phase"] for update in summary(tmp_path)["updates"]] == ["imitation", "grpo"]
    assert load_agent(f"hf:{tmp_path}").mode == "free"


def test_a_curriculum_ends_on_the_whole_docket():
    schedule = Schedule(Recipe(curriculum=True))
    stages = [
        schedule.deal(0, 0, progress).episode.options.difficulty for progress in (0, 0.15, 0.22, 0.3, 1)
    ]
    assert stages == ["easy", "medium", "hard", None, None]


def test_a_folder_is_never_trained_over(tmp_path):
    train(small(episodes=4, imitation=1), tmp_path / "run")
    with pytest.raises(ClaimcourtError, match="differs in seed"):
        train(small(episodes=4, imitation=1, seed=1), tmp_path / "run")
    with pytest.raises(ValueError, match="rank was fixed"):
        small(model=str(tmp_path / "run"), rank=2)
    with pytest.raises(ClaimcourtError, match="not empty"):
        train(small(), tmp_path)
    with pytest.raises(ClaimcourtError, match="is a file"):
        train(small(), tmp_path / "run" / "report.html")


def test_a_run_too_big_for_memory_says_what_to_lower(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "HEADROOM", 2**60)
    with pytest.raises(ClaimcourtError, match="lower --batch"):
        train(small(), tmp_path)


def test_a_containers_own_limit_counts_but_its_cached_files_do_not(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CGROUP", tmp_path)
    (tmp_path / "memory.stat").write_text(f"anon {3 * 2**30}\nfile {2**30}\nshmem 0\n")
    for limit in ("max", 4 * 2**30, 3 * 2**30 + 2**28):
        (tmp_path / "memory.max").write_text(f"{limit}\n")
        memory.check_headroom()
    (tmp_path / "memory.max").write_text(f"{3 * 2**30 + 2**27}\n")
    assert memory.free_bytes(torch.device("cpu")) == 2**27
    with pytest.raises(torch.OutOfMemoryError):
        memory.check_headroom()


def test_wandb_gets_every_update(tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_MODE", "offline")
    train(small(episodes=12), tmp_path, wandb="claims")
    (log,) = tmp_path.glob("wandb/offline-run-*/*.wandb")
    assert b"varied_groups" in log.read_bytes() and b"probe/reward" in log.read_bytes()
