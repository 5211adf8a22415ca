import gc
import hashlib
import re
import weakref
from pathlib import Path
from statistics import fmean
from unittest.mock import patch

import numpy as np
import pytest

from claimcourt import ClaimcourtError, Env
from claimcourt.agents.baselines import Scripted, reference
from claimcourt.agents.conversation import opening
from claimcourt.agents.game import Game
from claimcourt.agents.heuristics import counting, greedy
from claimcourt.env.prices import prices
from claimcourt.evaluation.dealer import Dealer
from claimcourt.evaluation.record import record
from claimcourt.lines.books.full import FORMS
from claimcourt.lines.books.line import RECENT
from claimcourt.lines.books.tiers import TIERS
from claimcourt.world.book import Book, read_book
from claimcourt.world.figures import figures
from claimcourt.world.graph import Graph
from claimcourt.world.plan import Plan
from claimcourt.world.planner import solve
from claimcourt.world.world import World
from tests.world.books import WORKED
from tests.world.test_plan import brute_force

LOANS, WARRANTY = "examples/loans/book.toml", "examples/warranty/book.toml"
every_tier = pytest.mark.parametrize("task", [tier.name for tier in TIERS])


def case(task, seed, **claims):
    return Dealer.of(task=task, **claims).episode(seed).case


def played(pick, task, count, **claims):
    dealer = Dealer.of(task=task, split="train", detail="brief", **claims)
    return list(Scripted(pick).play(map(dealer.game, range(count))))


@pytest.mark.parametrize(("task", "count"), [("books_easy", 6), ("books_medium", 2), ("books_hard", 2)])
def test_the_reference_earns_what_brute_force_finds(task, count):
    for plan in (case(task, seed).plan for seed in range(count)):
        assert figures(plan).reference == pytest.approx(best_by_trying_everything(plan.world.book))


def best_by_trying_everything(book):
    """As `brute_force`, on the book alone, but it meets each state once and so can finish larger books."""
    findings, causes = list(book.findings.values()), list(book.causes.values())
    rates, payable = [np.array(list(f.levels.values())) for f in findings], [c.payable for c in causes]
    payoffs, known = np.array([decision.payoff for decision in book.decisions.values()]), {}

    def look(weights, opened, levels, turns):
        for i, finding in enumerate(findings):
            if levels[i] is None and opened.issuperset(finding.items):
                shown = [(row, (*levels[:i], level, *levels[i + 1 :])) for level, row in enumerate(rates[i])]
                return sum(look(weights * row, opened, more, turns) for row, more in shown)
        if (state := (opened, levels, turns)) not in known:
            mass, paid = weights.sum(), weights @ payable
            values = [(payoffs @ weights).max() - paid * (1 - paid / mass)]
            for check in book.checks.values():
                if turns != book.max_checks and not opened.issuperset(check.opens):
                    values.append(
                        look(weights, opened.union(check.opens), levels, turns + 1) - mass * check.cost
                    )
            known[state] = max(values)
        return known[state]

    return look(np.array([cause.prior for cause in causes]), frozenset(), (None,) * len(findings), 0)


def test_that_search_agrees_with_the_one_that_remembers_nothing():
    book = case("books_easy", 0).plan.world.book
    assert best_by_trying_everything(book) == pytest.approx(brute_force(book))


def test_one_graph_solves_other_books_of_its_shape_as_the_planner_does():
    shape = dict(WORKED) | {
        "format": 2,
        "findings": WORKED.findings
        | {"graded": {"rates": {"a": [0.1] * 7, "b": [0.2, *[0.5] * 6]}, "items": ["x", "new"]}},
        "checks": WORKED.checks | {"both": {"opens": ["x", "broker"], "cost": 0.02}},
    }
    graph = Graph(World(Book.model_validate(shape)))
    decisions = {
        name: dict(each) | {"ungrounded": 0.1 * (name == "deny")} for name, each in WORKED.decisions.items()
    }
    world = World(Book.model_validate(shape | {"decisions": decisions}))
    ours, theirs = graph.solve(world), solve(world)
    assert ours.starts == theirs.starts and np.array_equal(ours.moves, theirs.moves)
    assert np.allclose(ours.worth, theirs.worth, rtol=0, atol=1e-12)


@pytest.mark.parametrize("limit", [1, 4, 9])
def test_a_graph_solves_a_book_with_a_limit_as_the_planner_does(limit):
    hard = case("books_hard", limit).plan.world.book
    world = World((WORKED if limit > 4 else hard).model_copy(update={"max_checks": limit}))
    ours, theirs = Graph(world).solve(world), solve(world)
    assert ours.starts == theirs.starts and np.array_equal(ours.moves, theirs.moves)
    assert np.allclose(ours.worth, theirs.worth, rtol=0, atol=1e-12)


