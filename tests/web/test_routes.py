"""What the page lets a visitor see and do, over plain HTTP."""

import html
import re
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace

import httpx
import pytest
from starlette.applications import Starlette
from starlette.routing import Mount
from starlette.testclient import TestClient

from claimcourt.agents.baselines import Scripted, blind
from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.env.catalog import Catalog
from claimcourt.env.sources import open_task
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.lines.freight.line import FreightLine
from claimcourt.server.app import create_app
from claimcourt.server.offer import watched as to_watch
from claimcourt.web import allowance, sessions
from claimcourt.web.courtroom import Courtroom
from examples.loans.line import Loans
from tests.endpoint import Endpoint, Reply
from tests.server.running import running
from tests.server.wires import eventually
from tests.tables.tables import claims, imported

APPROVE = {"choice": "approve", "percent": "80"}
PANEL = {"action_type": "convene_debate_panel"}


@contextmanager
def site(catalog=None, **settings):
    with (
        running(catalog, web=True, **settings) as url,
        httpx.Client(base_url=url, follow_redirects=True, trust_env=False, timeout=30) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with site() as client:
        yield client


def case(page):
    return page.url.params["case"]


def act(client, page, step, form):
    return client.post("/", params={"case": case(page), "step": step}, data=form)


def pick(client, page, **form):
    return client.post("/", params={"case": case(page)}, data=form)


def text(page):
    return " ".join(html.unescape(re.sub("<[^>]*>", "", page.text)).split())


def finished(client, page):
    eventually(lambda: "is at work" not in client.get(page.url).text)
    return client.get("/", params={"case": case(page), "step": 99})


def model_at(endpoint):
    return {"m": (EndpointAgent("m", base_url=endpoint.url), "full")}


def inverted(line_type, checks):
    """The same claims, but for the truth and every finding that these checks leave unseen."""

    class Inverted(line_type):
        def deal(self, options, seed):
            dealt = super().deal(options, seed)
            world = dealt.plan.world
            seen = world.seen(sum(world.opens[check] for check in checks))
            cause = world.payable.index(not dealt.payable)
            truth = {"cause": cause} if line_type is FraudLine else {"right": dealt.by_cause[cause]}
            findings = tuple(
                level if place in seen else (level + 1) % len(world.levels[place])
                for place, level in enumerate(dealt.findings)
            )
            return replace(dealt, payable=not dealt.payable, ground_truth="", findings=findings, **truth)

    return Inverted()


@pytest.mark.parametrize(
    ("task_id", "line_type", "checks", "forms"),
    [
        ("docket", FraudLine, ["bill"], [{"choice": "bill"}, {"choice": "flag ghost"}, PANEL]),
        ("freight_docket", FreightLine, ["seal_record"], [{"choice": "seal"}, {"percent": "oops"}]),
    ],
)
def test_before_the_verdict_every_byte_is_the_same_whatever_the_truth(
    client, task_id, line_type, checks, forms
):
    def pages(client, seed):
        first = client.get("/", params={"task": task_id, "seed": seed})
        later = [act(client, first, step, form) for step, form in enumerate(forms)]
        return [page.text.replace(case(first), "") for page in (first, *later)]

    with site(Catalog([inverted(line_type, checks)])) as other:
        for seed in range(10):
            assert pages(client, seed) == pages(other, seed)


def test_the_seed_of_a_dealt_claim_is_told_only_with_the_verdict(client):
    page = client.get("/")
    seed = re.search(r"seed (\d+)", act(client, page, 0, APPROVE).text)[1]
    assert seed not in page.text + str(page.url)
    claim_id = re.search(r"CLM-\w+", page.text)[0]
    assert claim_id in client.get("/", params={"seed": seed}).text


@pytest.mark.parametrize("task_id", list(Catalog()))
def test_every_task_can_run_out_of_steps(client, task_id):
    page = first = client.get("/", params={"task": task_id, "seed": 1})
    line = Catalog()[task_id]
    for step in range(line.tasks[task_id].max_steps):
        assert "Give the verdict" in page.text
        page = act(client, first, step, {"choice": line.menu[0].words[0]})
    assert "No decision was made." in page.text
    assert "Critical documents unread" not in page.text


@pytest.mark.parametrize("agent", ["reference", "rules", "blind"])
@pytest.mark.parametrize("task_id", list(Catalog()))
def test_each_agent_plays_each_task_or_says_why_not(client, task_id, agent):
    page = pick(client, client.get("/"), agent=agent, task=task_id, seed="0")
    line = Catalog()[task_id].name
    if (agent == "rules" and line != "fraud") or (line == "freight" and task_id != "freight_docket"):
        assert page.status_code == 422
        assert re.search(f'role="alert">[^<]*cannot play {task_id}', page.text)
    else:
        assert f"{task_id}, seed 0" in text(page)
        assert "The truth" in finished(client, page).text


def test_a_scripted_agent_that_the_operator_adds_is_offered_only_where_it_can_play(tmp_path):
    catalog, table = open_task(str(imported(tmp_path, claims())[1].folder))
    courtroom = Courtroom(catalog, to_watch(["rules", "boosting", "playbook", "random"]))
    assert courtroom.players("docket") == ["reference", "rules", "blind", "random"]
    assert courtroom.players("split_liability") == ["random"]
    assert courtroom.players(table) == ["boosting", "playbook", "random"]


def test_an_imported_table_is_played_from_its_menu_and_its_cells_stay_text(tmp_path):
    _, line = imported(tmp_path, [row | {"Town": f"<b>{row['Town']}</b>"} for row in claims()])
    (line.folder / "spec.toml").write_text('format = 1\nintake = ["Amount"]\nchecks.place = ["Town"]')
    catalog, task_id = open_task(str(line.folder))
    with site(catalog) as client:
        page = client.get("/", params={"task": task_id})
        checks = re.findall('<button name="choice" value="([^"]+)"', page.text)
        assert checks == ["A"]
        for step, check in enumerate(checks):
            act(client, page, step, {"choice": check})
        end = act(client, page, len(checks), APPROVE)
    assert "You approved, 80% sure" in text(end)
    assert "&lt;b&gt;" in end.text
    assert "How the odds moved" not in end.text


@pytest.mark.parametrize("task_id", list(FreightLine().tasks))
def test_each_topic_on_offer_brings_its_own_answer(client, task_id):
    page = client.get("/", params={"task": task_id})
    topics = re.findall('name="topic" value="([^"]+)"', page.text)
    assert len(topics) >= 4
    for step, topic in enumerate(topics):
        assert f"Step {step + 1} Question on {topic}" in text(act(client, page, step, {"topic": topic}))


def test_a_freight_review_names_the_best_decision_in_dollars_and_shares(client):
    page = client.get("/", params={"task": "freight_docket", "seed": 0})
    form = {"action_type": "submit_decision", "approved": "true", "payout": "1", "percent": "50"}
    end = act(client, page, 0, form | {"carrier": "34", "warehouse": "33", "shipper": "33"})
    assert re.search(r"(approving \(\$[\d,.]+, |denying \()\d+/\d+/\d+\) was worth", text(end))


def test_a_double_click_plays_once_and_counts_once(client):
    page = client.get("/")
    for step, form in enumerate([PANEL, APPROVE]):
        first, second = act(client, page, step, form), act(client, page, step, form)
        assert (second.status_code, second.text) == (200, first.text)
    assert "After 1 claim," in text(second)


@pytest.mark.parametrize(
    "form",
    [
        {},
        {"choice": "<script>"},
        {"choice": "approve"},
        {"choice": "approve", "percent": "101"},
        {"choice": "approve", "percent": "nan"},
        {"choice": "flag late", "evidence": "x" * 4001},
        {"action_type": "estimate_payout", "amount_inr": "-1"},
        {"pick": "ruling", "percent": "80"},
        {"document_name": "seal_record"},
    ],
)
def test_a_bad_form_is_explained_and_takes_no_step(client, form):
    refused = act(client, client.get("/"), 0, form)
    assert refused.status_code == 422
    assert 'role="alert"' in refused.text
    assert "<script>" not in refused.text
    assert "28 of 28 steps left" in refused.text


def test_a_visitor_can_name_no_model_path_or_address(client, tmp_path):
    page = client.get("/")
    with Endpoint() as endpoint:
        for agent in (f"hf:{tmp_path}", "openai:mock", "py:json:loads", "random"):
            assert "Unknown agent" in pick(client, page, agent=agent, base_url=endpoint.url).text
        assert endpoint.served == 0
    for task in (str(tmp_path), "py:json:loads"):
        assert "Unknown task" in pick(client, page, task=task).text
        assert "Unknown task" in client.get("/", params={"task": task}).text
    assert "seed" in re.search('role="alert">(.*)', pick(client, page, seed="-1").text)[1]
    assert "A seed is a whole number" in client.get("/", params={"seed": "9" * 5000}).text


def test_a_token_guards_every_claim():
    with site(token="sésame") as client:
        for page in (client.get("/"), client.post("/", data={"token": "guess", "agent": "reference"})):
            assert 'type="password"' in page.text
            assert "CLM-" not in page.text
        assert client.get("/", params={"case": "guess", "tab": "play"}).status_code == 404
        page = client.post("/", params={"task": "split_liability"}, data={"token": "sésame"})
        assert "CLM-002" in page.text
        assert list(page.url.params) == ["case"]


def test_one_claims_address_leads_to_no_other_without_the_token():
    with site(token="sesame") as client:
        mine = client.post("/", data={"token": "sesame"})
        watched = pick(client, mine, agent="reference")
        assert "CLM-" in watched.text and "CLM-" in client.get("/").text
        assert "sesame" not in str(client.cookies)
        client.cookies.clear()
        for page in (mine, watched):
            assert "CLM-" in client.get(page.url).text
            tries = [client.get("/", params={"case": case(page), "tab": tab}) for tab in ("play", "watch")]
            tries += [pick(client, page, seed="1"), pick(client, page, agent="blind", token="guess")]
            assert all('type="password"' in one.text and not one.history for one in tries)
        assert 'type="password"' in act(client, watched, 0, {"seed": "1"}).text
        assert "The truth" in act(client, mine, 0, APPROVE).text


def test_a_browser_that_keeps_no_cookie_gives_the_token_and_gets_what_it_asked_for():
    with site(token="sesame") as client:
        mine = client.post("/", data={"token": "sesame"})
        client.cookies.clear()
        gate = pick(client, mine, task="split_liability")
        kept = dict(re.findall('type="hidden" name="(.*)" value="(.*)"', gate.text))
        other = client.post(gate.url, data=kept | {"token": "sesame"})
        assert "CLM-002" in other.text
        client.cookies.clear()
        gate = client.get("/", params={"case": case(mine), "tab": "play"})
        assert client.post(gate.url, data={"token": "sesame"}).url == other.url


def test_a_full_page_makes_way_from_idle_claims_and_never_from_one_in_progress(monkeypatch):
    monkeypatch.setattr(sessions, "CAPACITY", 2)
    with site() as client:
        worked = act(client, client.get("/"), 0, PANEL)
        untouched, last = client.get("/"), client.get("/")
        assert [client.get(page.url).status_code for page in (worked, untouched, last)] == [200, 404, 200]
        act(client, last, 0, PANEL)
        refused = client.get("/")
        assert (refused.status_code, refused.headers["Retry-After"]) == (503, "60")
        monkeypatch.setattr(sessions, "IDLE_SECONDS", 0)
        assert "Deal a new claim" in client.get(worked.url).text


def test_a_model_is_rationed_across_all_visitors(monkeypatch):
    monkeypatch.setattr(allowance, "PER_HOUR", 2)
    with Endpoint() as endpoint, site(models=model_at(endpoint)) as client:
        for _ in range(2):
            assert "m approved" in text(finished(client, pick(client, client.get("/"), agent="m")))
        refused = pick(client, client.get("/"), agent="m")
        assert (refused.status_code, endpoint.served) == (503, 2)
        assert "try again in 60 min" in refused.text


def test_a_slow_model_holds_up_nobody_and_has_a_short_queue(monkeypatch):
    monkeypatch.setattr(allowance, "AT_ONCE", 1)
    go = threading.Event()
    with site(models={"slow": (Scripted(lambda game: go.wait(30) and blind(game)), "brief")}) as client:
        start = client.get("/")
        waiting = pick(client, start, agent="slow")
        assert "is at work" in waiting.text
        assert case(pick(client, start, agent="slow")) == case(waiting)
        assert "busy" in pick(client, client.get("/"), agent="slow").text
        assert "busy" in pick(client, start, agent="slow", task="clean_claim").text
        assert "The truth" in act(client, start, 0, APPROVE).text
        go.set()
        assert re.search("The truth.*Reported (late|promptly)[.]", text(finished(client, waiting)))
        assert pick(client, client.get("/"), agent="slow").status_code == 200


def test_a_models_failure_is_logged_and_not_shown(caplog):
    with (
        Endpoint([Reply(status=401)]) as endpoint,
        site(models=model_at(endpoint)) as client,
    ):
        page = finished(client, pick(client, client.get("/"), agent="m"))
    assert "could not finish" in page.text
    assert "127.0.0.1" not in page.text
    assert "refused the key" in caplog.text


def test_a_slow_advocate_holds_up_nobody_and_is_rationed(monkeypatch):
    monkeypatch.setattr(allowance, "PER_HOUR", 1)
    asked, go = threading.Event(), threading.Event()

    def advocate(side, file):
        asked.set()
        go.wait(30)
        return f"<i>{side}</i>"

    with site(Catalog([FraudLine(advocates=advocate)])) as client, ThreadPoolExecutor() as pool:
        heard = pool.submit(act, client, client.get("/"), 0, PANEL)
        assert asked.wait(30)
        other = client.get("/")
        assert act(client, other, 0, PANEL).status_code == 503
        assert "The truth" in act(client, other, 0, APPROVE).text
        assert not heard.done()
        go.set()
        assert "&lt;i&gt;defender&lt;/i&gt;" in heard.result().text


def test_every_link_works_under_a_proxys_prefix():
    client = TestClient(Starlette(routes=[Mount("/court", create_app())]), "http://localhost")
    page = client.get("/court/")
    links = {html.unescape(link) for link in re.findall('(?:href|src|action)="([^"]*)"', page.text)}
    assert len(links) > 5
    for link in links:
        answer = client.get(page.url.join(link))
        assert (answer.status_code, answer.url.path[:7]) == (200, "/court/")


def test_the_server_runs_without_the_page():
    client = TestClient(create_app(web=False), "http://localhost")
    assert [client.get(path).status_code for path in ("/", "/web/court.css", "/health")] == [404, 404, 200]


def test_the_page_opens_on_the_operators_own_line_in_its_own_words():
    with site(Catalog([Loans()])) as client:
        page = client.get("/")
        watched = client.get("/", params={"case": case(page), "tab": "watch"})
    assert Loans.job in page.text.partition("<h1>")[2][:200]
    assert "means that the loan will be repaid" in text(page)
    assert "loans, seed" in text(watched)
