import gc
import sys
from itertools import count
from types import ModuleType

import openai
import pytest

from claimcourt import Action
from claimcourt.agents.game import StopReason
from claimcourt.agents.python import PythonAgent
from claimcourt.agents.registry import load_agent
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.dealer import Dealer
from claimcourt.lines.types import Case

MODULE = """
class Careful:
    checked = False

    def __call__(self, observation):
        if self.checked:
            return 'I approve: {"action_type": "approve_claim", "confidence": "70%"}'
        self.checked = True
        return {"action_type": "verify_identity"}
"""


def play(agent, episodes=1):
    dealer = Dealer.of(episodes=episodes)
    return list(agent.play(map(dealer.game, dealer.seeds)))


@pytest.fixture
def folder(tmp_path, monkeypatch):
    (tmp_path / "my_adjusters.py").write_text(MODULE)
    (tmp_path / "my_broken.py").write_text("1 / 0")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield
    sys.modules.pop("my_adjusters", None)


@pytest.mark.parametrize("name", ["py:my_adjusters:Careful", "py:my_adjusters.py:Careful"])
def test_a_class_in_the_working_folder_starts_afresh_on_each_claim(folder, name):
    games = play(load_agent(name, concurrency=2), episodes=3)
    assert [(len(game.turns), game.observation.metadata["agent_confidence"]) for game in games] == [
        (2, 0.7)
    ] * 3


@pytest.mark.parametrize(
    ("name", "why"),
    [
        ("py:my_adjusters", "py:module:object"),
        ("py:my_nothing:act", "No module named 'my_nothing'"),
        ("py:my_adjusters:Careless", "no attribute 'Careless'"),
        ("py:my_adjusters:Careful.checked", "not a function or a class"),
        ("py:my_broken:act", "ZeroDivisionError"),
    ],
)
def test_an_agent_that_cannot_be_loaded_says_why(folder, name, why):
    with pytest.raises(ClaimcourtError, match=why):
        load_agent(name)


def test_nothing_that_the_policy_is_handed_leads_to_the_truth():
    handed = []

    def policy(observation):
        handed.append(observation)
        return Action(action_type="approve_claim" if len(handed) > 1 else "verify_identity", confidence="LOW")

    play(PythonAgent(policy))
    assert [observation.metadata for observation in handed] == [{}, {}]
    reached, frontier = {}, handed
    while frontier := [o for o in frontier if id(o) not in reached and not isinstance(o, type | ModuleType)]:
        reached |= {id(o): o for o in frontier}
        frontier = gc.get_referents(*frontier)
    assert not any(isinstance(o, Case) or hasattr(o, "ground_truth") for o in reached.values())


def test_a_policy_that_returns_no_action_is_told_so_and_scored_at_the_worst():
    told = []
    (game,) = play(PythonAgent(lambda observation: told.append(observation.message)))
    assert "not NoneType" in told[1]
    assert (game.failure, game.unreadable, game.observation.metadata["score"]) == (None, 3, -1.5)


def test_a_crash_is_scored_at_the_worst_so_that_hard_claims_cannot_be_dropped():
    calls = count()

    def policy(observation):
        return {}["premium"] if next(calls) != 1 else {"action_type": "deny_claim", "confidence": 0.5}

    games = play(PythonAgent(policy), episodes=15)
    crashed = [game for game in games if game.refused]
    assert (len(games), len(crashed)) == (15, 14)
    assert {(game.failure, game.observation.metadata["score"]) for game in crashed} == {(None, -1.5)}
    assert "KeyError: 'premium' (test_python.py, line" in crashed[0].refused[0][2]


@pytest.mark.parametrize(
    ("policy", "reason"),
    [
        (lambda _: {"action_type": "deny_claim", "confidence": 0.5}, StopReason.DECIDED),
        (lambda _: {"action_type": "verify_identity"}, StopReason.OUT_OF_STEPS),
        (lambda _: "The agent raised a question.", StopReason.UNREADABLE),
        (lambda _: 1 / 0, StopReason.CRASHED),
    ],
)
def test_a_game_knows_why_it_stopped(policy, reason):
    (game,) = play(PythonAgent(policy))
    assert game.stop_reason is reason


def test_a_missing_file_is_the_policys_own_fault():
    calls = count()

    def policy(observation):
        if next(calls):
            raise FileNotFoundError("rates.csv")
        return {"action_type": "deny_claim", "confidence": 0.5}

    assert [game.failure for game in play(PythonAgent(policy), episodes=2)] == [None, None]


def test_a_policy_that_always_crashes_stops_the_run_and_leaves_no_scores():
    dealer = Dealer.of(episodes=50)
    games = PythonAgent(lambda observation: 1 / 0).play(map(dealer.game, dealer.seeds))
    with pytest.raises(ClaimcourtError, match=r"first 10 episodes crashed.*ZeroDivisionError"):
        next(games)


@pytest.mark.parametrize("error", [TimeoutError("slow"), openai.OpenAIError("down")])
def test_a_network_error_in_the_policy_fails_the_game(error):
    def policy(observation):
        raise error

    (game,) = play(PythonAgent(policy))
    assert type(error).__name__ in game.failure