@pytest.mark.parametrize("tier", TIERS, ids=lambda tier: tier.name)
def test_the_splits_share_no_book_even_from_one_key(tier):
    def rates(book):
        return frozenset(repr(finding.rates) for finding in book.findings.values())

    train, test, shift = (
        [tier.draw(b"%d" % n, split) for n in range(60)] for split in ("train", "test", "shift")
    )
    assert len({*map(rates, train), *map(rates, test)}) == 120
    for measure in (
        lambda book: [check.cost for check in book.checks.values()],
        lambda book: [round(sum(cause.prior for cause in book.causes.values() if cause.payable), 2)],
    ):
        usual, shifted = ({n for book in books for n in measure(book)} for books in (train, shift))
        assert all(n < min(usual) or n > max(usual) for n in shifted)


def test_a_seed_deals_what_it_always_has():
    """If this must change, raise the line's edition."""
    intakes = [case(tier.name, seed).intake() for tier in TIERS for seed in range(5)]
    assert hashlib.sha256("".join(intakes).encode()).hexdigest()[:16] == "951055cccf0601f7"


def book_from_brief(manual):
    """By the legend alone."""
    rows = [line.split() for line in manual.splitlines()]
    head = {name: rest for name, *rest in rows}

    def shares(words):
        return [float(word[:-1]) / 100 for word in words if word.endswith("%")]

    checks = {row[1]: {"opens": row[3:-2], "cost": row[-1]} for row in rows if row[0] == "check"}
    items, findings = {item for check in checks.values() for item in check["opens"]}, {}
    for name, *rest in (row for row in rows if len(row[0]) == 1):
        count, rates = len(head["share"]), shares(rest)
        if "cost" in rest:
            checks[name] = {"opens": [name], "cost": rest[-1]}
        findings[name] = {
            "rates": {"slip": rates[:count], "gross": rates[count:]} if "slip" in rest else rates,
            "items": [] if "seen" in rest else sorted(item for item in items if item[0] == name) or [name],
        }
    causes = zip(shares(head["share"]), head["payable"], strict=True)
    return Book(
        format=2,
        line="read",
        max_checks=head.get("limit", [None])[0],
        causes={str(i): {"prior": prior, "payable": word} for i, (prior, word) in enumerate(causes)},
        findings=findings,
        checks=checks,
        decisions={
            name: {"payoff": head[name], "approves": name == "approve"}
            for name in ("approve", "deny", "escalate")
        },
    )


@pytest.mark.parametrize(("task", "book"), [*((tier.name, None) for tier in TIERS), ("books_easy", LOANS)])
def test_a_brief_manual_is_the_whole_book(task, book):
    for dealt in (case(task, seed, detail="brief", book=book) for seed in range(3)):
        read = Plan(World(book_from_brief(dealt.manual)), solve)
        assert figures(read).reference == pytest.approx(figures(dealt.plan).reference)


@every_tier
def test_a_full_manual_states_every_number_in_each_of_its_forms(task):
    cases = [case(task, seed) for seed in range(24)]
    assert {dealt.wording.form for dealt in cases} == set(FORMS)
    assert len({dealt.wording.business for dealt in cases}) > 3
    for dealt in cases:
        book = dealt.plan.world.book
        rates, checks, payoffs = (part.splitlines()[1:] for part in dealt.manual.split("\n\n"))
        priors, *rows = filter(None, map(numbers, rates[2 if dealt.wording.form == "counts" else 0 :]))
        whole = np.array(priors) if dealt.wording.form == "counts" else 100
        assert np.array(priors) / sum(priors) == pytest.approx([c.prior for c in book.causes.values()])
        wanted = [row for finding in book.findings.values() for row in list(finding.levels.values())[1:]]
        assert np.array(rows) / whole == pytest.approx(np.array(wanted))
        assert [set(row) for row in filter(None, map(numbers, payoffs))] == [
            set(decision.payoff) for decision in book.decisions.values()
        ]
        for name, check in book.checks.items():
            (row,) = (row for row in checks if row.startswith((f"{name} | ", f"Check {name}, ")))
            sought = [f for f, finding in book.findings.items() if {*finding.items} & {*check.opens}]
            assert check.cost in numbers(row)
            assert [f for f, fact in dealt.wording.facts.items() if fact in row] == sought


def numbers(text):
    return [float(number) for number in re.findall(r"[+-]?\d+(?:\.\d+)?", text)]


@pytest.mark.parametrize("detail", ["brief", "full"])
def test_each_level_of_each_finding_has_a_sentence_of_its_own(detail):
    for dealt in (case("books_hard", seed, detail=detail) for seed in range(20)):
        world = dealt.plan.world
        told = [
            dealt.told(f, [i]) for i in world.positions.values() for f in world.variations(world.clean, [i])
        ]
        assert len(set(told)) == len(told)
        assert dealt.sentences == [dealt.told(dealt.findings, [i]) for i in world.positions.values()]


