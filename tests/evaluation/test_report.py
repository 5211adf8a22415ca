import base64
import math
import re
import shutil
from contextlib import contextmanager
from html.parser import HTMLParser
from io import BytesIO

import pytest
from PIL import Image
from playwright.sync_api import expect, sync_playwright

from claimcourt.agents.baselines import blind
from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.agents.game import Note
from claimcourt.evaluation.report import charts, write_report
from claimcourt.evaluation.report.glossary import term
from tests.endpoint import Endpoint, by_turn
from tests.evaluation.agents import Dropout, certain, episodes, run, timid
from tests.tables.tables import claims, imported
from tests.web.test_browser import FLAGS

MARKUP = '</pre></blockquote><script>alert(1)</script><img src=x onerror="alert(2)">{{ 7 * 7 }}'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = [], [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.text += data


@pytest.mark.parametrize(
    ("agent", "verdict"),
    [
        ("reference", "Its confidence is exact."),
        (certain, "It loses most by misstating its confidence."),
        (timid, "It strays most when it approves with LOW confidence"),
        ("blind", "Its confidence is exact. It does no better than deciding blind."),
        (Dropout(lambda game: True), "It left 100% of its claims undecided."),
        (Dropout(lambda game: game.episode.seed < 4), "It never decided 4 of 100 claims"),
    ],
)
def test_the_verdict_names_the_fault(agent, verdict, tmp_path):
    run(agent, tmp_path, episodes=100)
    assert verdict in Page(tmp_path / "report.html").text


def test_the_verdict_says_by_how_much_it_is_overconfident(tmp_path):
    run(certain, tmp_path)
    due = sum(episode["reference"]["confidence"] for episode in episodes(tmp_path)) / 40
    assert f"Overconfident by {100 * (1 - due):.0f} points." in Page(tmp_path / "report.html").text


def test_the_costliest_claims_come_first(tmp_path):
    run(certain, tmp_path)
    costliest = sorted(episodes(tmp_path), key=lambda episode: -sum(episode["lost"].values()))[:10]
    shown = re.findall(r"<code>(CLM-\S+)</code>", (tmp_path / "report.html").read_text())
    assert shown == [episode["claim_id"] for episode in costliest]


def test_looking_further_than_the_reference_is_not_shown_as_a_blunder(tmp_path):
    def thorough(game):
        return next(((choice, None) for choice in game.menu() if choice.check), None) or blind(game)

    run(thorough, tmp_path)
    price = max(episode["costs"] for episode in episodes(tmp_path))
    by_routes = [e["reference"]["reward"] - e["scores"]["expected"] for e in episodes(tmp_path)]
    assert max(by_routes) > 2 * price
    assert max(map(float, re.findall(r"lost (\d\.\d+)", Page(tmp_path / "report.html").text))) <= price + 1e-3


def test_a_transcript_judges_each_move_and_the_giving_up(tmp_path):
    run(Dropout(lambda game: game.episode.seed % 2, blind), tmp_path, episodes=4)
    text = Page(tmp_path / "report.html").text
    assert text.count("It was too soon: checking") == text.count("The claim was given up") == 2


def test_markup_from_a_model_or_a_user_stays_text_and_nothing_is_fetched(tmp_path):
    model = by_turn(
        MARKUP + " half a pair: \ud83d",
        {"action_type": "validate_document", "parameters": {"doc_id": MARKUP}},
        {"action_type": "deny_claim", "reason": MARKUP, "reasoning": MARKUP, "confidence": 0.9},
    )
    with Endpoint(model) as endpoint:
        run(EndpointAgent("mock", base_url=endpoint.url), tmp_path, episodes=2, label=MARKUP)
    page = Page(tmp_path / "report.html")
    assert f"{MARKUP} half a pair" in page.text and page.text.count(MARKUP) > 8
    assert not {"script", "img", "link", "a"} & set(page.tags)
    assert not [name for name, _ in page.attributes if name.startswith("on") or name in ("src", "href")]


def test_a_shared_report_keeps_the_salt_private(tmp_path):
    run("blind", tmp_path, episodes=2, salt="our-secret")
    assert "our-secret" not in (tmp_path / "report.html").read_text()


def test_a_comparison_leads_with_the_last_run_and_embeds_figures(tmp_path):
    run("random", tmp_path / "a", label="before")
    run("reference", tmp_path / "b", label="after")
    (tmp_path / "curve.png").write_bytes(png := b"\x89PNG\r\n\x1a\n")
    path = tmp_path / "new" / "report.html"
    write_report(
        [tmp_path / "a", tmp_path / "b"], path, title="Ours", figures=[("Curve", tmp_path / "curve.png")]
    )
    page = Page(path)
    assert page.text.index("Its confidence is exact.") < page.text.index("From before to after")
    assert "for “before”: a real gain." in page.text
    assert re.search(r"Skill .+\s+-\d\.\d\d\s+1\.00\s+\+[^a-z]+to[^a-z]+better", page.text)
    assert ("src", f"data:image/png;base64,{base64.b64encode(png).decode()}") in page.attributes


def test_the_reliability_chart_works_from_one_claim_and_carries_no_style():
    svg = charts.reliability([0.8], [True])
    assert "Said 80%; 100% of 1 were payable" in svg and "style" not in svg


def headline(folder):
    return re.search(r"<h1>(.*)</h1>", (folder / "report.html").read_text())[1]


def deciding(pick):
    """An agent for a table. `pick` gives a word of the menu and a confidence, from the case."""

    def agent(game):
        word, confidence = pick(game.episode.case)
        return next(choice for choice in game.menu() if choice.words == (word,)), confidence

    return agent


def by_score(case):
    """The true probability, in the tables of `claims`."""
    denied = 1 / (1 + 1.5 * math.exp(1.125 - 1.5 * case.cells["Score"]))
    return ("escalate" if 0.4 < denied < 0.6 else "deny", denied) if denied > 0.4 else ("approve", 1 - denied)


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("table"), claims(1500))[1].folder


