from collections import Counter
from itertools import product
from math import prod

import numpy as np
import pytest
from hypothesis import given

from claimcourt import ClaimcourtError
from claimcourt.world import plan as plans
from claimcourt.world.book import Book
from claimcourt.world.figures import figures
from claimcourt.world.plan import Plan
from claimcourt.world.sampling import Deck
from claimcourt.world.world import World
from tests.world.books import WORKED, small_books


def test_the_worked_example_has_its_known_figures():
    found = figures(Plan(World(WORKED)))
    assert (found.reference, found.blind) == pytest.approx((0.60962, 0.34901), abs=5e-6)
    assert (round(found.checks, 1), round(found.accuracy, 2)) == (4.3, 0.74)
    assert list(found.labels.values()) == pytest.approx([0.62, 0.25, 0.13], abs=0.005)


def test_the_worked_example_has_its_known_posterior():
    world = World(WORKED)
    opened = world.opens["conflict"] | world.opens["unlisted"]
    present = world.finding_bits["large"] | world.finding_bits["conflict"]
    assert world.belief(opened, present).payable == pytest.approx(0.17427, abs=5e-6)
    assert world.belief(opened, present | world.finding_bits["broker"]) == world.belief(opened, present)


def brute_force(book):
    """The best expected reward, by trying everything on an explicit list of claims."""
    findings, causes = list(book.findings.values()), list(book.causes.values())
    claims = [
        (
            c,
            present,
            cause.prior
            * prod(f.rates[c] if on else 1 - f.rates[c] for f, on in zip(findings, present, strict=True)),
        )
        for c, cause in enumerate(causes)
        for present in product((False, True), repeat=len(findings))
    ]

    def look(claims, opened, turns):
        alike = {}
        for claim in claims:
            shown = tuple(on for f, on in zip(findings, claim[1], strict=True) if set(f.items) <= opened)
            alike.setdefault(shown, []).append(claim)
        return sum(act(group, any(shown), opened, turns) for shown, group in alike.items())

    def act(claims, grounds, opened, turns):
        mass = sum(weight for _, _, weight in claims)
        p = sum(weight for c, _, weight in claims if causes[c].payable) / mass
        values = [
            sum(
                weight * (d.payoff[c] - (p - causes[c].payable) ** 2 - (0 if grounds else d.ungrounded))
                for c, _, weight in claims
            )
            for d in book.decisions.values()
        ]
        for check in book.checks.values():
            if turns != book.max_checks and set(check.opens) - opened:
                values.append(look(claims, opened | set(check.opens), turns + 1) - mass * check.cost)
        return max(values)

    return look(claims, set(), 0)


@given(small_books())
def test_the_reference_earns_what_brute_force_finds(book):
    assert figures(Plan(World(book))).reference == pytest.approx(brute_force(book), abs=1e-9)


def test_a_book_is_planned_once(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAIMCOURT_CACHE", str(tmp_path))
    first = Plan(World(WORKED))
    monkeypatch.setattr(plans, "solve", lambda world: pytest.fail("planned again"))
    again = Plan(World(WORKED))
    assert all(again.route(f) == first.route(f) and again.ending(f) == first.ending(f) for f in range(512))


@pytest.mark.parametrize("kept", [0, 3, 500])
def test_a_damaged_plan_is_solved_again(monkeypatch, tmp_path, kept):
    monkeypatch.setenv("CLAIMCOURT_CACHE", str(tmp_path))
    first, (stored,) = Plan(World(WORKED)), tmp_path.iterdir()
    whole = stored.stat().st_size
    stored.write_bytes(stored.read_bytes()[:kept])
    assert Plan(World(WORKED)).ending(0) == first.ending(0)
    assert stored.stat().st_size == whole


def test_planning_works_where_nothing_can_be_stored(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CLAIMCOURT_CACHE", str(tmp_path / "file" / "cache"))
    assert Plan(World(WORKED)).route(0)


def test_a_book_too_large_to_plan_is_refused_with_the_limit():
    names = [f"f{i}" for i in range(16)]
    huge = WORKED.model_dump() | {
        "findings": {name: {"rates": [0.5] * 7, "items": [name]} for name in names},
        "checks": {name: {"opens": [name]} for name in names},
    }
    with pytest.raises(ClaimcourtError, match="20,000,000 states"):
        Plan(World(Book.model_validate(huge)))


def test_a_book_may_have_63_items_and_no_more():
    def with_items(count):
        checks = WORKED.checks | {"rest": {"opens": [f"i{i}" for i in range(count - len(WORKED.items))]}}
        findings = WORKED.findings | {"last": {"rates": [0.1, 0.1, *[0.9] * 5], "items": ["i55"]}}
        return Book.model_validate(dict(WORKED) | {"checks": checks, "findings": findings})

    assert Plan(World(with_items(63))).ending(0).opened >> 62 == 1
    with pytest.raises(ValueError, match="64 items, over the limit of 63"):
        with_items(64)


def test_claims_are_dealt_as_often_as_the_book_says():
    world, count = World(WORKED), 40_000
    deck = Deck(world)
    dealt = Counter(deck.deal(b"%d" % seed) for seed in range(count))
    causes, present = np.zeros(7), np.zeros(9)
    for (findings, cause), times in dealt.items():
        causes[cause] += times / count
        present += [times / count * (findings >> i & 1) for i in range(9)]
    assert causes == pytest.approx(world.priors, abs=0.008)
    assert present == pytest.approx(
        [np.dot(f.rates, world.priors) for f in WORKED.findings.values()], abs=0.008
    )