def test_a_chat_model_is_told_the_score_and_how_to_read_a_brief_manual():
    system, user = (m["content"] for m in opening(Dealer.of(task="books_easy", detail="brief").game(0)))
    assert "squared error" in system and '"share"' in system and "\nshare " in user
    assert Env().reset(task_id="books_easy", seed=0, manual=True) == Env().reset(task_id="books_easy", seed=0)


@every_tier
def test_a_record_holds_its_book_and_no_file_or_growing_cache_does(task, monkeypatch, tmp_path):
    monkeypatch.setenv("CLAIMCOURT_CACHE", str(tmp_path))
    (game,) = played(reference, task, 1)
    kept, world = record(game), weakref.ref(game.episode.case.plan.world)
    again = Plan(World(Book.model_validate(kept["book"])), solve).ending(game.episode.case.findings)
    assert (list(again.route), again.reward) == (kept["reference"]["checks"], kept["reference"]["reward"])
    del game
    for seed in range(RECENT):
        case(task, seed)
    gc.collect()
    assert world() is None and not any(tmp_path.iterdir())


@every_tier
def test_a_book_is_planned_only_for_a_record_and_never_in_play(task):
    """So no server's event loop waits for a plan, and no finished session holds one."""
    with patch.object(Graph, "solve", autospec=True, side_effect=Graph.solve) as planned:
        game = Dealer.of(task=task, salt="unplanned").game(0)
        game.choose(game.menu()[0])
        game.choose(game.menu()[-1], 0.5)
        assert game.done and not planned.called
        record(game)
        assert planned.call_count == 1


def regret(games):
    return fmean(sum(price.lost for price in prices(game.episode)) for game in games)


def test_greedy_checks_lose_most_on_hard_books_and_counting_loses_more():
    easy, hard = (regret(played(greedy, task, 20)) for task in ("books_easy", "books_hard"))
    assert hard > 0.03 and hard > 2 * easy
    assert regret(played(counting, "books_easy", 20)) > 0.2


def test_counting_never_looks_at_the_rates():
    dealer = Dealer.of(task="books_easy", detail="brief")
    games = [dealer.game(1), Game(dealer.episode(1))]
    book = games[0].episode.case.plan.world.book
    findings = {name: dict(f) | {"rates": f.rates[::-1]} for name, f in book.findings.items()}
    games[1].episode.case.plan = Plan(World(Book.model_validate(dict(book) | {"findings": findings})), solve)
    ours, theirs = ([turn.action for turn in game.turns] for game in Scripted(counting).play(games))
    assert ours == theirs and len(ours) == 3


@pytest.mark.parametrize("pick", [greedy, counting])
def test_the_baselines_play_any_book_and_nothing_else(pick):
    for task in ("docket", "freight_docket"):
        assert {game.observation.status for game in played(pick, task, 3)} == {"decided"}
    with pytest.raises(ClaimcourtError, match="needs a book"):
        played(pick, "split_liability", 1)


def test_a_users_book_is_dealt_with_its_own_numbers_and_words(tmp_path):
    dealt = case("books_easy", 0, book=LOANS)
    assert figures(dealt.plan).reference == pytest.approx(brute_force(read_book(LOANS)))
    assert "uneven income" in dealt.manual
    (tmp_path / "ours.toml").write_text(
        Path(LOANS).read_text().replace('line = "loans"', 'line = "books_easy"')
    )
    message = Env(book=tmp_path / "ours.toml").reset(task_id="books_easy", detail="brief").message
    assert "\nE 3% 20% 10% 70% cost 0.06\n" in message


@pytest.mark.parametrize("detail", ["brief", "full"])
def test_a_users_levels_may_have_any_names(tmp_path, detail):
    levels = "rates = { slip = [0.1, 0.2], absent = [0.2, 0.1], slight = [0.1, 0.3], present = [0.4, 0.1] }"
    (path := tmp_path / "ours.toml").write_text(
        Path(WARRANTY)
        .read_text()
        .replace("format = 1", "format = 2")
        .replace("rates = [0.15,  0.30]", levels)
    )
    dealt = case("books_easy", 0, book=path, detail=detail)
    world = dealt.plan.world
    assert len({dealt.told(findings, [0]) for findings in world.variations(world.clean, [0])}) == 5
    assert all(level in dealt.manual for level in world.levels[0][1:])
    assert "books_easy" not in dealt.manual.lower()


def test_a_full_manual_says_that_grades_exclude_each_other_where_it_has_any():
    manuals = [case(tier.name, 0).manual for tier in TIERS]
    assert ["at one of its grades" in manual for manual in manuals] == [False, False, True]


def test_a_book_that_a_manual_cannot_show_is_refused():
    with pytest.raises(ClaimcourtError, match="this line has no flags"):
        case("books_easy", 0, book="src/claimcourt/lines/fraud/book.toml")
