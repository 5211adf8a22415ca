import math

import pytest

from claimcourt.errors import MalformedAction
from claimcourt.lines.freight.grade import payout_hit
from tests.lines.freight.desk import ask, request, start, submit

LAPTOPS = "simple_carrier_fault"
CRITICAL = ("bill_of_lading", "delivery_receipt", "inspection_report")


def parts(action, task=LAPTOPS):
    return start(task).step(action).reward_breakdown


def test_one_document_and_the_right_answer_score_0_852():
    env = start(LAPTOPS)
    assert env.step(request("bill_of_lading")).reward == 0.05
    end = env.step(submit())
    assert end.reward == end.metadata["score"] == pytest.approx(0.852, abs=5e-4)
    assert end.reward_breakdown == pytest.approx(
        {"approval": 0.4, "liability": 0.3, "payout": 0.2, "efficiency": 0.6 / 7, "doc_penalty": -0.4 / 3}
    )
    assert end.reward_breakdown.items() <= end.metadata["components"].items()


@pytest.mark.parametrize(
    ("task", "shares", "earned"),
    [
        (LAPTOPS, (85, 15, 0), 0.3),
        (LAPTOPS, (84.99, 15, 0), 0.2),
        (LAPTOPS, (85, 15.01, 0), 0.2),
        (LAPTOPS, (84.99, 15.01, 0), 0.1),
        (LAPTOPS, (0, 50, 50), 0.0),
        ("split_liability", (45, 55, 0), 0.3),
        ("split_liability", (75, 25, 0), 0.3),
        ("split_liability", (45, 40, 15), 0.3),
        ("split_liability", (75.01, 24.99, 0), 0.1),
    ],
)
def test_a_share_counts_up_to_15_points_off(task, shares, earned):
    assert parts(submit(shares=shares), task)["liability"] == earned


@pytest.mark.parametrize(
    ("payout", "earned"), [(3420, 0.2), (4180, 0.2), (3419.99, 0), (4180.01, 0), (0, 0), (1.7e308, 0)]
)
def test_a_payout_counts_up_to_10_percent_off(payout, earned):
    assert parts(submit(payout))["payout"] == earned


def test_the_10_percent_edge_holds_to_the_cent_at_every_amount():
    for dollars in range(1, 1_000_000, 97):
        for tenths, outward in ((9, -0.01), (11, 0.01)):
            edge = dollars * tenths / 10
            assert payout_hit(edge, dollars)
            assert not payout_hit(edge + outward, dollars)


@pytest.mark.parametrize(("payout", "earned"), [(0, 0.2), (0.01, 0), (1e-12, 0)])
def test_only_zero_will_do_where_zero_is_right(payout, earned):
    env = next(env for seed in range(99) if not (env := start(seed=seed)).episode.case.payable)
    end = env.step(submit(payout, (0, 0, 100), approved=False, confidence=0.9))
    assert end.reward_breakdown["payout"] == earned


@pytest.mark.parametrize(("turn", "earned"), [(1, 0.1), (7, 0.1 / 7), (8, 0)])
def test_efficiency_falls_to_nothing_on_turn_8(turn, earned):
    env = start(LAPTOPS)
    for _ in range(turn - 1):
        assert not env.step(request("photos")).done
    end = env.step(submit())
    assert (end.status, end.turn) == ("decided", turn)
    assert end.metadata["score"] == pytest.approx(0.7 + earned)


def test_eight_turns_without_a_decision_score_nothing():
    env = start(LAPTOPS)
    *_, end = (env.step(request(name)) for name in env.episode.observation.available_documents)
    assert (end.status, end.turn, end.reward, end.metadata["score"]) == ("undecided", 8, 0, 0)
    assert list(end.reward_breakdown.values()) == [0, 0, 0, 0, -0.2]


def test_the_grade_never_falls_below_zero():
    end = start(LAPTOPS).step(submit(0, (0, 50, 50), approved=False))
    assert sum(end.reward_breakdown.values()) == pytest.approx(-0.1)
    assert end.metadata["score"] == 0


def test_a_grade_of_one_half_is_not_a_hair_under_it():
    env = start(LAPTOPS)
    for _ in range(7):
        env.step(request("photos"))
    assert env.step(submit(1)).metadata["score"] == 0.5


def test_only_critical_documents_lift_the_penalty():
    env = start(LAPTOPS)
    assert env.step(request("photos")).reward_breakdown["critical_docs_collected"] == 0
    *_, last = (env.step(request(name)) for name in CRITICAL)
    assert last.reward_breakdown == {
        "critical_docs_collected": 3,
        "critical_docs_required": 3,
        "turns_remaining": 4,
    }
    assert env.step(submit()).reward_breakdown["doc_penalty"] == 0


@pytest.mark.parametrize(
    "shares", [(99, 0, 0), (33, 33, 33), (32.9, 33.3, 32.8), (100, 1, 0), (50.7, 49.6, 0.7)]
)
def test_shares_may_miss_100_by_one(shares):
    assert start(LAPTOPS).step(submit(shares=shares)).status == "decided"


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        (submit(shares=(98.9, 0, 0)), "add up to 98.9, not 100"),
        (submit(shares=(100, 1.1, 0)), "add up to 101.1, not 100"),
        (submit(shares=(0.6, 0.4, 0)), "add up to 1, not 100"),
        (submit(shares=(110, -10, 0)), "carrier_liability_pct.*less than or equal to 100"),
        (submit(shares=(100, -5, 5)), "warehouse_liability_pct.*greater than or equal to 0"),
        (submit(shares=(100, 0, math.nan)), "shipper_liability_pct.*finite"),
        (submit(math.nan), "payout_usd.*finite"),
        (submit(math.inf), "payout_usd.*finite"),
        (submit("inf"), "payout_usd.*finite"),
        (submit(10**400), "payout_usd.*number"),
        (submit(-0.01), "payout_usd.*greater than or equal to 0"),
        (submit(None), "payout_usd.*number"),
        (submit(approved="perhaps"), "approved.*boolean"),
        ({"action_type": "submit_decision"}, "decision.*required"),
    ],
)
def test_a_bad_decision_is_refused_with_its_reason_and_costs_no_turn(action, reason):
    env = start(LAPTOPS)
    with pytest.raises(MalformedAction, match=reason):
        env.step(action)
    end = env.step(submit())
    assert (end.turn, end.reward_breakdown["efficiency"]) == (1, 0.1)


def test_shaping_is_paid_once_and_is_no_part_of_the_score():
    env = start(LAPTOPS)
    steps = [
        (request("Bill of Lading"), 0.05),
        (request("bill_of_lading"), 0),
        (request("customs_form"), -0.05),
        (ask("How was it packed?"), 0.02),
        (ask("Tell me about the cartons"), 0),
        (ask("Who won the cup?"), 0.02),
        (ask("What is your star sign?"), 0),
    ]
    assert [env.step(action).reward for action, _ in steps] == [reward for _, reward in steps]
    assert env.step(submit()).reward == pytest.approx(0.9 - 0.4 / 3)
