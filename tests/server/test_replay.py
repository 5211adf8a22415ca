"""Whole episodes in one request, and the client that plays ahead of its server."""

import numpy as np
import pytest

from claimcourt import ClaimcourtError
from claimcourt.agents import replay
from claimcourt.agents.registry import load_agent
from claimcourt.agents.remote import Remote
from claimcourt.env.catalog import Catalog
from claimcourt.evaluation.dealer import Dealer
from claimcourt.lines.fraud.line import FraudLine
from tests.cli.commands import claimcourt
from tests.server.running import APPROVE, CHECK, PLAYS, in_process, running
from tests.server.wires import active

PANEL = {"action_type": "convene_debate_panel"}
SEEDED = {"seed": 7}


@pytest.fixture
def posts(monkeypatch):
    """The path of each request that is sent, with the number of episodes that it replays."""
    sent, post = [], Remote.post

    def counted(self, path, body, **how):
        sent.append((path.partition("?")[0], (body or b"").count(b'"actions":')))
        return post(self, path, body, **how)

    monkeypatch.setattr(Remote, "post", counted)
    monkeypatch.setattr(replay, "GATHER_SECONDS", 600)
    return sent


def with_advocates():
    return Catalog([FraudLine(advocates=lambda side, papers: f"I am the {side}.")])


def played(dealer, count):
    return load_agent("random").play(map(dealer.deferred, range(count)))


def test_a_replay_gives_what_the_steps_would_and_takes_no_session(start):
    http = start()
    scripts = [{"options": {"task_id": task} | SEEDED, "actions": plays} for task, plays in PLAYS.items()]
    replies = http.post("/replay", json={"episodes": scripts}).json()["episodes"]
    for task, reply in zip(PLAYS, replies, strict=True):
        expected = in_process(task, 7)
        assert reply["messages"] == [seen.message for seen in expected]
        assert reply["rewards"] == [seen.reward for seen in expected]
        assert reply["observation"] == expected[-1].model_dump(mode="json")
    assert active(http) == 0


@pytest.mark.parametrize(
    ("episodes", "status", "reason"),
    [
        ([{"options": {}}], 422, "needs a seed"),
        ([{"options": SEEDED | {"run_id": "a"}}], 422, "no run_id"),
        ([{"options": SEEDED, "actions": [{"action_type": "guess"}]}], 422, "Unknown action_type"),
        ([{"options": SEEDED, "actions": [APPROVE, CHECK]}], 409, "is over"),
        ([{"options": SEEDED, "actions": [PANEL]}], 422, "POST /step"),
        ([{"options": SEEDED}] * 257, 422, "limit of 256"),
    ],
)
def test_what_cannot_be_replayed_is_refused(start, episodes, status, reason):
    response = start(with_advocates()).post("/replay", json={"episodes": episodes})
    assert response.status_code == status and reason in response.json()["detail"]


def test_a_replay_needs_the_token(start):
    assert start(token="secret").post("/replay", json={"episodes": []}).status_code == 401


def test_an_address_with_no_replay_is_named(url):
    with pytest.raises(ClaimcourtError, match="older release"):
        Dealer.of(f"{url}/docs")


@pytest.mark.parametrize(("option", "sizes"), [("", [256, 44]), ("--concurrency 120", [120, 120, 60])])
def test_an_evaluation_sends_as_many_episodes_at_once_as_it_may(url, posts, tmp_path, option, sizes):
    claimcourt(f"eval --agent blind --detail brief --episodes 300 {option} --env-url", url, "--out", tmp_path)
    assert posts[1:] == [("/replay", size) for size in sizes]


def test_a_slow_agents_games_are_each_confirmed_as_they_end(url, posts, monkeypatch):
    monkeypatch.setattr(replay, "GATHER_SECONDS", -1)
    dealer = Dealer.of(url)
    for number, _ in enumerate(dealer.confirmed(played(dealer, 3)), 1):
        assert posts[1:] == [("/replay", 1)] * number


def test_games_that_ended_before_ctrl_c_are_confirmed_and_kept(url, posts):
    def interrupted():
        yield from played(dealer, 3)
        raise KeyboardInterrupt

    dealer, kept = Dealer.of(url), []
    with pytest.raises(KeyboardInterrupt):
        kept.extend(dealer.confirmed(interrupted()))
    assert len(kept) == 3 and posts[1:] == [("/replay", 3)]


def test_games_that_a_lost_server_did_not_confirm_are_failures():
    with running() as url:
        dealer, kept = Dealer.of(url), []
    with pytest.raises(ConnectionError):
        kept.extend(dealer.confirmed(played(dealer, 2)))
    assert ["No answer" in game.failure for game in kept] == [True, True]


def test_a_numpy_confidence_counts_on_a_server_as_it_does_here(url):
    dealer = Dealer.of(url)
    games = dealer.deferred(7), dealer.game(7)
    for game in games:
        game.step(APPROVE | {"confidence": np.float32(0.75)})
    dealer.confirm(games)
    assert [game.observation.metadata["agent_confidence"] for game in games] == [0.75, 0.75]


def test_long_episodes_are_split_between_requests_and_the_longest_go_by_steps(url, posts):
    dealer = Dealer.of(url)
    games = [dealer.deferred(seed) for seed in range(4)]
    for game, steps in zip(games, (7, 7, 7, 17), strict=True):
        for _ in range(steps):
            game.step(CHECK | {"reasoning": "\N{GRINNING FACE}" * 4000})
        game.abandon()
    dealer.confirm(games)
    by_steps = [("/reset", 0), *[("/step", 0)] * 17, ("/close", 0)]
    assert posts[1:] == [("/replay", 2), *by_steps, ("/replay", 1)]


def test_only_a_game_that_asks_the_servers_advocates_takes_a_session(start, posts):
    http = start(with_advocates())
    dealer = Dealer.of(str(http.base_url))
    games = quiet, asking = dealer.deferred(0), dealer.deferred(1)
    for game in games:
        game.step(CHECK)
    assert active(http) == 0
    assert "I am the defender." in asking.step(PANEL).message and active(http) == 1
    assert quiet.step(APPROVE).done and asking.step(APPROVE).done
    dealer.confirm(games)
    assert posts[1:] == [("/reset", 0), *[("/step", 0)] * 3, ("/replay", 1)]
