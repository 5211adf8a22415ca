import numpy as np
import pytest
from scipy.stats import binom

from claimcourt.lines.fraud.line import FIRST_EDITION, FraudLine
from claimcourt.lines.options import Options
from claimcourt.tables.certify import certify, claims_needed
from claimcourt.world.book import read_book

TRIALS = 1_000


@pytest.fixture(scope="module")
def docket():
    """The sample table's claims: the exact probability of each with everything open, and its truth."""
    line, options = FraudLine(read_book(FIRST_EDITION)), Options()
    world = line.plan("train").world
    cases = [line.deal(options, seed) for seed in range(20_000)]
    everything = sum(world.item_bits.values())
    exact = [world.belief(everything, case.findings).payable for case in cases]
    return np.array(exact), np.array([case.payable for case in cases])


AGENTS = {
    "exact": lambda p, rng: p,
    "noisy and overconfident": lambda p, rng: 1 / (1 + ((1 - p) / p * rng.lognormal(0, 1, len(p))) ** 3),
    "three labels": lambda p, rng: np.select([p > 0.85, p > 0.625], [0.95, 0.75], 0.5),
    "guessing": lambda p, rng: rng.random(len(p)),
}


@pytest.mark.parametrize("size", [500, 5_000])
@pytest.mark.parametrize("agent", AGENTS)
def test_the_bound_holds_as_often_as_promised(docket, agent, size):
    """The docket stands for all future claims, so the true error of a threshold is known."""
    (exact, payable), rng = docket, np.random.default_rng(0)
    stated = AGENTS[agent](exact, rng)
    # Guessing is the worst case: every threshold is wrong, and only just.
    max_error = 1 - payable.mean() - 0.005 if agent == "guessing" else 0.05
    runs = rng.integers(len(stated), size=(TRIALS, size))
    found = [t for run in runs if (t := certify(stated[run], payable[run], max_error)) is not None]
    broken = sum(1 - payable[stated > t].mean() > max_error for t in found)
    automated = sum((stated > t).mean() for t in found) / TRIALS
    print(f"\n{agent}, {size}: certified {len(found)}, broken {broken}, automated {automated:.1%}")
    assert broken <= 0.05 * TRIALS
    if (agent, size) == ("exact", 5_000):  # or certifying nothing would pass
        assert automated > 0.25


def test_a_few_hundred_claims_are_enough_for_a_good_agent(docket):
    exact, payable = docket
    runs = np.random.default_rng(0).integers(len(exact), size=(200, 400))
    assert sum(certify(exact[run], payable[run], 0.1) is not None for run in runs) > 120


def test_a_threshold_passes_exactly_when_the_binomial_test_does():
    for size in range(100, 2_000, 97):
        count = min(40, np.ceil(np.sqrt(size * 0.05)))
        allowed = int((binom.cdf(np.arange(size), size, 0.05) <= 0.05 / count).sum())
        for errors in range(max(0, allowed - 1), allowed + 1):
            threshold = certify(np.full(size, 0.9), np.arange(size) >= errors, 0.05)
            assert (threshold is not None) == (errors < allowed)


def test_the_claims_said_to_be_needed_are_about_enough():
    stated, payable = np.linspace(0.99, 0.01, 100), np.arange(100) < 40
    assert certify(stated, payable, 0.05) is None
    needed = claims_needed(stated, payable, 0.05)
    for size, enough in ((needed, True), (int(0.8 * needed), False)):
        threshold = certify(np.linspace(0.99, 0.01, size), np.arange(size) < 0.4 * size, 0.05)
        assert (threshold is not None) == enough


def test_no_number_of_claims_helps_an_agent_that_is_too_often_wrong():
    assert claims_needed(np.linspace(0.99, 0.01, 500), np.arange(500) % 5 > 0, 0.05) is None
