from collections import Counter
from itertools import product
from typing import get_args

import pytest

from claimcourt import ClaimcourtError, Env, generate_claim
from claimcourt.agents.baselines import reference
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.fraud.options import Cover, Difficulty, FraudType, Jurisdiction
from claimcourt.lines.options import Options
from claimcourt.world.confidence import as_label
from tests.games import played
from tests.world.books import edited

PAPERS = {"third_party_payee", "procedure_mismatch", "inflated_charges", "date_mismatch"}


def answer(game):
    return game.turns[-1].action["action_type"], as_label(game.observation.metadata["agent_confidence"])


@pytest.mark.parametrize("split", ["train", "test", "shift"])
@pytest.mark.parametrize(
    ("task", "steps", "decision", "label", "signals"),
    [
        ("clean_claim", 10, "approve_claim", "HIGH", None),
        ("contradictory_claim", 18, "deny_claim", "MED", {"procedure_mismatch"}),
        (
            "distribution_shift_claim",
            28,
            "escalate_to_human",
            "LOW",
            {"shared_broker", "unregistered_provider"},
        ),
        ("coordinated_fraud", 22, "escalate_to_human", None, {"shared_broker"}),
        ("identity_fraud", 20, "deny_claim", None, {"identity_mismatch", "recent_policy"}),
    ],
)
def test_the_reference_gives_the_documented_answer(task, steps, decision, label, signals, split):
    for game in played(reference, range(150), task_id=task, split=split, detail="brief"):
        end = game.observation
        assert (end.status, end.max_steps, end.metadata["ground_truth"]) == ("decided", steps, decision)
        assert answer(game)[0] == decision and label in (None, answer(game)[1])
        assert signals is None or signals & set(end.discovered_signals)
        assert end.metadata["score"] == end.metadata["scores"]["expected"]


def test_named_tasks_deal_the_claims_that_they_describe():
    for seed in range(60):
        clean, ring, ghost = (
            generate_claim(seed, task_id=task)
            for task in ("clean_claim", "distribution_shift_claim", "identity_fraud")
        )
        assert clean.coverage_type in ("auto", "health") and not PAPERS & set(clean.findings)
        assert ring.cause == "coordinated_ring" and not {*PAPERS, "late_report", "high_amount"} & set(
            ring.findings
        )
        assert {"identity_mismatch", "recent_policy"} <= set(ghost.findings)


@pytest.mark.parametrize("split", ["train", "shift"])
def test_every_combination_of_options_gives_its_claim(split):
    truths = {"none": "approve_claim", "coordinated_ring": "escalate_to_human"}
    names = ("fraud_type", "coverage_type", "jurisdiction", "difficulty")
    for values in product(*map(get_args, (FraudType, Cover, Jurisdiction, Difficulty))):
        options = dict(zip(names, values, strict=True))
        claim, (game,) = (
            generate_claim(1, split=split, **options),
            played(reference, [1], split=split, **options),
        )
        assert {name: getattr(claim, name) for name in names} == options
        assert claim.claim_id == game.observation.claim_id
        truth = truths.get(claim.fraud_type, "deny_claim")
        wanted = {"easy": (truth, "HIGH"), "medium": (truth, "MED"), "hard": ("escalate_to_human", "LOW")}
        assert claim.ground_truth == truth and answer(game) == wanted[claim.difficulty]


def test_a_slice_keeps_the_books_proportions():
    causes = Counter(generate_claim(seed, fraud_type="none", detail="brief").cause for seed in range(2000))
    assert causes["honest"] / 2000 == pytest.approx(0.41 / 0.54, abs=0.03)


def test_a_claim_that_fools_the_reference_is_labelled_misleading():
    games = played(reference, range(300))
    fooled = [
        answer(game)[1] != "LOW" and answer(game)[0] != game.episode.case.ground_truth for game in games
    ]
    assert any(fooled)
    assert [game.episode.case.labels()["difficulty"] == "misleading" for game in games] == fooled


def test_options_that_contradict_the_task_are_refused():
    with pytest.raises(ClaimcourtError, match="No claim of this book fits"):
        Env().reset(task_id="clean_claim", fraud_type="coordinated_ring")


def test_an_insurers_own_book_changes_the_claims_the_manual_and_the_instructions(tmp_path):
    edits = {
        "prior = 0.41": "prior = 0.48",
        "prior = 0.09": "prior = 0.02",
        "[-0.5, -0.5,   1.0": "[-3.0, -2.0,   1.0",
    }
    env = Env(book=edited(FraudLine, tmp_path, edits))
    causes = Counter(env.start(Options(seed=seed)).case.labels()["cause"] for seed in range(1000))
    assert causes["medical_inflation"] < 40
    assert "share of all claims | 48% | 13%" in env.reset(manual=True).message
    assert (
        "deny_claim: honest -3, messy_paperwork -2, not covered +1, lone fraud +1, ring +0.5"
        in env.catalog["docket"].instructions("full")
    )
