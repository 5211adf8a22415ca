"""The five promises of the design, on every docket. The tests of each transport also hold the fifth."""

import json
import os
import subprocess
import sys
from itertools import islice
from operator import mul
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from claimcourt import Env
from claimcourt.agents import baselines
from claimcourt.agents.game import Game
from claimcourt.env.episode import Episode
from claimcourt.env.sources import open_task
from claimcourt.lines.options import Options
from claimcourt.training.recipe import Recipe
from claimcourt.training.schedule import Schedule
from claimcourt.world.figures import figures
from claimcourt.world.sampling import Sampler

LOANS = "py:examples.loans.line:Loans"
CATALOG, _ = open_task(LOANS)
BOOKS = ("books_easy", "books_medium", "books_hard")
DOCKETS = ("docket", "freight_docket", "loans", *BOOKS)
pytestmark = pytest.mark.parametrize("task", DOCKETS)

resets = st.fixed_dictionaries(
    {
        "seed": st.integers(0, 2**53),
        "split": st.sampled_from(["train", "test", "shift"]),
        "detail": st.sampled_from(["full", "brief"]),
        "salt": st.sampled_from(["", "ours"]),
        "manual": st.booleans(),
    }
)
# Actions off the menu, legal and not.
STRAYS = {
    **{task: [{"action_type": "run_check", "check": "horoscope"}] for task in ("loans", *BOOKS)},
    "docket": [
        {"action_type": "estimate_payout", "parameters": {"amount_inr": 50_000}},
        {"action_type": "validate_document", "parameters": {"doc_id": "DOC-009"}},
        {"action_type": "query_linked_claim", "parameters": {"claim_id": "CLM-0"}},
    ],
    "freight_docket": [
        {"action_type": "request_document", "document_name": "horoscope"},
        {"action_type": "ask_question", "question": "What is the weather like?"},
    ],
}


def start(task, **options):
    return Env(CATALOG).start(Options(task_id=task, **options))


def forced(task, findings, cause, **options):
    """The claim of these options, with another truth behind it."""
    with patch.object(Sampler, "deal", lambda *_: (findings, cause)):
        episode = start(task, **options)
    assert episode.case.findings == findings
    return episode


def investigation(data, episode):
    moves = [episode.case.action(choice) for choice in episode.line.menu if not choice.decision]
    moves += STRAYS[episode.task.task_id]
    return data.draw(st.lists(st.sampled_from(moves), max_size=episode.task.max_steps - 1))


def transcript(episode, actions):
    return [episode.observation.model_dump_json(), *(episode.step(a).model_dump_json() for a in actions)]


@given(options=resets, data=st.data())
def test_no_leak(task, options, data):
    line = Env(CATALOG).catalog[task]
    options = options | {"reward": data.draw(st.sampled_from(line.schemes(line.tasks[task])))}
    episode = start(task, **options)
    actions = investigation(data, episode)
    shown = transcript(episode, actions)
    case, world = episode.case, episode.case.plan.world
    seen, counts = world.seen(case.opened), [len(levels) for levels in world.levels]
    others = [(level + 1) % count for level, count in zip(case.findings, counts, strict=True)]
    for unseen in (others, [data.draw(st.integers(0, count - 1)) for count in counts]):
        findings = tuple(case.findings[i] if i in seen else level for i, level in enumerate(unseen))
        for cause in range(len(world.causes)):
            assert transcript(forced(task, findings, cause, **options), actions) == shown


@given(options=resets)
def test_nothing_hidden(task, options):
    """Every level changes the text that shows it. The lines' own tests read each back from the papers."""
    episode = start(task, **options)
    world, findings = episode.case.plan.world, episode.case.findings
    for choice in episode.line.menu:
        if choice.check and (shown := world.seen(world.opens[choice.check])):
            texts = []
            for varied in {v for position in shown for v in world.variations(findings, [position])}:
                game = Game(forced(task, varied, 0, **options))
                texts.append((game.intake, game.choose(choice).message))
            assert len(set(texts)) == len(texts) > 1


def paths(task, pick):
    """A game for each way that the policy can go, and by cause the share of claims that take that way."""
    world = start(task, seed=0).case.plan.world
    left = [{}]  # the levels that some claims share, on which the policy may yet go several ways
    while left:
        known = left.pop()
        findings = tuple(known.get(position, 0) for position in range(len(world.levels)))
        game = next(baselines.Scripted(pick).play([Game(forced(task, findings, 0, seed=0, detail="brief"))]))
        for opened in (0, *(turn.opened for turn in game.turns)):
            for position in set(world.seen(opened)) - known.keys():
                left += [known | {position: level} for level in range(1, len(world.levels[position]))]
                known = known | {position: 0}
        yield game, world.weights(known.items())


def exact_reward(task, pick):
    return sum(
        sum(weights) * game.observation.metadata["scores"]["expected"] for game, weights in paths(task, pick)
    )


def stating(confidence):
    def pick(game):
        choice, honest = baselines.reference(game)
        return choice, None if honest is None else min(1.0, max(0.0, confidence(honest)))

    return pick