@pytest.mark.parametrize(
    ("agent", "count", "verdict"),
    [
        (deciding(by_score), 12, r"^Too few claims to judge its confidence: 12\.$"),
        (deciding(by_score), 50, r"Too few claims to judge its confidence: 50\.$"),
        (deciding(by_score), 800, r"^No sign of miscalibration in 800 claims\.$"),
        (deciding(lambda case: ("deny", 0.4)), 800, r"^It is no better than a constant guess\.$"),
        ("random", 50, "It is (no better|worse) than a constant guess"),
    ],
)
def test_a_tables_headline_credits_neither_few_claims_nor_a_constant(agent, count, verdict, table, tmp_path):
    run(agent, tmp_path, task=table, split="train", episodes=count)
    assert re.search(verdict, headline(tmp_path))


def test_referrals_are_counted_apart_from_wrong_decisions(table, tmp_path):
    run(deciding(by_score), tmp_path, task=table, episodes=100)
    played, text = episodes(tmp_path), Page(tmp_path / "report.html").text
    right, referred = (
        sum(e["right"] for e in played),
        sum(e["decision"] == "escalate_to_human" for e in played),
    )
    assert f"Of 100 claims: {right} right, {100 - right - referred} wrong, {referred} referred." in text
    assert re.search(rf"LOW\s+\d+ at \+0.1 each\s+\d+ at \+0.0 each\s+{referred} at", text)


def test_a_tables_claims_are_named_by_their_cells(table, tmp_path):
    run("random", tmp_path, task=table, detail="full", episodes=3)
    text = Page(tmp_path / "report.html").text
    for episode in episodes(tmp_path):
        assert episode["claim_id"] not in text and " · ".join(episode["intake"].splitlines()[:3]) in text


def test_a_comparison_lists_only_claims_that_it_counts(tmp_path):
    run("blind", tmp_path / "a", episodes=12)
    run(certain, tmp_path / "b", episodes=100)
    write_report([tmp_path / "a", tmp_path / "b"], tmp_path / "report.html")
    shown = re.findall(r"<code>(CLM-\S+)</code>", (tmp_path / "report.html").read_text())
    assert len(shown) == 10 and set(shown) <= {episode["claim_id"] for episode in episodes(tmp_path / "a")}


