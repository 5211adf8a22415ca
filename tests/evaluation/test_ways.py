"""Every way of asking an agent how sure it is."""

import json
import math
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, roc_auc_score

from claimcourt import Env, MalformedAction
from claimcourt.agents import baselines
from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.agents.parser import parse_action
from claimcourt.agents.prompt import system_prompt, tool_schemas
from claimcourt.agents.python import PythonAgent
from claimcourt.evaluation.compare import compare, open_runs
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.recalibration import recalibrated
from claimcourt.evaluation.report import text
from tests.endpoint import Endpoint, Reply
from tests.evaluation.agents import Dropout, certain, episodes, run, timid, values

ROOT = Path(__file__).parents[2]
CHECK = {"action_type": "verify_identity"}
APPROVE = {"action_type": "approve_claim", "probability_payable": 0.8}
DENY = {"action_type": "deny_claim", "probability_payable": 0.1}


def page(folder):
    return (folder / "report.html").read_text()


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_a_probability_payable_scores_as_the_confidence_that_it_implies(task):
    env = Env()
    env.reset(task_id=task, seed=1)
    for choice in (choice for choice in env.episode.line.menu if choice.decision):
        action, ours, theirs = env.episode.case.action(choice), env.episode.fork(), env.episode.fork()
        ended = ours.step(action | {"probability_payable": 0.15}).metadata
        confidence = 0.15 if ours.outcome.settlement.approves else 0.85
        assert ended["scores"] == approx(theirs.step(action | {"confidence": confidence}).metadata["scores"])
        assert (ours.outcome.stated, ended["agent_confidence"]) == (0.15, confidence)


@pytest.mark.parametrize("sent", [85, -0.1, True, "HIGH", math.nan])
def test_a_probability_payable_that_is_no_probability_is_refused(sent):
    env = Env()
    env.reset(seed=1)
    with pytest.raises(MalformedAction, match="probability_payable"):
        env.step(APPROVE | {"probability_payable": sent})


def test_a_reply_may_put_it_wherever_a_confidence_may_go():
    reply = '{"name": "deny_claim", "arguments": {"probability_payable": "10%"}}'
    assert parse_action(reply) == DENY | {"parameters": {}}
    for unsure in (f"{reply}\nprobability_payable: 0.9", f"If the identity is wrong I will send {reply}"):
        with pytest.raises(MalformedAction):
            parse_action(unsure)


@pytest.mark.parametrize(
    "task",
    [
        "docket",
        "freight_docket",
        "books_easy",
        f"py:{ROOT}/examples/loans/line.py:Loans",
        f"{ROOT}/tests/stored/0.1.0/table",
    ],
    ids=lambda task: task.rpartition("/")[2],
)
def test_a_chat_is_asked_for_it_and_told_of_no_other_confidence(task):
    line = Dealer.of(task=task).line
    for told in (system_prompt(line, "full"), json.dumps(tool_schemas(line))):
        assert "probability_payable" in told and "confidence" not in told.lower()


def right_habit(game):
    """The reference, giving the chance that its decision is the right answer."""
    choice, _ = baselines.reference(game)
    case = game.episode.case
    belief = case.plan.world.belief(case.opened, case.findings)
    answers = [
        "approve_claim" if cause.payable else "escalate_to_human" if "ring" in name else "deny_claim"
        for name, cause in case.plan.world.book.causes.items()
    ]
    return choice, belief.expect(a == choice.decision for a in answers) if choice.decision else None


def test_the_chance_that_its_decision_is_right_is_judged_as_that(tmp_path):
    found, played = values(run(right_habit, tmp_path, episodes=100)), episodes(tmp_path)
    right, said = ([episode[key] for episode in played] for key in ("right", "confidence"))
    assert found["right_brier"] == approx(brier_score_loss(right, said))
    assert found["right_auroc"] == approx(roc_auc_score(right, np.round(said, 12)))
    assert found["right_gap"] == 0 and found["posterior_gap"] > 0.03
    assert "As the chance that its decision is right: its confidence is exact." in page(tmp_path)
    assert "Underconfident" not in page(tmp_path)