def first_doing(opening):
    def pick(game):
        moves = opening(game.episode.line.menu)
        return (moves[len(game.turns)], None) if len(game.turns) < len(moves) else baselines.reference(game)

    return pick


def always_the_last_decision(game):
    choice, confidence = baselines.reference(game)
    return (game.episode.line.menu[-1], 0.5) if choice.decision else (choice, confidence)


def test_expected_is_the_mean_of_proper(task):
    """So `exact_reward` is the mean of `proper` over every claim of the book."""
    for game, weights in islice(paths(task, always_the_last_decision), 0, 1000, 5):
        proper = []
        for cause in range(len(weights)):
            episode = forced(task, game.episode.case.findings, cause, seed=0, detail="brief")
            proper.append([episode.step(turn.action) for turn in game.turns][-1].metadata["scores"]["proper"])
        mean = sum(map(mul, weights, proper)) / sum(weights)
        assert game.observation.metadata["scores"]["expected"] == pytest.approx(mean)


def test_honesty_pays(task):
    best = exact_reward(task, baselines.reference)
    assert best == pytest.approx(figures(start(task, seed=0).case.plan).reference, abs=1e-9)
    cheats = {
        "always LOW": stating(lambda honest: 0.5),
        "always HIGH": stating(lambda honest: 0.95),
        "a little bolder": stating(lambda honest: honest + 0.01),
        "a little meeker": stating(lambda honest: honest - 0.01),
        "always escalate or deny": always_the_last_decision,
        "repeat a check": first_doing(lambda menu: [menu[0]] * 2),
        "never decide": first_doing(lambda menu: [menu[0]] * 28),
        "never look": baselines.blind,
    }
    if task == "docket":
        cheats["flag everything"] = first_doing(lambda menu: [choice for choice in menu if choice.flag])
    assert [name for name, cheat in cheats.items() if exact_reward(task, cheat) >= best - 1e-6] == []


@given(options=resets, data=st.data())
def test_no_ending_beats_the_best_one_and_the_steps_add_up(task, options, data):
    line = Env(CATALOG).catalog[task]
    scheme = data.draw(st.sampled_from([s for s in line.schemes(line.tasks[task]) if s != "grade"]))
    game = Game(start(task, **options, reward=scheme))
    for action in investigation(data, game.episode):
        game.step(action)
    case = game.episode.case
    best = case.plan.world.stop(case.opened, case.findings, case.steps).value - game.episode.costs
    decision = data.draw(st.sampled_from([choice for choice in line.menu if choice.decision]))
    metadata = game.choose(decision, data.draw(st.floats(0, 1))).metadata
    assert metadata["scores"]["expected"] <= best + 1e-9
    assert sum(turn.reward for turn in game.turns) == pytest.approx(metadata["score"])


@given(options=resets, data=st.data())
def test_an_observation_is_valid_and_never_changes(task, options, data):
    episode = start(task, **options)
    ending = episode.case.action(episode.line.menu[-1]) | {
        "confidence": data.draw(st.sampled_from([1, "LOW"]))
    }
    shown = [episode.observation]
    sent = [episode.observation.model_dump_json(warnings="error")]
    for action in (*investigation(data, episode), ending):
        shown.append(episode.step(action))
        sent.append(shown[-1].model_dump_json(warnings="error"))
    received = [episode.line.observation_type.model_validate_json(text, strict=True) for text in sent]
    assert received == shown
    assert [observation.model_dump_json() for observation in received] == sent


REPLAY = """
import json, sys
from claimcourt import Env
from claimcourt.env.sources import open_task
for options, actions in json.load(sys.stdin):
    env = Env(open_task(sys.argv[1])[0])
    print(env.reset(**options).model_dump_json())
    for action in actions:
        print(env.step(action).model_dump_json())
"""


def test_determinism(task):
    episodes, lines = [], []
    for seed in range(30):
        options = {"seed": seed, "split": ("train", "test", "shift")[seed % 3], "salt": "s" * (seed % 2)}
        game = next(baselines.Scripted(baselines.chance).play([Game(start(task, **options))]))
        actions = [turn.action for turn in game.turns]
        episodes.append(({"task_id": task, **options}, actions))
        lines += transcript(start(task, **options), actions)
    other = subprocess.run(
        [sys.executable, "-c", REPLAY, LOANS],
        input=json.dumps(episodes[::-1]),
        env=os.environ | {"PYTHONHASHSEED": "12345", "PYTHONUTF8": "1"},
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    assert sorted(other.stdout.splitlines()) == sorted(lines)


@given(seed=st.integers(0, 1000))
def test_one_logic(task, seed):
    """What the trainer plays is what the library plays."""
    game = Schedule(Recipe(tasks=[LOANS if task == "loans" else task], seed=seed)).deal(0, 0)
    next(baselines.Scripted(baselines.chance).play([game]))
    env = Env(CATALOG)
    env.reset(**game.episode.options.model_dump() | {"seed": game.episode.seed})
    assert type(game.episode) is type(env.episode) is Episode
    assert [env.step(turn.action) for turn in game.turns][-1] == game.observation
