"""The page in headless Chromium. One module, since Playwright holds the thread's event loop while it runs."""

import re
import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from claimcourt import Env
from claimcourt.agents.baselines import Scripted, blind, reference
from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.agents.game import Game, Note
from claimcourt.env.catalog import Catalog
from claimcourt.lines.table.line import TableLine
from tests.endpoint import APPROVE, Endpoint, by_turn
from tests.server.running import running
from tests.tables.tables import claims, imported

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
MARKUP = "<img src=x onerror=alert(1)><b id=typed>bold</b>"
PHONE = {"viewport": {"width": 390, "height": 780}, "has_touch": True, "is_mobile": True}
LONG = "Name_of_the_garage_or_workshop_that_did_the_repair_as_the_claimant_gave_it"
GO = Event()
"""The model called `reader` waits for it."""


@pytest.fixture(scope="module")
def browser(url):  # the servers start first, while the loop is free
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    def reader(game):
        GO.wait(30)
        game.notes[:] = [Note(0, "late_report", f"Days to report: {MARKUP}", "present", False)]
        return blind(game)

    odd = {"Amount": "$1,234.50", "Time: of day": "early | late", LONG: "Pune"}
    _, table = imported(tmp_path_factory.mktemp("table"), [row | odd for row in claims()])
    spec = f'format = 1\nintake = ["Amount", "Time: of day"]\nchecks.garage = ["{LONG}"]'
    (table.folder / "spec.toml").write_text(spec)
    look = {"action_type": "verify_identity", "reasoning": MARKUP}
    with Endpoint(by_turn(look, APPROVE)) as endpoint:
        mock = EndpointAgent("mock", base_url=endpoint.url)
        models = {"mock": (mock, "full"), "reader": (Scripted(reader), "full")}
        with running(Catalog([TableLine(table.folder, "own")]), web=True, models=models) as url:
            yield url


@pytest.fixture
def visit(browser, url):
    """Opens the page as a new visitor. Any request to another host, or anything blocked, fails the test."""
    contexts, requests, faults = [], [], []

    def visit(query="?task=docket&seed=3", **settings):
        contexts.append(context := browser.new_context(**settings))
        context.on("request", lambda request: requests.append(request.url))
        context.on("console", lambda message: faults.append(message.text))
        context.on("weberror", lambda error: faults.append(str(error.error)))
        page = context.new_page()
        page.goto(f"{url}/{query}")
        age(page)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert [request for request in requests if not request.startswith(f"{url}/")] == []
    assert [fault for fault in faults if not re.search("status of (409|422)", fault)] == []


def age(page, milliseconds=1000):
    """Hold a new page at this age: it ignores the pointer at first, and a test's clock cannot be trusted."""
    page.evaluate(
        "at => document.getAnimations().forEach(a => (a.pause(), a.currentTime = at))", milliseconds
    )


def follow(page, control):
    with page.expect_navigation():
        control.click()
    age(page)


def press(page, name, role="button"):
    follow(page, page.get_by_role(role, name=name))


def decide(page, decision, percent):
    page.get_by_label(decision, exact=True).check()
    page.get_by_role("slider").fill(str(percent))
    press(page, "Give the verdict")


def back(page):
    page.go_back()
    age(page)


def headline(page):
    return page.get_by_role("heading", level=1)


def entries(page):
    return page.locator(".entry")


def row(page, name):
    return page.get_by_role("row", name=name).first


def ending(task_id, seed, actions):
    env = Env()
    env.reset(task_id=task_id, seed=seed, split="test")
    return [env.step(action) for action in actions][-1]


def shown(number):
    return f"{number:+.3f}".replace("-", "\N{MINUS SIGN}")