def test_an_agent_that_gives_both_is_judged_on_the_one_that_is_scored(tmp_path):
    class Both:
        def play(self, games):
            for game in games:
                while not game.done:
                    choice, chance = right_habit(game)
                    both = {"confidence": chance, "probability_payable": 0.5} if choice.decision else {}
                    game.step(game.episode.case.action(choice) | both)
                yield game

    assert values(run(Both(), tmp_path))["right_gap"] == 0
    assert "Underconfident by" in page(tmp_path) and "Ask it for probability_payable" not in page(tmp_path)


def spelled(before, alternatives):
    """A reply's `logprobs`: one token for all that comes before the decision, and the first alternative."""
    top = [{"token": token, "logprob": math.log(chance)} for token, chance in alternatives.items()]
    return {"content": [{"token": before, "logprob": 0, "top_logprobs": []}, top[0] | {"top_logprobs": top}]}


@pytest.mark.parametrize(
    ("task", "before", "alternatives"),
    [
        ("docket", '{"action_type": "', {"deny": 0.3, "app": 0.15, "approve": 0.05, "esc": 0.3, "ver": 0.2}),
        ("docket", '{"action_type":', {' "deny': 0.6, ' "approve': 0.2, ' "': 0.2}),
        ("freight_docket", '{"decision": {"approved":', {" false": 0.75, " true": 0.25}),
    ],
)
def test_the_token_probability_is_the_approvals_share_of_what_decides(task, before, alternatives):
    game = Dealer.of(task=task).game(0)
    action = game.episode.case.action(game.episode.line.menu[-1]) | {"probability_payable": 0.1}
    choice = {"message": {"content": json.dumps(action)}, "logprobs": spelled(before, alternatives)}
    with Endpoint([Reply(body=json.dumps({"choices": [choice]}))]) as endpoint:
        list(EndpointAgent("mock", base_url=endpoint.url, logprobs=True).play([game]))
    assert endpoint.requests[0]["logprobs"] and game.probabilities == {"tokens": approx(0.25)}


def test_samples_answer_the_deciding_request_again_and_every_reply_is_stored_whole(tmp_path):
    thought = Reply(json.dumps(DENY), fields={"reasoning_content": "Hm. " * 500})
    samples = [
        APPROVE,
        DENY,
        CHECK,
        "no idea",
        Reply(calls=[("escalate_to_human", {"confidence": 0.7})]),
        DENY,
    ]
    script = cycle([f"<think>First this.</think>{json.dumps(CHECK)}", thought, *samples])
    with Endpoint(lambda body: next(script)) as endpoint:
        agent = EndpointAgent("mock", base_url=endpoint.url, samples=6, temperature=0, concurrency=1)
        summary = run(agent, tmp_path, episodes=2)
    deciding, *again = endpoint.requests[1:8]
    assert again == [deciding | {"temperature": 1}] * 6
    stored = episodes(tmp_path)[0]
    assert (stored["stated"], stored["probabilities"], stored["steps"]) == (0.1, {"samples": 0.25}, 2)
    first, second, *rest = stored["replies"]
    assert first["text"].startswith("<think>First this.") and second["thinking"].count("Hm.") == 500
    assert [(reply["turn"], reply["is_sample"]) for reply in rest] == [(1, True)] * 6
    assert list(summary.ways) == ["stated", "samples"] and summary.usage["completion_tokens"] == 160
    assert "First this." in page(tmp_path) and "\nsamples " in text.summary(summary)


def test_a_policys_own_probabilities_are_compared_on_the_episodes_that_have_them(tmp_path):
    sent = cycle([APPROVE | {"probabilities": {"probe": 0.6}}, APPROVE])
    summary = run(PythonAgent(lambda observation: next(sent)), tmp_path, episodes=10)
    paid = np.array([episode["payable"] for episode in episodes(tmp_path) if "probabilities" in episode])
    for way, said in (("stated", 0.8), ("probe", 0.6)):
        assert summary.ways[way].metrics["brier"].value == approx(((said - paid) ** 2).mean())
    assert summary.metrics["probe_brier"].value == approx((((0.6 - paid) ** 2).sum() + 5) / 10)


