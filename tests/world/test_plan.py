from collections import Counter
from itertools import product
from math import prod

import pytest
from hypothesis import given

from claimcourt import ClaimcourtError
from claimcourt.world import cache
from claimcourt.world.book import Book
from claimcourt.world.figures import figures
from claimcourt.world.plan import Plan
from claimcourt.world.sampling import Part, Sampler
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
    present, more = (0, 1, 1, 0, 0, 0, 0, 0, 0), (0, 1, 1, 0, 0, 0, 0, 1, 0)
    assert world.belief(opened, present).payable == pytest.approx(0.17427, abs=5e-6)
    assert world.belief(opened, more) == world.belief(opened, present)


def brute_force(book):
    """The best expected reward, by trying everything on an explicit list of claims."""
    findings, causes = list(book.findings.values()), list(book.causes.values())
    rates = [list(finding.levels.values()) for finding in findings]
    claims = [
        (c, levels, cause.prior * prod(rows[level][c] for rows, level in zip(rates, levels, strict=True)))
        for c, cause in enumerate(causes)
        for levels in product(*(range(len(rows)) for rows in rates))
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


@given(small_books())
def test_a_checks_value_is_the_mean_over_claims_of_the_best_that_follows_it(book):
    plan = Plan(world := World(book))
    claims = {
        f: sum(world.weights(enumerate(f))) for f in world.variations(world.clean, world.positions.values())
    }

    def mean_best(opened, turns):
        return sum(share * plan.values(opened, findings, turns).best for findings, share in claims.items())

    assert mean_best(0, 0) == pytest.approx(brute_force(book), abs=1e-9)
    opened = 0
    for turns, (check, opens) in enumerate(list(world.opens.items())[: book.max_checks]):
        values = [(share, plan.values(opened, findings, turns)) for findings, share in claims.items()]
        assert sum(share * each.idle for share, each in values) == pytest.approx(mean_best(opened, turns + 1))
        opened |= opens
        paid = sum(share * each.checks[check] for share, each in values) + world.costs[check]
        assert paid == pytest.approx(mean_best(opened, turns + 1))


def test_a_book_is_planned_once(monkeypatch, tmp_path):
    monkeypatch.setenv("CLAIMCOURT_CACHE", str(tmp_path))
    first = Plan(World(WORKED))
    monkeypatch.setattr(cache, "solve", lambda world: pytest.fail("planned again"))
    again = Plan(World(WORKED))
    assert all(again.ending(findings) == first.ending(findings) for findings in product((0, 1), repeat=9))
    assert again.values(0, (0,) * 9, 0).checks == first.values(0, (0,) * 9, 0).checks


@pytest.mark.parametrize("file", ["*.npz", "*.npy"])
@pytest.mark.parametrize("kept", [0, 3, 500])
def test_a_damaged_plan_is_solved_again(monkeypatch, tmp_path, file, kept):
    monkeypatch.setenv("CLAIMCOURT_CACHE", str(tmp_path))
    first, (stored,) = Plan(World(WORKED)), tmp_path.glob(file)
    whole, values = stored.stat().st_size, first.values(0, (0,) * 9, 0).checks
    stored.write_bytes(stored.read_bytes()[:kept])
    again = Plan(World(WORKED))
    assert list(again.endings()) == list(first.endings())
    assert again.values(0, (0,) * 9, 0).checks == values
    assert stored.stat().st_size == whole


def test_planning_works_where_nothing_can_be_stored(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("CLAIMCOURT_CACHE", str(tmp_path / "file" / "cache"))
    plan = Plan(World(WORKED))
    assert plan.route((0,) * 9) and plan.values(0, (0,) * 9, 0).best > 0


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

    assert Plan(World(with_items(63))).ending((0,) * 10).opened >> 62 == 1
    with pytest.raises(ValueError, match="64 items, over the limit of 63"):
        with_items(64)


GRADED = Book.model_validate(
    dict(WORKED)
    | {
        "format": 2,
        "findings": {
            "late": WORKED.findings["late"],
            "dates": {"rates": {"slip": [0.1, 0.4, *[0.3] * 5], "gross": [0.01, 0.02, *[0.5] * 5]}},
        },
    }
)


def test_a_graded_finding_moves_the_posterior_by_its_level():
    world = World(GRADED)
    honest, messy, fraud = 0.44 * 0.12, 0.14 * 0.35, 0.08 * 0.55 + 0.10 * 0.25 + 0.24 * 0.30
    for level, (a, b, c) in enumerate([(0.89, 0.58, 0.2), (0.1, 0.4, 0.3), (0.01, 0.02, 0.5)]):
        payable = honest * a + messy * b
        assert world.belief(0, (1, level)).payable == pytest.approx(payable / (payable + fraud * c))
    assert world.found(0, (1, 2)) == {"late": "present", "dates": "gross"}


@pytest.mark.parametrize("parts", [None, [Part({1: 2}, [0, 1]), Part({0: 1, 1: 0}, [1, 4])]])
def test_claims_are_dealt_as_often_as_the_book_says(parts):
    world, count = World(GRADED), 40_000
    sampler = Sampler(world, parts)
    dealt = Counter(sampler.deal(b"%d" % seed) for seed in range(count))
    weights = {
        (findings, cause): weight
        for findings in world.variations(world.clean, [0, 1])
        for cause, weight in enumerate(world.weights(enumerate(findings)))
        if parts is None
        or any(cause in part.causes and part.levels.items() <= {*enumerate(findings)} for part in parts)
    }
    assert dealt.keys() <= weights.keys()
    assert [dealt[claim] / count for claim in weights] == pytest.approx(
        [weight / sum(weights.values()) for weight in weights.values()], abs=0.008
    )