def test_a_fraud_claim_is_played_to_the_score_that_the_library_gives(visit):
    page = visit()
    follow(page, page.locator("button.document:enabled").first)
    press(page, "Identity registry")
    press(page, "Convene the panel")
    expect(page.get_by_role("heading", name=re.compile("Prosecutor|Defender"))).to_have_count(2)
    page.get_by_text("Raise a red flag", exact=True).click()
    page.get_by_role("combobox", name="Red flag").select_option("flag late")
    press(page, "Flag")
    page.get_by_role("slider").fill("80")
    expect(page.locator("output")).to_have_text("80%")
    decide(page, "Deny", 80)

    end = ending(
        "docket",
        3,
        [
            {"action_type": "validate_document", "doc_id": "DOC-001"},
            {"action_type": "verify_identity"},
            {"action_type": "convene_debate_panel"},
            {"action_type": "flag_fraud_signal", "flag_id": "late_report"},
            {"action_type": "deny_claim", "confidence": 0.8},
        ],
    ).metadata
    expect(page.locator(".stamp")).to_contain_text("Payable" if end["payable"] else "Not payable")
    expect(row(page, "Score")).to_contain_text(shown(end["score"]))
    expect(row(page, "Identity registry")).to_contain_text(f"{end['posterior']:.0%}")
    expect(row(page, "You said")).to_contain_text("20%")
    expect(page.locator(".matrix [aria-current]")).to_contain_text(f"{abs(end['calibration_score']):.1f}")
    expect(row(page, "The reference said")).to_be_visible()

    press(page, "Next claim")
    decide(page, "Approve", 95)
    expect(page.get_by_text("After 2 claims")).to_be_visible()
    expect(page.get_by_role("img", name="Reliability diagram").locator("circle")).to_have_count(2)


@pytest.mark.parametrize("task_id", ["freight_docket", "split_liability"])
def test_a_freight_claim_is_played_and_bad_shares_lose_nothing(visit, task_id):
    page = visit(f"?task={task_id}&seed=3")
    press(page, "Delivery receipt")
    page.get_by_label("in your own words").fill(question := "How was it <b id=typed>packed</b>?")
    press(page, "Ask")
    expect(page.locator("#step-2")).to_contain_text(question)
    page.get_by_label("Payout").fill("45500")
    page.get_by_label("Carrier %").fill("60")
    decide(page, "Approve", 90)
    expect(page.get_by_role("alert")).to_contain_text("add up to 60")
    page.get_by_label("Warehouse %").fill("40")
    press(page, "Give the verdict")

    shares = {"carrier_liability_pct": 60, "warehouse_liability_pct": 40, "shipper_liability_pct": 0}
    decision = {"approved": True, "payout_usd": 45500, **shares}
    end = ending(
        task_id,
        3,
        [
            {"action_type": "request_document", "document_name": "delivery_receipt"},
            {"action_type": "ask_question", "question": "How was it packed?"},
            {"action_type": "submit_decision", "decision": decision, "confidence": 0.9},
        ],
    )
    expect(row(page, "Score")).to_contain_text(shown(end.metadata["score"]))
    expect(row(page, "Payout $45,500")).to_contain_text(f"${int(end.right_decision.payout_usd):,}")
    expect(page.locator("#typed")).to_have_count(0)


def test_two_visitors_with_the_same_claim_see_nothing_of_each_other(visit):
    one, other = visit(), visit()
    press(one, "Identity registry")
    press(other, "Policy history")
    decide(one, "Approve", 70)
    other.reload()
    expect(entries(other)).to_have_count(2)
    expect(entries(other).last).to_contain_text("Policy history")
    expect(other.locator(".stamp")).to_have_count(0)
    decide(other, "Deny", 60)
    expect(other.get_by_text("After 1 claim,")).to_be_visible()
    expect(one.get_by_role("heading", name="Step 1 Policy history")).to_have_count(0)


def test_reload_back_and_an_old_tab_play_nothing_twice(visit):
    page = visit()
    old = page.context.new_page()
    old.goto(page.url)
    press(page, "Identity registry")
    page.reload()
    page.go_back()
    expect(entries(page)).to_have_count(2)
    press(old, "Policy history")
    expect(old.get_by_role("alert")).to_contain_text("moved on")
    expect(entries(old)).to_have_count(2)


def test_a_claim_is_played_by_keyboard_alone_and_without_scripts(visit):
    page = visit(java_script_enabled=False)

    def tab_to(target):
        for _ in range(25):
            page.keyboard.press("Tab")
            if target.and_(page.locator(":focus")).count():
                return
        pytest.fail(f"Tab never reached {target}")

    tab_to(page.get_by_role("button", name="Identity registry"))
    page.keyboard.press("Enter")
    expect(entries(page).nth(1)).to_be_focused()
    tab_to(page.get_by_label("Approve", exact=True))
    for key in ("Space", "Tab", "ArrowRight", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_text("You approved, 76% sure")).to_be_visible()