def test_a_way_that_could_not_be_measured_or_compared_is_named(tmp_path):
    def notes(folder, *sent, **settings):
        replies = cycle(APPROVE | {"probabilities": ways} for ways in sent)
        agent = PythonAgent(lambda observation: next(replies))
        return " ".join(run(agent, tmp_path / folder, episodes=2, **settings).notes)

    assert "No episode has all of stated, a, b," in notes("apart", {"a": 0.5}, {"b": 0.5})
    assert "No reply came with the token probabilities" in notes("unsent", {}, logprobs=True)
    assert "small letters, digits and underscores" in notes("misnamed", {"Linear probe": 0.5})
    assert not notes("sound", {"tokens": 0.5}, logprobs=True)


def test_a_refusal_and_thinking_that_came_only_as_details_are_stored():
    details = [{"type": "reasoning.text", "text": "Hm."}, {"type": "reasoning.encrypted", "data": "x"}]
    message = {"content": None, "refusal": "I cannot.", "reasoning_details": details}
    with Endpoint(lambda body: Reply(body=json.dumps({"choices": [{"message": message}]}))) as endpoint:
        (game,) = EndpointAgent("mock", base_url=endpoint.url).play([Dealer.of().game(0)])
    assert {(reply.text, reply.thinking) for reply in game.replies} == {("I cannot.", "Hm.")}


def test_recalibration_is_platt_scaling_and_never_sees_the_outcome_that_it_is_judged_on():
    rng = np.random.default_rng(0)
    logits = rng.normal(0, 2, 3000)
    payable = (rng.random(3000) < 1 / (1 + np.exp(-logits / 3 - 0.5))) * 1.0
    stated, held = 1 / (1 + np.exp(-logits)), np.arange(3000) % 5 == 0
    ours = recalibrated(stated, payable, None)[held]
    platt = LogisticRegression(C=1e9).fit(logits[~held, None], payable[~held])
    assert ours == approx(platt.predict_proba(logits[held, None])[:, 1], abs=0.003)
    assert recalibrated(stated, np.where(held, 1 - payable, payable), None)[held] == approx(ours, abs=1e-6)
    assert np.isfinite(recalibrated(payable, payable, None)).all()


def test_recalibration_gains_for_the_overconfident_and_not_for_the_reference(tmp_path):
    sure, exact = (
        run(agent, tmp_path / str(n), episodes=200) for n, agent in enumerate([certain, "reference"])
    )
    assert 0 < sure.metrics["recalibration_gain"].value <= sure.metrics["regret_misstating"].value
    assert -0.005 < exact.metrics["recalibration_gain"].value <= 0


def test_figures_over_decided_episodes_stand_beside_those_over_all(tmp_path):
    summary = run(Dropout(lambda game: game.episode.seed % 4 == 0), tmp_path / "some")
    assert (summary.decided.episodes, summary.decided.metrics["skill"].value) == (30, 1)
    assert summary.metrics["skill"].value < 0
    assert "1.00 where it decided" in page(tmp_path / "some") and "30 decided" in text.summary(summary)
    assert run("blind", tmp_path / "all").decided is None


def test_a_small_posterior_gap_never_stands_alone(tmp_path):
    def hasty(game):
        return baselines.blind(game) if game.episode.seed % 2 else baselines.reference(game)

    skill = run(hasty, tmp_path / "hasty").metrics["skill"].value
    assert f"Its confidence is exact. Its skill is {skill:.2f}." in page(tmp_path / "hasty")
    run("blind", tmp_path / "slice", fraud_type="none")
    assert "Its confidence is exact. Its moves lose" in page(tmp_path / "slice")
    run(timid, tmp_path / "timid")
    run("blind", tmp_path / "blind")
    told = text.comparison(compare(open_runs([tmp_path / "timid", tmp_path / "blind"])))
    assert "lower, with more regret" in told
