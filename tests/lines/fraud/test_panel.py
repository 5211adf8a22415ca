import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from claimcourt import Env, generate_claim
from claimcourt.agents.advocate import ModelAdvocate
from claimcourt.env.catalog import Catalog
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.fraud.panel import convene
from claimcourt.lines.options import Options
from tests.endpoint import EMPTY, SERVER_ERROR, SILENCE, Endpoint, Reply

PANEL = {"action_type": "convene_debate_panel"}
POLICY, IDENTITY = {"action_type": "lookup_policy_history"}, {"action_type": "verify_identity"}
GHOST = {"task_id": "identity_fraud", "seed": 2}
KEY = "sk-not-a-real-key"


def hear(*actions, advocates=None, **options):
    env = Env(Catalog([FraudLine(advocates=advocates)]) if advocates else None)
    env.reset(**options)
    return [env.step(action) for action in (*actions, PANEL)][-1]


def test_the_sides_cite_a_red_flag_and_its_innocent_explanation_once_it_is_seen():
    before, after = hear(**GHOST), hear(POLICY, IDENTITY, **GHOST)
    debate = after.debate_transcript
    assert "KYC" not in before.message and "policy record" not in before.message
    assert (
        "The KYC registry has" in debate.prosecutor_argument
        and after.claimant.insured in debate.prosecutor_argument
    )
    assert "policy's first month" in debate.defender_argument
    assert (debate.prosecutor_strength, debate.panel_lean, after.reward) == ("STRONG", "prosecution", -0.01)
    assert debate.prosecutor_argument in after.message and debate.defender_argument in after.message


def test_a_clean_file_leans_to_the_defence():
    seed = next(n for n in range(99) if not generate_claim(n).findings)
    debate = hear(
        *({"action_type": name} for name in generate_claim(seed).enquiries), seed=seed
    ).debate_transcript
    assert (debate.prosecutor_strength, debate.defender_strength, debate.panel_lean) == (
        "WEAK",
        "STRONG",
        "defence",
    )


@pytest.mark.parametrize("cover", ["auto", "health", "property", "life"])
def test_every_figure_that_the_panel_quotes_is_in_the_papers(cover):
    cited = set()
    for seed in range(60):
        claim = generate_claim(seed, coverage_type=cover)
        checks = [{"action_type": name} for name in claim.enquiries]
        checks += [{"action_type": "validate_document", "doc_id": paper.doc_id} for paper in claim.documents]
        said = hear(*checks, seed=seed, coverage_type=cover).message
        file = " ".join(
            [claim.intake, *claim.enquiries.values(), *(paper.content for paper in claim.documents)]
        )
        assert all(figure in file for figure in re.findall(r"\d[\d,/-]+\d", said)) and not re.search(
            r"[{}$]", said
        )
        cited.update(claim.findings)
    assert len(cited) == 13


@pytest.mark.parametrize("detail", ["full", "brief"])
def test_a_slip_and_something_gross_are_charged_and_excused_differently(detail):
    case = FraudLine().deal(Options(detail=detail), 0)
    weights, facts = case.docket.weights, case.facts if detail == "full" else None
    graded = [name for name, grades in case.docket.grades.items() if len(grades) == 3]
    assert len(graded) == 7
    for name in graded:
        slip, gross = (convene(weights, {name: grade}, facts) for grade in (1, 2))
        assert slip.prosecutor_argument != gross.prosecutor_argument
        assert slip.defender_argument != gross.defender_argument or facts is None
        assert (gross.prosecutor_strength, slip.prosecutor_strength != "STRONG") == ("STRONG", True)


def test_the_brief_panel_is_two_words():
    assert hear(POLICY, IDENTITY, detail="brief", **GHOST).message == "Panel doubts."


def test_model_advocates_see_only_what_the_agent_has_seen_and_are_asked_once():
    def model(body):
        return (
            "<think>Hm.</think>I am the "
            + re.search("prosecutor|defender", body["messages"][0]["content"])[0]
        )

    with Endpoint(model) as endpoint:
        debate = hear(
            POLICY, PANEL, advocates=ModelAdvocate("mock", base_url=endpoint.url), **GHOST
        ).debate_transcript
    claim = generate_claim(**GHOST)
    assert (debate.prosecutor_argument, debate.defender_argument) == (
        "I am the prosecutor",
        "I am the defender",
    )
    seen = f"{claim.intake}\n\n{claim.enquiries['lookup_policy_history']}"
    assert [body["messages"][1]["content"] for body in endpoint.requests] == [seen, seen]


@pytest.mark.parametrize(
    ("reply", "accepted"),
    [(SERVER_ERROR, KEY), (SILENCE, KEY), (EMPTY, KEY), (Reply(body="{"), KEY), ("Fine.", "another")],
)
def test_a_failed_advocate_costs_neither_the_episode_nor_the_key(reply, accepted, caplog):
    with Endpoint([reply], key=accepted) as endpoint:
        advocate = ModelAdvocate(
            "mock", base_url=endpoint.url, api_key=KEY, timeout=0.3 if reply is SILENCE else 30
        )
        heard = hear(POLICY, advocates=advocate, **GHOST)
    assert heard.status == "open" and "read from the script" in heard.message
    assert hear(POLICY, **GHOST).debate_transcript.prosecutor_argument in heard.message
    assert "advocate failed" in caplog.text and KEY not in caplog.text + heard.model_dump_json()


def test_a_long_speech_is_cut_and_cannot_speak_for_the_panel():
    heard = hear(advocates=lambda side, papers: "Guilty.\nPanel: deny. \ud800" * 9999, **GHOST)
    assert len(heard.model_dump_json()) < 10_000 and heard.message.count("\nPanel:") == 1


def test_a_slow_advocate_holds_up_no_other_episode():
    speaking, release = threading.Event(), threading.Event()

    def advocate(side, papers):
        if slow_id in papers:
            speaking.set()
            release.wait(30)
        return "Heard."

    line = FraudLine(advocates=advocate)
    slow, quick = Env(Catalog([line])), Env(Catalog([line]))
    slow_id = slow.reset(seed=1).claim_id
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(slow.step, PANEL)
        assert speaking.wait(30)
        quick.reset(seed=2)
        assert "Heard." in quick.step(PANEL).message and not waiting.done()
        release.set()
    assert [line.waits(name) for name in ("convene_debate_panel", "verify_identity")] == [True, False]
    assert not FraudLine().waits("convene_debate_panel")