def test_the_reference_is_stepped_through_and_the_claim_in_play_waits(visit):
    page = visit()
    press(page, "Identity registry")
    press(page, "Watch", "link")
    page.get_by_label("Seed").fill("7")
    press(page, "Watch")
    expect(page.get_by_label("Seed")).to_have_value("7")
    env = Env()
    env.reset(seed=7, split="test")
    case = env.episode.case
    for step in range(1, len(case.plan.route(case.findings)) + 1):
        press(page, "Next step", "link")
        expect(entries(page)).to_have_count(step + 1)
    expect(page.locator(".trail tr").last).to_contain_text(f"{case.plan.ending(case.findings).payable:.0%}")
    expect(page.locator(".stamp")).to_have_count(0)
    press(page, "Verdict", "link")
    expect(headline(page)).to_contain_text(re.compile("well calibrated|sound"))
    press(page, "Back", "link")
    expect(page.locator(".stamp")).to_have_count(0)
    press(page, "Play", "link")
    expect(entries(page).last).to_contain_text("Identity registry")


def test_the_operators_model_is_watched_and_its_markup_stays_text(visit):
    page = visit()
    press(page, "Watch", "link")
    page.get_by_label("Agent").select_option("mock")
    press(page, "Watch")
    page.get_by_role("link", name="Verdict").click()  # once the page has refreshed itself
    expect(page.get_by_text("mock approved, 80% sure")).to_be_visible()
    expect(entries(page).nth(1)).to_contain_text(MARKUP)
    expect(page.locator("#typed")).to_have_count(0)


@pytest.mark.parametrize(
    ("button", "screen"), [("Discharge summary", {}), ("Convene the panel", {}), ("Give the verdict", PHONE)]
)
def test_the_second_click_of_a_double_click_does_nothing_even_after_the_load(visit, button, screen):
    page = visit("?task=contradictory_claim&seed=7", **screen)
    page.get_by_label("Approve", exact=True).check()
    press(page, button)
    # Wherever the pointer is: here, on a button that would take a step or leave the verdict.
    under = page.get_by_role("button", name="Next claim" if screen else "Identity registry")
    under.scroll_into_view_if_needed()
    box = under.bounding_box()
    page.evaluate("addEventListener('submit', event => (event.preventDefault(), window.count = 1))")
    click = page.touchscreen.tap if screen else page.mouse.click
    for milliseconds, submitted in ((150, None), (250, None), (600, 1)):
        age(page, milliseconds)
        click(box["x"] + 9, box["y"] + 9)
        assert page.evaluate("window.count") == submitted
    if "panel" in button:
        expect(page.get_by_role("button", name=button)).to_be_disabled()


@pytest.mark.parametrize("scripts", [True, False])
def test_a_decision_in_the_making_outlives_every_step(visit, scripts):
    page = visit("?task=simple_carrier_fault", java_script_enabled=scripts)
    typed = {"Payout": "3.8k", "Carrier %": "100", "in your own words": "How was it packed?"}
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("Approve", exact=True).check()
    page.get_by_role("slider").fill("92")
    for button in ("Delivery receipt", "Storage", "Ask"):
        press(page, button)
    expect(entries(page)).to_have_count(4)
    expect(page.get_by_label("in your own words")).to_have_value("")
    press(page, "Give the verdict")
    expect(page.get_by_text("You approved, 92% sure")).to_be_visible()
    expect(row(page, "Payout $")).to_have_text("Payout$3,800$3,800")
    expect(row(page, "Critical documents unread: bill of lading, inspection report")).to_be_visible()


def test_an_unclear_payout_is_refused_the_wheel_changes_nothing_and_back_works(visit):
    page = visit("?task=fraud_detection")
    expect(page.get_by_role("button", name="critical")).to_have_count(4)
    page.get_by_label("Carrier %").press_sequentially("100")
    page.get_by_label("Carrier %").hover()
    page.mouse.wheel(0, 100)
    page.get_by_label("Payout").press_sequentially("95.000")
    decide(page, "Approve", 90)
    expect(page.get_by_role("alert")).to_contain_text("The payout, '95.000', is not a clear sum")
    page.get_by_label("Payout").fill("95.000,00")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(headline(page)).to_have_text("Approving was right, but the payout was $47,500 too high.")
    expect(row(page, "Carrier")).to_have_text("Carrier100%100%")
    expect(page.get_by_text("28 at the $1,875 that was paid")).to_be_visible()
    back(page)
    expect(headline(page)).to_contain_text("Approving was right")


def test_a_question_that_would_bring_nothing_takes_no_step(visit):
    page = visit("?task=split_liability")
    press(page, "Packing")
    for question, answer in (("Who won the chess?", "nothing on that"), ("How was it packed?", "already")):
        page.get_by_label("in your own words").fill(question)
        with page.expect_navigation():
            page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text(answer)
        expect(page.get_by_label("in your own words")).to_have_value(question)
        expect(page.get_by_text("7 of 8 steps left")).to_be_visible()


