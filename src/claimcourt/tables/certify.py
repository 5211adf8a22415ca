"""The probability above which claims may be approved, with a guarantee on the share that is unpayable.

This is Learn Then Test, from MAPIE's own parts. Its `BinaryClassificationController` would lose power
where it is scarce: it tests a hundred thresholds, many of which approve too few claims ever to pass, and
its rounding often counts one error too many. Its fixed-sequence search picks its direction from the very
labels that it tests, so the plain Bonferroni correction is used.
"""

import math

import numpy as np
from mapie.risk_control.fwer_control import control_fwer
from mapie.risk_control.methods import compute_hoeffding_bentkus_p_value
from numpy.typing import NDArray
from scipy.stats import beta, binom, gamma, nbinom

from claimcourt.world.world import Floats

CONFIDENCE = 0.95
MOST_CLAIMS = 10_000_000
TELLING = 20
"""The fewest claims whose error rate is worth quoting or projecting."""

_MOST_CANDIDATES = 40

Counts = NDArray[np.intp]
Flags = NDArray[np.bool_]


def certify(stated: Floats, payable: Flags, max_error: float) -> float | None:
    """The lowest candidate above which at most `max_error` of claims are unpayable; None if none passes.

    Each candidate is the probability of the claim at a fixed rank, and the claims strictly above such a
    claim are a fair draw from all that lie above it. So every test is exact, whatever the agent, and no
    label has a say in which tests are made.
    """
    thresholds = np.append(np.sort(stated)[::-1], 0.0)[_ranks(len(stated), max_error)]
    passed = _passing(*_above(thresholds, stated, payable), max_error)
    return float(thresholds[passed].min()) if len(passed) else None


def bound(approved: int, errors: int) -> float:
    """Clopper and Pearson's upper limit on the unpayable share, for a rule that was fixed beforehand."""
    exact = beta.ppf(CONFIDENCE, errors + 1, approved - errors) if errors < approved else 1.0
    return math.ceil(exact * 10_000) / 10_000


def most_lost(amounts: Floats, unpayable: Flags, confidence: float = CONFIDENCE) -> float:
    """An upper limit on what paying so many claims like these loses: Fay and Feuer's gamma interval.

    The spread of the losses is no guide when few were seen, so it allows for one more, on the largest claim.
    """
    losses = np.append(amounts[unpayable], amounts.max(initial=0))
    total, variance = losses.sum(), losses @ losses
    return float(gamma.ppf(confidence, total**2 / variance, scale=variance / total)) if total else 0.0


def lowest_error(stated: Floats, payable: Flags) -> float | None:
    """The least unpayable share that any threshold leaves among `TELLING` claims or more."""
    approved, errors = _slices(stated, payable)
    return float((errors / approved).min()) if len(approved) else None


def claims_needed(stated: Floats, payable: Flags, max_error: float) -> int | None:
    """About how many claims like these would certify a threshold; None if no number would."""
    approved, errors = _slices(stated, payable)
    claims = len(stated)
    while len(approved) and claims < MOST_CLAIMS:
        claims = math.ceil(claims * 1.05)
        scale = claims / len(stated)
        within = np.searchsorted(approved * scale, _ranks(claims, max_error), "right") - 1
        sizes, wrong = (np.where(within < 0, 0, np.ceil(seen[within] * scale)) for seen in (approved, errors))
        if len(_passing(sizes.astype(np.intp), wrong.astype(np.intp), max_error)):
            return claims
    return None


def _ranks(claims: int, max_error: float) -> Counts:
    """How many claims each candidate approves, from the fewest that could pass, to all.

    Each candidate costs power, so a small run gets few, and they lie closest where they approve least.
    """
    count = min(_MOST_CANDIDATES, math.ceil(math.sqrt(claims * max_error)))
    level = (1 - CONFIDENCE) / count
    fewest = min(claims, math.log(level) / math.log1p(-max_error))
    sizes = np.ceil(np.linspace(math.sqrt(fewest), math.sqrt(claims), count)[:-1] ** 2)
    # Of the sizes that are allowed the same number of errors, the smallest passes most often.
    too_many = np.maximum(1, binom.ppf(level, sizes, max_error))
    sizes = too_many + nbinom.isf(level, too_many, max_error)
    return np.unique(np.minimum([*sizes, claims], claims)).astype(np.intp)


def _above(thresholds: Floats, stated: Floats, payable: Flags) -> tuple[Counts, Counts]:
    """The claims that each threshold approves, and how many of them are unpayable."""
    approved, errors = (
        len(scores) - np.searchsorted(np.sort(scores), thresholds, "right")
        for scores in (stated, stated[~payable])
    )
    return approved, errors


def _slices(stated: Floats, payable: Flags) -> tuple[Counts, Counts]:
    approved, errors = _above(np.unique(np.append(stated, 0.0))[::-1], stated, payable)
    telling = approved >= min(TELLING, len(stated))
    return approved[telling], errors[telling]


def _passing(approved: Counts, errors: Counts, max_error: float) -> Counts:
    # MAPIE rounds rate x size up to a count, so the rate goes one floating-point step down.
    rates = np.nextafter(errors / np.maximum(approved, 1), 0)
    p_values = compute_hoeffding_bentkus_p_value(rates, approved, max_error, binary=True)
    return np.asarray(control_fwer(p_values[:, 0], 1 - CONFIDENCE, "bonferroni"))
