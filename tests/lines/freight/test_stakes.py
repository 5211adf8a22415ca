import random

import numpy as np
import pytest

from claimcourt import Env
from claimcourt.agents.baselines import reference
from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.freight.grade import Assessment, conduct, grade, merit
from claimcourt.lines.freight.line import FreightLine
from claimcourt.lines.freight.stakes import best_answers, read_assessments
from claimcourt.world.book import read_book
from tests.lines.freight.desk import start, submit
from tests.world.books import edited

CLOSE_FACTS = {
    "factor = 0.75": "factor = 0.55",
    "factor = 0.5 ": "factor = 0.45 ",
    "[0, 100, 0], factor = 1.0": "[10, 90, 0], factor = 0.85",
    "[60, 40, 0]": "[50, 30, 20]",
}


def any_answer(rng):
    """Drawn so that the edges of the grader's windows come up often."""
    while True:
        carrier, warehouse = (rng.choice([rng.uniform(0, 100), rng.randrange(0, 101, 5)]) for _ in "cw")
        shipper = rng.choice([99, 100, 101]) - carrier - warehouse
        if 0 <= shipper <= 100:
            payout = rng.choice([0, rng.uniform(0, 115), rng.randrange(230) / 2])
            return Assessment(rng.random() < 0.5, (carrier, warehouse, shipper), payout)


@pytest.mark.parametrize("edits", [{}, CLOSE_FACTS], ids=["shipped", "overlapping windows"])
def test_no_answer_off_the_menu_does_better_under_any_belief(tmp_path, edits):
    truths = list(read_assessments(read_book(edited(FreightLine, tmp_path, edits))).values())
    rng = random.Random(0)
    others = [any_answer(rng) for _ in range(3000)]
    beliefs = np.random.default_rng(0).dirichlet([0.4] * len(truths), 300).T

    def best(answers, work):
        table = np.array([[grade(merit(answer, right) + work) for right in truths] for answer in answers])
        return (table @ beliefs).max(axis=0)

    for work in (conduct(1, 0, 3), conduct(8, 0, 3), conduct(6, 3, 3)):  # the first two reach the clamp
        gaps = best(best_answers(truths).values(), work) - best(others, work)
        assert gaps.min() == pytest.approx(0, abs=1e-12)


def test_the_planner_and_the_episode_price_every_choice_alike():
    menu = start().episode.line.menu
    checks = [choice for choice in menu if choice.check]
    for seed, decision in enumerate(choice for choice in menu * 4 if choice.decision):
        rng, game = random.Random(seed), Game(start(seed=seed).episode)
        for check in rng.choices(checks, k=rng.randrange(8)):
            game.choose(check)
        case = game.episode.case
        stakes = case.plan.world.stakes
        planned = stakes.payoffs(case.opened, case.steps)[stakes.names.index(decision.decision)]
        end = game.choose(decision, 0.7)
        assert game.episode.outcome.settlement.payoffs == pytest.approx(planned.tolist())
        truth = case.plan.world.causes.index(case.labels()["cause"])
        assert end.metadata["scores"]["grade"] == pytest.approx(planned[truth])


def test_a_written_answer_never_beats_the_reference_where_it_stops():
    rng = random.Random(1)
    for seed in range(30):
        game = Game(start(seed=seed, detail="brief").episode)
        while not game.done:
            game.choose(*reference(game))
        for _ in range(10):
            env, answer = start(seed=seed, detail="brief"), any_answer(rng)
            for turn in game.turns[:-1]:
                env.step(turn.action)
            end = env.step(submit(answer.payout, answer.shares, answer.approved, confidence=rng.random()))
            assert end.metadata["scores"]["expected"] <= game.observation.metadata["scores"]["expected"]


def test_no_choice_begins_another():
    spelled = [choice.words for choice in FreightLine().menu]
    assert not [(a, b) for a in spelled for b in spelled if a is not b and b[: len(a)] == a]


def test_a_users_facts_reach_the_terms_and_the_grade(tmp_path):
    env = Env(book=edited(FreightLine, tmp_path, CLOSE_FACTS))
    assert "Theft from the trailer | 100 / 0 / 0 | 55%" in env.reset(task_id="freight_docket").message
    for seed in range(200):
        env.reset(task_id="freight_docket", seed=seed, detail="brief")
        if env.episode.case.labels()["cause"] == "theft":
            break
    assert env.step(submit(confidence=0.5)).right_decision.payout_usd == 55


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ("[60, 40, 0]", "[60, 30, 0]", "shared_fault.facts: the shares add up to 90"),
        ("[60, 40, 0]", "[62, 38, 0]", "shared_fault.facts: shares.0.*multiple of 5"),
        ("factor = 0.75", "factor = 0", "theft.facts: the factor is 0 for"),
        ("factor = 0.75", "factor = nan", "theft.facts: factor"),
        ("factor = 0.0", "factor = 0.1", "poor_packing.facts: the factor is 0 for"),
        ("factor = 0.5", "factor = 1.0", "inflated_value.facts: the factor must be"),
        ("factor = 0.75", "factr = 0.75", "theft.facts"),
        ('{ opens = ["value"] }', '{ opens = ["value"], cost = 0.1 }', "checks.value cannot have a cost"),
        ("max_checks = 7", "max_checks = 6", "max_checks = 7"),
    ],
)
def test_a_bad_book_is_refused_with_the_place(tmp_path, old, new, reason):
    with pytest.raises(ClaimcourtError, match=reason):
        Env(book=edited(FreightLine, tmp_path, {old: new}))