@pytest.mark.parametrize("task", ["docket", "freight_docket"])
def test_every_metric_is_defined_on_the_page(task, tmp_path):
    summary = run("random", tmp_path, task=task)
    text, meanings = Page(tmp_path / "report.html").text, [term(name).meaning for name in summary.metrics]
    assert all(meaning in text for meaning in meanings)
    assert term("unheard_of").meaning not in meanings


def test_remarks_follow_the_headline_as_text(tmp_path):
    run("blind", tmp_path, episodes=2)
    write_report([tmp_path], tmp_path / "a.html", remarks=["97% were seen.", MARKUP])
    text = Page(tmp_path / "a.html").text
    assert text.index("Too few claims") < text.index(f"97% were seen. {MARKUP}") < text.index("Every range")


def test_a_note_is_stored_and_shown_at_its_turn(tmp_path):
    def noting(game):
        game.notes.append(Note(len(game.turns), "late_notice", f"{MARKUP}{len(game.turns)}", "slip", False))
        return certain(game)

    run(noting, tmp_path, episodes=1)
    (episode,), text = episodes(tmp_path), Page(tmp_path / "report.html").text
    assert len(episode["notes"]) == len(episode["turns"]) > 1
    marks = [f"{MARKUP}0 Misread as slip.", "\n1. ", f"{MARKUP}1 Misread", "\n2. "]
    assert re.search(".*".join(re.escape(mark.strip("\n")) for mark in marks), text, re.S)


@contextmanager
def on_a_phone(report):
    """With every transcript open. Not a fixture, since Playwright holds the event loop that runs need."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS).new_page()
        page.set_viewport_size({"width": 390, "height": 800})
        page.goto(report.as_uri())
        page.evaluate("document.querySelectorAll('details').forEach(each => each.open = true)")
        yield page


def assert_nothing_is_off_the_screen(page):
    parts = "td, th, img, .amount, .judged"
    edges = page.eval_on_selector_all(parts, "all => all.map(e => e.getBoundingClientRect().right)")
    assert len(edges) > 50 and max(edges) <= 390
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_a_comparison_fits_a_phone_and_its_plots_darken_with_the_page(tmp_path):
    run("random", tmp_path / "a", label="hf:HuggingFaceTB/SmolLM2-135M-Instruct")
    run("rules", tmp_path / "b", label="hf:runs/an_adapter_with_a_very_long_name_indeed")
    Image.new("RGB", (720, 648), "white").save(plot := tmp_path / "plot.png")
    write_report([tmp_path / "a", tmp_path / "b"], tmp_path / "report.html", figures=[("Plot", plot)])
    with on_a_phone(tmp_path / "report.html") as page:
        assert_nothing_is_off_the_screen(page)
        expect(page.get_by_role("row", name="Skill").first.get_by_text("better")).to_be_visible()
        expect(page.locator(".judged").first).to_be_visible()
        for scheme, is_light in (("light", True), ("dark", False)):
            page.emulate_media(color_scheme=scheme)
            shown = Image.open(BytesIO(page.get_by_alt_text("Plot").screenshot())).convert("L")
            assert (shown.getpixel((100, 100)) > 128) == is_light


def test_a_tables_report_fits_a_phone_and_says_where_the_reward_went(table, tmp_path):
    run(deciding(by_score), tmp_path, task=table, detail="full", episodes=50)
    with on_a_phone(tmp_path / "report.html") as page:
        assert_nothing_is_off_the_screen(page)
        expect(page.locator("h1")).to_contain_text("Too few claims")
        expect(page.locator(".matrix thead th")).to_have_text(["", "Right", "Wrong", "Referred"])
        expect(page.locator("#lost")).to_contain_text("Referring")
        perfect, *losses, left = map(float, page.locator(".amount b").all_inner_texts())
        assert perfect + sum(losses) == pytest.approx(left, abs=0.004)
        expect(page.locator(".episode summary").first).to_contain_text("Amount")
