import importlib
import json
from contextlib import suppress
from functools import partial, wraps

import pytest
import urllib3
from pytest import approx

from claimcourt import ClaimcourtError, Env
from claimcourt.env.own_reward import OwnReward
from claimcourt.env.rewards import proper
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.record import failure
from claimcourt.integrations.gymnasium import TextEnv
from claimcourt.integrations.trl import grpo_environment
from tests.cli.commands import claimcourt
from tests.evaluation.agents import episodes
from tests.server.running import running

CODE = """\
def sharp(outcome):
    if outcome.stated is None:
        return -9
    return outcome.right - abs(outcome.stated - outcome.posterior) - 2 * outcome.costs

def forgetful(outcome):
    return _error(outcome)

def _error(outcome):
    return outcome.stated - outcome.payable

def undefined(outcome):
    return float("nan") if outcome.decision else 0

def silent(outcome):
    pass

number = 3
"""


@pytest.fixture
def own(tmp_path):
    (tmp_path / "own.py").write_text(CODE)
    return f"py:{tmp_path / 'own.py'}"


def evaluate(reward, out, *more):
    return claimcourt("eval --agent rules --episodes 6 --detail brief --reward", reward, "--out", out, *more)


def test_a_run_is_scored_by_it_and_keeps_its_name_and_source(own, tmp_path):
    evaluate(f"{own}:sharp", out := tmp_path / "run")
    played = episodes(out)
    by_hand = [e["right"] - abs(e["stated"] - e["posterior"]) - 2 * e["costs"] for e in played]
    assert [e["score"] for e in played] == approx(by_hand)
    assert [sum(turn["reward"] for turn in e["turns"]) for e in played] == approx(by_hand)
    kept = json.loads((out / "run.json").read_text())["own_reward"]
    assert kept["name"] == f"{own}:sharp" and kept["source"] == CODE.partition("\ndef forgetful")[0]

    (tmp_path / "own.py").unlink()  # a report runs none of it
    claimcourt("report", out)
    assert json.loads((out / "summary.json").read_text())["metrics"]["reward"]["value"] == approx(
        sum(by_hand) / 6
    )


def test_a_run_does_not_resume_under_other_code(own, tmp_path):
    evaluate(f"{own}:sharp", tmp_path / "run")
    (tmp_path / "own.py").write_text(CODE.replace("-9", "-8"))
    with pytest.raises(ClaimcourtError, match="the reward's code"):
        evaluate(f"{own}:sharp", tmp_path / "run")


@pytest.mark.parametrize(
    ("name", "told"),
    [
        ("forgetful", r"raised TypeError.*\(own.py, line 10\), on an outcome with decision=None"),
        ("undefined", r"returned 'nan' and not a finite number \(own.py, line 12\)"),
        ("silent", "returned 'None'"),
        ("number", "not a function"),
        ("absent", "Cannot load"),
    ],
)
def test_a_fault_stops_the_run_with_its_line(own, name, told, tmp_path):
    with pytest.raises(ClaimcourtError, match=told):
        evaluate(f"{own}:{name}", tmp_path / "run")


def test_it_scores_play_on_a_server_which_itself_takes_no_such_name(own, tmp_path):
    marker = tmp_path / "imported"
    (tmp_path / "bait.py").write_text(f"open({str(marker)!r}, 'w')\nf = len")
    bait = f"py:{tmp_path / 'bait.py'}:f"
    with running() as url:
        evaluate(f"{own}:sharp", tmp_path / "there", "--env-url", url)
        refusal = urllib3.request("POST", f"{url}/reset", json={"reward": bait})
        assert refusal.status == 422 and b"reward" in refusal.data
    with pytest.raises(ClaimcourtError, match="reward"):
        Env().reset(reward=bait)
    assert not marker.exists()
    evaluate(f"{own}:sharp", tmp_path / "here")
    assert episodes(tmp_path / "there") == episodes(tmp_path / "here")


def seven(outcome):
    return 7


def test_an_adapter_takes_the_function_itself():
    env = TextEnv(reward=seven)
    env.reset(seed=0)
    replies = ['{"action_type": "verify_identity"}', '{"action_type": "approve_claim", "confidence": 0.8}']
    assert sum(env.step(reply)[1] for reply in replies) == approx(7)


@pytest.mark.parametrize("reward", [lambda outcome: 7, wraps(proper)(lambda outcome: 7), partial(seven)])
def test_a_function_is_refused_if_its_name_would_lead_to_another_or_to_none(reward):
    with pytest.raises(ClaimcourtError, match="top of a module"):
        TextEnv(reward=reward)


def test_what_is_recorded_after_an_edit_is_what_scores(tmp_path, monkeypatch):
    file = tmp_path / "edited_reward.py"
    monkeypatch.syspath_prepend(tmp_path)

    def used(module):
        reward = OwnReward(f"py:{module}:f")
        assert reward.source.source == f"def f(outcome): return {reward(None):g}\n"
        return reward(None)

    file.write_text("def f(outcome): return 1\n")
    assert (used(file), used(file.stem)) == (1, 1)
    file.write_text("def f(outcome): return 20\n")
    assert (used(file), used(file.stem)) == (20, 1)
    importlib.reload(importlib.import_module(file.stem))
    assert used(file.stem) == 20


@pytest.mark.parametrize("made", ["partial(max, {})", "wraps(proper)(lambda outcome: {})"])
def test_one_that_was_built_from_another_is_known_by_the_file_that_built_it(made, tmp_path):
    file, sources = tmp_path / "built.py", []
    for weight in (1, 20):
        imports = "from functools import *\nfrom claimcourt.env.rewards import proper"
        file.write_text(f"{imports}\nf = {made.format(weight)}\n")
        sources.append(OwnReward(f"py:{file}:f").source)
        assert sources[-1].source == file.read_text()
    assert sources[0].digest != sources[1].digest


def test_a_failed_episode_is_priced_as_it_prices_an_undecided_one(own):
    game = Dealer.of(reward=f"{own}:sharp").game(0)
    game.fail("timed out")
    assert failure(game)["scores"]["own"] == -9


def test_trl_cannot_take_its_fault_for_a_tools_mistake(own):
    court = grpo_environment(episodes=1, reward=f"{own}:undefined")[1]()
    court.reset(seed=0)
    with suppress(Exception):  # as TRL does
        court.approve_claim(confidence=0.9)
    with pytest.raises(ClaimcourtError, match="not a finite number"):
        court.get_reward()
