"""What an evaluation run on a table certifies: a threshold, and the claims and money that it lets through."""

from pathlib import Path
from typing import Any, Literal

import polars as pl
from pydantic import BaseModel

from claimcourt.agents.identity import Identity
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation import store
from claimcourt.evaluation.intervals import Metric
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


class Capacity(BaseModel):
    """What referring this share of the held-out claims caught, taking them by expected loss."""

    share: float
    precision: Metric
    recall: Metric | None
    money_caught: Metric | None
    """For each claim of a batch, referred or not."""
    share_of_money: Metric | None


class Routed(BaseModel):
    approve: int
    review: int
    doubts: dict[str, int]
    """Why claims went to review whatever their probability, and how many for each reason."""
    notes: tuple[str, ...]
    claims_digest: str | None = None
    decisions_digest: str | None = None
    """Of the new claims, and of `decisions.csv` as it was written. Format 1 has neither."""
    unlike: tuple[str, ...] = ()
    """The columns in which the batch differs from the certified claims. With any, nothing is approved."""
    checks: dict[str, int] = {}
    """For a playbook: how many claims wait for each check."""
    referred: int | None = None
    capacity: Capacity | None = None
    referrals_digest: str | None = None

    @classmethod
    def of(cls, routed: pl.DataFrame, **fields: Any) -> "Routed":
        approve, review = (int((routed["decision"] == word).sum()) for word in ("approve", "review"))
        doubts = dict(routed["note"].drop_nulls().value_counts().sort("note").rows())
        return cls(approve=approve, review=review, doubts=doubts, **fields)


class Certificate(BaseModel):
    """`triage.json`. The counts are of the run's distinct claims."""

    format: Literal[1, 2] = 2
    agent: str
    by_cost: bool = False
    """As for a stored playbook: a claim above the threshold is approved only if that also costs least."""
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
    max_error = limits.chosen(max_error, limits.unpayable_rate(line))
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
    threshold = certify.certify(distinct["stated"].to_numpy(), distinct["payable"].to_numpy(), max_error)
    if threshold is not None:
        limits.check(max_error, float(1 - distinct["payable"].to_numpy().mean()), "test")
    return counted(
        distinct,
        line,
        max_error,
        threshold,
        agent=manifest.settings.agent,
        weights=manifest.settings.weights,
        identity=manifest.identity,
        unplayed=line.size("test") - len(played),
    )


def counted(
    distinct: pl.DataFrame, line: TableLine, max_error: float, threshold: float | None, **fields: Any
) -> Certificate:
    """The certificate of a threshold, on claims that each have a `stated`, a `payable` and an `amount`."""
    stated, payable = distinct["stated"].to_numpy(), distinct["payable"].to_numpy()
    rate_in_test, amount, needed = float(1 - payable.mean()), line.spec.amount, None
    if threshold is None and rate_in_test > max_error:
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
        **fields,
        digest=line.digest,
        max_error=max_error,
        unpayable_rate=limits.unpayable_rate(line),
        unpayable_rate_in_test=rate_in_test,
        claims=len(distinct),
        threshold=threshold,
        approved=len(approved),
        wrongly_approved=len(wrong),
        automated=len(approved) / len(distinct),
        money=money,
        lowest_error=certify.lowest_error(stated, payable),
        more_claims=needed and needed - len(distinct),
    )