def test_the_record_and_the_open_claim_survive_a_replay_and_an_old_verdict(visit):
    page = visit()
    decide(page, "Approve", 70)
    first = page.url
    press(page, "Next claim")
    decide(page, "Approve", 70)
    assert "case" not in page.locator(".seal a").get_attribute("href")
    follow(page, page.locator(".seal a"))
    decide(page, "Deny", 99)
    expect(page.get_by_text("After 2 claims,")).to_be_visible()
    expect(page.get_by_text("this go is not counted")).to_be_visible()
    press(page, "Next claim")
    press(page, "Identity registry")
    page.goto(first)
    press(page, "Next claim")
    expect(page.get_by_role("alert")).to_contain_text("You have this claim open")
    expect(entries(page).last).to_contain_text("Identity registry")


def test_a_claim_that_was_watched_does_not_count_when_it_is_played(visit):
    page = visit()
    press(page, "Watch", "link")
    page.get_by_label("Seed").fill("3")
    press(page, "Watch")
    press(page, "Verdict", "link")
    press(page, "Play", "link")
    decide(page, "Approve", 99)
    expect(page.get_by_text("this go is not counted")).to_be_visible()
    press(page, "Next claim")
    decide(page, "Approve", 70)
    expect(page.get_by_text("After 1 claim,")).to_be_visible()


def test_running_out_of_steps_is_named_as_that_and_gives_the_truth_away(visit):
    page = visit("?task=freight_docket&seed=3", **PHONE)
    for _ in range(3):
        follow(page, page.locator("button:enabled", has_text="critical").first)
    for _ in range(5):
        follow(page, page.locator(".checks button:enabled").first)
    expect(page.locator(".score th")).to_have_text(
        ["No decision: the worst outcome", "No confidence: the worst error", "Score"]
    )
    follow(page, page.locator(".seal a"))
    page.get_by_label("Shipper %").fill("100")
    decide(page, "Deny", 99)
    expect(page.get_by_text("this go is not counted")).to_be_visible()


def test_the_verdict_names_each_charge_judges_the_estimate_and_owns_up_to_the_task(visit):
    page = visit("?task=clean_claim&seed=3")
    expect(page.locator("option:checked", has_text="Clean claim. Easy: an honest")).to_have_count(1)
    page.get_by_label("Deny", exact=True).check()
    expect(page.get_by_text("If they show nothing, do not flag")).to_be_visible()
    press(page, "Convene the panel")
    page.get_by_text("Raise a red flag", exact=True).click()
    page.get_by_role("combobox", name="Red flag").select_option("flag cover")
    press(page, "Flag")
    env = Env()
    env.reset(task_id="clean_claim", seed=3, split="test")
    page.get_by_text("estimate the payout").click()
    page.get_by_label("Rupees due").fill(f"Rs {2 * env.episode.case.claim.supported_payout_inr:,}")
    press(page, "Estimate")
    press(page, "Give the verdict")
    charges = {"The panel": -0.01, "Unsupported flag: cover gap": -0.1, "No supported flag": -0.1}
    for name, charge in charges.items():
        expect(page.locator(".score").get_by_role("row", name=name)).to_contain_text(shown(charge))
    expect(page.get_by_text("100% too high")).to_be_visible()
    expect(page.get_by_text("The odds and the reference ignore that")).to_be_visible()


def test_an_escalation_in_the_matrixs_wrong_column_is_explained(visit):
    page = visit("?task=clean_claim")
    decide(page, "Escalate", 50)
    expect(headline(page)).not_to_contain_text("wrong")
    expect(page.get_by_text("It prices an escalation as a wrong decision")).to_be_visible()


def test_each_move_is_reviewed_and_bad_luck_is_told_from_a_bad_decision(visit):
    def misleads(seed):  # the reference approves, and the claim is not payable
        env.reset(seed=seed, split="test")
        (game,) = Scripted(reference).play([Game(env.episode)])
        return game.episode.outcome.settlement.approves and not game.episode.case.payable

    env = Env()
    seed = next(filter(misleads, range(500)))
    page = visit(f"?task=docket&seed={seed}")
    press(page, "Convene the panel")
    decide(page, "Approve", 100)
    expect(headline(page)).to_contain_text("Approving was wrong")
    moves = page.locator(".review li")
    expect(moves).to_have_text(
        [re.compile(rf"1\. The panel.*{shown(-0.01)}", re.DOTALL), re.compile("too soon: checking “[A-Z]")]
    )
    press(page, "Watch", "link")
    press(page, "Verdict", "link")
    expect(headline(page)).to_have_text("Approving was sound, but unlucky.")
    assert set(page.locator(".grade").all_text_contents()) == {"best"}
    expect(moves.last).to_contain_text("Bad luck")


