"""What an evaluation run on a table certifies: a threshold, and the claims and money that it lets through."""

from pathlib import Path
from typing import Literal

import polars as pl
from pydantic import BaseModel

from claimcourt.agents.identity import Identity
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.manifest import Manifest
from claimcourt.lines.table.line import TableLine
from claimcourt.tables import certify, limits

CAVEAT = (
    "The labels are past decisions, not proof of fraud, and the bound holds only while new claims are "
    "like these. No claim is denied: all that are not approved go to a person."
)


class Money(BaseModel):
    column: str
    approved: float
    wrongly_approved: float
    unknown: int
    """Approved claims that have no amount."""


class Routed(BaseModel):
    approve: int
    review: int
    doubts: dict[str, int]
    """Why claims went to review whatever their probability, and how many for each reason."""
    notes: tuple[str, ...]
    claims_digest: str | None = None
    decisions_digest: str | None = None
    """Of the new claims, and of `decisions.csv` as it was written. Format 1 has neither."""


class Certificate(BaseModel):
    """`triage.json`. The counts are of the run's distinct claims."""

    format: Literal[1, 2] = 2
    agent: str
    weights: str | None = None
    identity: Identity = Identity()
    """With `weights`, what the agent was when it was certified. Format 1 has neither."""
    digest: str
    max_error: float
    unpayable_rate: float | None = None
    unpayable_rate_in_test: float | None = None
    """The error of paying every claim, in `train` and in the run. Format 1 has neither."""
    confidence: float = certify.CONFIDENCE
    claims: int
    unplayed: int
    """Rows of the `test` split that the run did not score."""
    threshold: float | None
    """Approve a claim whose probability is above this. None where nothing can be certified."""
    approved: int
    wrongly_approved: int
    automated: float
    money: Money | None
    lowest_error: float | None
    more_claims: int | None
    """Where nothing is certified: about how many more it would take, or None if no number would."""
    new_claims: Routed | None = None
    caveat: str = CAVEAT


def certificate_of(run: Path, manifest: Manifest, line: TableLine, max_error: float | None) -> Certificate:
    """Without a `max_error`, the limit follows the table's own rate."""
    rate = limits.unpayable_rate(line)
    max_error = limits.default(rate) if max_error is None else max_error
    limits.check(max_error, rate, "past")
    options, amount = manifest.settings.options(manifest.task_id), line.spec.amount
    played = pl.DataFrame(
        [
            (
                r["seed"],
                r["claim_id"],
                r["stated"] or 0.0,
                r["payable"],
                amount and line.deal(options, r["seed"]).cells[amount],
            )
            for r in store.records([run], manifest)
        ],
        {
            "seed": pl.Int64,
            "claim": pl.String,
            "stated": pl.Float64,
            "payable": pl.Boolean,
            "amount": pl.Float64,
        },
        orient="row",
    )
    if played.is_empty():
        raise ClaimcourtError(f"{run} has no scored episodes.")
    # The claims that an agent fails on may be its hardest, so the rest are no fair sample.
    if failed := {failure["seed"] for failure in store.failures([run])} - set(played["seed"]):
        raise ClaimcourtError(
            f"{run} has {len(failed):,} failed episodes; run its eval again to finish them."
        )
    distinct = played.unique("claim", keep="first")  # a duplicate row is no further evidence
    stated, payable = distinct["stated"].to_numpy(), distinct["payable"].to_numpy()
    threshold = certify.certify(stated, payable, max_error)
    rate_in_test, needed = float(1 - payable.mean()), None
    if threshold is not None:
        limits.check(max_error, rate_in_test, "test")
    elif rate_in_test > max_error:
        needed = certify.claims_needed(stated, payable, max_error)
    approved = distinct.clear() if threshold is None else distinct.filter(pl.col("stated") > threshold)
    wrong = approved.filter(~pl.col("payable"))
    money = None
    if amount:
        money = Money(
            column=amount,
            approved=round(float(approved["amount"].sum()), 2),
            wrongly_approved=round(float(wrong["amount"].sum()), 2),
            unknown=approved["amount"].null_count(),
        )
    return Certificate(
        agent=manifest.settings.agent,
        weights=manifest.settings.weights,
        identity=manifest.identity,
        digest=manifest.digest,
        max_error=max_error,
        unpayable_rate=rate,
        unpayable_rate_in_test=rate_in_test,
        claims=len(distinct),
        unplayed=line.size("test") - len(played),
        threshold=threshold,
        approved=len(approved),
        wrongly_approved=len(wrong),
        automated=len(approved) / len(distinct),
        money=money,
        lowest_error=certify.lowest_error(stated, payable),
        more_claims=needed and needed - len(distinct),
    )
