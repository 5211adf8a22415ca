import re

import pytest

from claimcourt.agents.game import Game
from claimcourt.errors import ClaimcourtError
from claimcourt.lines.freight.fixed import fixed_files
from tests.lines.freight.desk import request, start, submit

TASKS = {"simple_carrier_fault": "CLM-001", "split_liability": "CLM-002", "fraud_detection": "CLM-003"}


def number(pattern, text):
    return float(re.search(pattern, text)[1].replace(",", ""))


def collect(env, *names):
    return [env.step(request(name)).message for name in names]


def deductible(env):
    return number(r"deductible of \$([\d,]+)", env.episode.observation.message)


def assert_exact(end, action):
    assert end.right_decision.model_dump() == action["decision"]
    assert end.metadata["score"] == pytest.approx(0.9 + end.reward_breakdown["efficiency"])


def test_the_laptops_payout_follows_from_the_documents():
    env = start("simple_carrier_fault")
    kept = deductible(env)
    _, _, survey, invoice = collect(
        env, "bill_of_lading", "delivery_receipt", "inspection_report", "commercial_invoice"
    )
    loss = number(r"(\d+), from the crushed", survey) * number(r"at \$([\d,]+)", invoice)
    action = submit(loss - number(r"\$(\d+) in all", survey) - kept)
    assert_exact(env.step(action), action)


def test_the_insulin_shares_follow_from_the_hours_out_of_range():
    env = start("split_liability")
    kept = deductible(env)
    road, store, survey, invoice = collect(
        env, "transit_log", "warehouse_log", "inspection_report", "commercial_invoice"
    )
    hours = [
        number(r"(\d\d):00 .*falling", log) - number(r"(\d\d):00 .*rising", log) for log in (road, store)
    ]
    loss = number(r"All (\d+) cartons", survey) * number(r"at \$([\d,]+)", invoice)
    action = submit(loss - kept, (*(100 * part / sum(hours) for part in hours), 0))
    assert_exact(env.step(action), action)


def test_the_watches_are_paid_at_the_proven_count_and_price():
    env = start("fraud_detection")
    kept, claimed = deductible(env), number(r"each, \$([\d,]+),", env.episode.observation.message)
    invoice, vault, _, _ = collect(
        env, "commercial_invoice", "warehouse_log", "delivery_receipt", "seal_record"
    )
    stolen = number(r"(\d+) x Meridian", invoice) - number(r"(\d+) watches in", vault)
    action = submit(stolen * number(r"at \$([\d,]+)", invoice) - kept)
    assert action["decision"]["payout_usd"] < claimed / 2
    assert_exact(env.step(action), action)


@pytest.mark.parametrize(("task", "claim_id"), TASKS.items())
def test_a_fixed_task_lists_its_documents_and_hides_its_answer(task, claim_id):
    first = start(task).episode.observation
    assert (first.claim_id, first.turn, first.max_steps) == (claim_id, 0, 8)
    assert 5 <= len(first.available_documents) <= 10
    assert all(name in first.message for name in first.available_documents + first.question_topics)
    assert (first.right_decision, first.collected_documents, first.metadata) == (None, {}, {})
    assert first == start(task, seed=5, split="test").episode.observation


@pytest.mark.parametrize("task", TASKS)
def test_the_menu_can_solve_each_fixed_task(task):
    def score(decision):
        game = Game(start(task).episode)
        for choice in game.menu():
            if choice.check in fixed_files()[task].critical_documents:
                game.choose(choice)
        end = game.choose(decision)
        return end.metadata["score"] - end.reward_breakdown["efficiency"]

    menu = start(task).episode.line.menu
    assert max(score(choice) for choice in menu if choice.decision) == pytest.approx(0.9)


def test_an_unlisted_document_takes_a_turn_and_gets_the_list():
    env = start("simple_carrier_fault")
    reply = env.step(request("x" * 200))
    assert (reply.turn, reply.done, reply.collected_documents) == (1, False, {})
    assert "bill_of_lading, delivery_receipt" in reply.message
    assert "packing" not in env.step(request("packing")).collected_documents


def test_an_earlier_observation_does_not_change():
    env = start("simple_carrier_fault")
    first = env.step(request("photos"))
    env.step(request("seal_record"))
    assert first.collected_documents == {"photos": first.message}


def test_a_fixed_task_is_scored_by_its_grade_alone():
    end = start("split_liability").step(submit(confidence="HIGH"))
    assert (list(end.metadata["scores"]), end.metadata["posterior"]) == (["grade"], None)
    with pytest.raises(ClaimcourtError, match="choose from grade"):
        start("split_liability", reward="expected")
