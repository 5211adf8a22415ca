"""How wide skill's interval is for `rules`, and how often it covers the truth.

One long run stands for all claims, and samples of each size are drawn from it. The target for 400 claims
is a width of 0.11 or less, with 95% coverage.
"""

from tempfile import TemporaryDirectory

import numpy as np

from claimcourt.agents.registry import load_agent
from claimcourt.evaluation.compare import open_runs
from claimcourt.evaluation.metrics import skill
from claimcourt.evaluation.runner import Settings, evaluate

POPULATION, SAMPLES = 10_000, 10_000

if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        settings = Settings(agent="rules", episodes=POPULATION, seed=1, detail="brief")
        truth = evaluate(load_agent("rules"), settings, folder).metrics["skill"].value
        (population,), rng = open_runs([folder]), np.random.default_rng(0)
    for count in (100, 400):
        samples = (population.where(rng.integers(POPULATION, size=count)) for _ in range(SAMPLES))
        skills = [skill(sample).metric() for sample in samples]
        coverage = np.mean([each.low <= truth <= each.high for each in skills])
        width = np.median([each.high - each.low for each in skills])
        print(f"{count} claims: median width {width:.3f}, coverage {coverage:.1%}")
