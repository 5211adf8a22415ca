import pytest

from claimcourt import Env, generate_claim
from claimcourt.lines.fraud.tools import FLAGS

OPTIONS = {"task_id": "contradictory_claim", "seed": 3, "reward": "proper"}
REPORT = {"action_type": "validate_document", "doc_id": "DOC-002"}
DENY = {"action_type": "deny_claim", "confidence": "MED"}


def flag(flag_id, evidence=""):
    return {"action_type": "flag_fraud_signal", "flag_id": flag_id, "evidence": evidence}


def play(*actions, **options):
    env = Env()
    return [env.reset(**OPTIONS | options), *map(env.step, actions)]


def components(*actions, **options):
    return play(*actions, **options)[-1].metadata["components"]


def test_a_document_is_null_until_opened_and_the_message_carries_it():
    claim = generate_claim(**OPTIONS)
    pair = {"action_type": "compare_documents", "doc_id_a": "DOC-003", "doc_id_b": "DOC-002"}
    start, one, two, again = play(REPORT, pair, pair)
    assert start.message == claim.intake and [paper.content for paper in start.documents] == [None] * 4
    assert [paper.content is not None for paper in two.documents] == [False, True, True, False]
    assert two.documents[1:3] == claim.documents[1:3]
    assert (one.message, two.message) == tuple(
        f"{paper.doc_id} {paper.content}" for paper in claim.documents[1:3]
    )
    assert (again.message, again.reward) == ("Nothing new.", -0.026)


def test_each_enquiry_shows_what_the_generated_claim_holds():
    enquiries = generate_claim(**OPTIONS).enquiries
    assert [shown.message for shown in play(*({"action_type": name} for name in enquiries))[1:]] == list(
        enquiries.values()
    )


@pytest.mark.parametrize(
    ("action", "said"),
    [
        ({"action_type": "validate_document", "doc_id": "DOC-009"}, "choose from DOC-001"),
        ({"action_type": "compare_documents", "doc_id_a": "DOC-001", "doc_id_b": "DOC-001"}, "two different"),
        ({"action_type": "query_linked_claim", "claim_id": "CLM-1"}, "choose from CLM-"),
        (flag("smells_wrong"), "choose from late_report"),
    ],
)
def test_an_illegal_action_is_explained_and_opens_nothing(action, said):
    start, after = play(action)
    assert said in after.message and after.reward == -0.02
    assert (after.documents, after.flags_raised) == (start.documents, [])


def test_a_flag_is_judged_on_what_was_seen_and_not_on_what_is_true():
    *_, receipt, guessed = play(flag("procedure_mismatch"), DENY)
    read = play(flag("procedure_mismatch"), flag("procedure_mismatch"), REPORT, DENY)[-1]
    assert (receipt.message, receipt.reward, receipt.discovered_signals) == ("Noted.", 0, [])
    assert (guessed.discovered_signals, guessed.reward_breakdown["penalties"]) == ([], -0.2)
    assert (read.discovered_signals, read.reward_breakdown["penalties"]) == (["procedure_mismatch"], 0)


def test_the_last_estimate_is_measured_against_the_file_and_changes_no_reward():
    due = generate_claim(**OPTIONS).supported_payout_inr

    def end(*amounts):
        return play(*({"action_type": "estimate_payout", "amount_inr": amount} for amount in amounts), DENY)[
            -1
        ].metadata

    assert "payout_accuracy" not in end()["components"]
    assert [end(0, due * times)["components"]["payout_accuracy"] for times in (1, 0.75, 1.25, 9)] == [
        1,
        0.75,
        0.75,
        0,
    ]
    assert end(due)["score"] == end(0)["score"] == end()["score"]


def test_reasons_earn_by_citing_what_was_seen():
    clean = {
        "task_id": "docket",
        "seed": next(n for n in range(9999) if generate_claim(n).findings == ("procedure_mismatch",)),
    }

    def quality(reason):
        return components(REPORT, DENY | {"reason": reason}, **clean).get("reasoning_quality")

    assert quality("") is None
    assert quality("DOC-002 describes another operation.") == 1
    assert quality("It feels wrong.") == quality("The broker is shared.") == 0
    assert quality("DOC-002 differs, and the broker is shared.") == 0.5
    assert quality(" ".join(FLAGS)) == 3 / len(FLAGS)
    assert (
        components(REPORT, flag("procedure_mismatch", "See DOC-002."), DENY, **clean)["reasoning_quality"]
        == 1
    )


def test_evidence_quality_needs_looking_and_flags_that_hold():
    everything = [{"action_type": name} for name in generate_claim(**OPTIONS).enquiries]
    everything += [REPORT | {"doc_id": f"DOC-00{n}"} for n in range(1, 5)]
    absent = min(FLAGS.keys() - generate_claim(**OPTIONS).findings)
    assert components(flag("procedure_mismatch"), DENY)["evidence_quality"] == 0
    assert components(*everything, DENY)["evidence_quality"] == 0
    assert components(*everything, flag("procedure_mismatch"), DENY)["evidence_quality"] == 1
    assert components(*everything, flag("procedure_mismatch"), flag(absent), DENY)["evidence_quality"] == 0.5
    assert 0 < components(REPORT, flag("procedure_mismatch"), DENY)["evidence_quality"] < 0.5


def test_escalating_a_lone_fraud_detects_it_and_is_not_the_right_decision():
    escalated, approved = (
        components(DENY | {"action_type": name}) for name in ("request_investigation", "approve_claim")
    )
    assert (escalated["fraud_detection"], escalated["decision_accuracy"]) == (1, 0)
    assert approved["fraud_detection"] == 0


def test_the_instructions_define_every_flag_and_name_no_task():
    line = Env().catalog["docket"]
    text = line.instructions("full")
    assert FLAGS.keys() == line.book.findings.keys() and all(f"\n{name} (" in text for name in FLAGS)
    assert not any(task in text for task in line.tasks)
