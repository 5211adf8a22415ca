import base64
import re
from html.parser import HTMLParser

import pytest

from claimcourt.agents.baselines import blind
from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.evaluation.report import charts, write_report
from tests.endpoint import Endpoint, by_turn
from tests.evaluation.agents import Dropout, certain, episodes, run, timid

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
    assert max(episode["lost"]["investigating"] for episode in episodes(tmp_path)) > 2 * price
    assert max(map(float, re.findall(r"lost (\d\.\d+)", Page(tmp_path / "report.html").text))) <= price + 1e-3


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
    assert re.search(r"Skill\s+-\d\.\d\d\s+1\.00\s+\+[^a-z]+to[^a-z]+better", page.text)
    assert ("src", f"data:image/png;base64,{base64.b64encode(png).decode()}") in page.attributes


def test_the_reliability_chart_works_from_one_claim_and_carries_no_style():
    svg = charts.reliability([0.8], [True])
    assert "Said 80%; 100% of 1 were payable" in svg and "style" not in svg