def test_watch_opens_on_the_claim_just_decided_and_offers_only_agents_that_can_play(visit):
    page = visit()
    decide(page, "Approve", 70)
    press(page, "Watch", "link")
    expect(page.get_by_label("Seed")).to_have_value("3")
    offered = page.get_by_label("Agent").locator("option:enabled")
    page.get_by_label("Task").select_option("split_liability")
    expect(offered).to_have_text(["mock", "reader"])
    page.get_by_label("Task").select_option("freight_docket")
    expect(offered).to_have_text(["The reference", "The blind agent", "mock", "reader"])


def test_a_new_choice_is_taken_while_a_model_works_and_its_notes_show(visit):
    page = visit()
    page.clock.install()
    page.clock.pause_at(4e9)
    press(page, "Watch", "link")
    page.get_by_label("Agent").select_option("reader")
    press(page, "Watch")
    page.get_by_label("Seed").fill("12345")
    page.clock.run_for(5000)
    press(page, "Watch")
    expect(page.get_by_text("docket, seed 12345")).to_be_visible()
    expect(page.get_by_role("status")).to_contain_text("at work")
    GO.set()
    page.clock.resume()
    expect(page.locator(".notes")).to_contain_text(f"Late report: present (misread) Days to report: {MARKUP}")


def test_a_tables_cells_are_shown_whole_and_its_checks_have_a_price(visit):
    page = visit("?task=own", **PHONE)
    expect(page.get_by_role("button", name="Garage")).to_contain_text(re.compile(r"costs 0\.\d"))
    press(page, "Garage")
    assert page.locator("dt").all_inner_texts() == ["Amount", "Time: of day", LONG]
    assert page.locator("dd").all_inner_texts() == ["$1,234.50", "early | late", "Pune"]
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("task_id", ["docket", "freight_docket"])
def test_nothing_overflows_a_phone(visit, task_id):
    page = visit(f"?task={task_id}&seed=3", viewport={"width": 320, "height": 640})

    def width():
        return page.evaluate("document.documentElement.scrollWidth")

    for _ in range(4):
        follow(page, page.locator("button.document:enabled").first)
    assert width() == 320
    if task_id == "freight_docket":
        page.get_by_label("Carrier %").fill("100")
        page.get_by_label("Payout").fill("100")
    decide(page, "Approve", 80)
    expect(page.locator(".stamp")).to_be_visible()
    assert width() == 320


CONTRASTS = """() => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3)
        .map(c => (c /= 255) <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
        .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
    const ground = node => {
        const colour = getComputedStyle(node).backgroundColor;
        return colour == "rgba(0, 0, 0, 0)" ? ground(node.parentElement) : colour;
    };
    return [...document.body.querySelectorAll("*")]
        .filter(node => [...node.childNodes].some(child => child.nodeType == 3 && child.data.trim()))
        .map(node => light(getComputedStyle(node).color) / light(ground(node)));
}"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_all_text_has_the_contrast_that_wcag_asks_for(visit, scheme):
    page = visit(color_scheme=scheme)
    press(page, "Convene the panel")
    ratios = page.evaluate(CONTRASTS)
    decide(page, "Deny", 80)
    ratios += page.evaluate(CONTRASTS)
    assert min(max(ratio, 1 / ratio) for ratio in ratios) >= 4.5
    assert (sum(ratio > 1 for ratio in ratios) > len(ratios) / 2) == (scheme == "dark")


def test_it_plays_inside_a_frame_on_another_site(browser, url, tmp_path):
    sandbox = "allow-forms allow-same-origin allow-scripts"
    (tmp_path / "index.html").write_text(
        f'<iframe src="{url}/?task=docket" sandbox="{sandbox}" width=1200 height=700></iframe>'
    )
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as host, browser.new_page() as page:
        Thread(target=host.serve_forever, daemon=True).start()
        page.goto(f"http://localhost:{host.server_port}/")
        host.shutdown()
        frame = page.frames[1]
        press(frame, "Identity registry")
        decide(frame, "Approve", 70)
        expect(frame.locator(".stamp")).to_be_visible()
