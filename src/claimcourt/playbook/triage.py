"""New claims by a stored playbook: the next check to buy on each, or else its decision, with the reasons."""

from pathlib import Path

import numpy as np
import polars as pl

from claimcourt.errors import ClaimcourtError
from claimcourt.playbook.folder import Model, read_playbook
from claimcourt.playbook.ranking import at_stake, by_expected_loss, expected_loss, listed, read_capacity
from claimcourt.playbook.reasons import reasons
from claimcourt.playbook.trial import approving
from claimcourt.policy.features import checks_of
from claimcourt.policy.planner import STOP
from claimcourt.policy.policy import Played, Policy, payable
from claimcourt.policy.stored import Flags, Ints
from claimcourt.policy.strategies import Route
from claimcourt.tables import output
from claimcourt.tables.batch import Batch, as_csv, doubt_of_drift
from claimcourt.tables.certificate import Certificate, Routed
from claimcourt.tables.drift import Profile, unlike
from claimcourt.tables.sheet import Hints

_UNASKED = "the check {}, which the playbook did not ask for, speaks against it"
_LISTED = "it is on the referral list"
_STRAGGLERS = 0.05
"""So many claims may wait for an earlier check, and the answers of the rest are still tested for drift."""


def apply_playbook(
    playbook: str | Path,
    out: str | Path,
    *,
    claims: str | Path | None = None,
    capacity: str | float | None = None,
    hints: Hints | None = None,
) -> Certificate:
    """Route new `claims` by the folder that `fit` wrote. `capacity` is by default that of the fit."""
    out, share = Path(out), None if capacity is None else read_capacity(capacity)
    if share and claims is None:
        raise ClaimcourtError("--capacity ranks new claims; name their table with --claims.")
    stored, model = read_playbook(playbook)
    certificate, policy = stored.certificate, model.policy
    batch = None if claims is None else Batch(Path(claims), policy.spec, model.past, hints or Hints())
    output.check_free(out, batch.digest if batch else None)
    if not batch:
        output.write(out, certificate, None)
        return certificate

    answered = _answered(batch, model)
    played = policy.play(batch.rows, answered)
    checks = zip(policy.spec.checks.values(), answered.T, strict=True)
    doubts = batch.doubts({name: rows for names, rows in checks for name in names})
    # A claim that goes to a person whatever its checks show waits for none.
    route = played.route._replace(wanted=np.where(doubts.is_null(), played.route.wanted, STOP))
    ranges = [profile.ranges(batch.rows) for profile in model.past.profiles]
    if differing := drifted(model, ranges, route, answered):
        doubts = doubts.fill_null(doubt_of_drift(differing))
    routed = _routed(batch, policy, played, doubts, certificate.threshold)
    share = share or (stored.capacity.share if stored.capacity else None)
    order = by_expected_loss(routed["probability"].to_numpy(), at_stake(policy, batch.rows))
    referred = order[: listed(share, len(order)) if share else 0]
    taken = pl.int_range(pl.len()).is_in(referred.tolist()) & (pl.col("decision") == "approve")
    routed = routed.with_columns(
        decision=pl.when(taken).then(pl.lit("review")).otherwise("decision"),
        note=pl.when(taken).then(pl.lit(_LISTED)).otherwise("note"),
    )
    table = batch.with_routes(routed)
    decisions, referrals = as_csv(table), as_csv(table[referred]) if share else None
    certificate.new_claims = Routed.of(
        routed,
        notes=batch.notes,
        unlike=differing,
        checks=dict(routed["next_check"].drop_nulls().value_counts().sort("next_check").rows()),
        referred=len(referred) if share else None,
        capacity=model.ranking.at(share) if share else None,
        claims_digest=batch.digest,
        decisions_digest=output.digest(decisions),
        referrals_digest=referrals and output.digest(referrals),
    )
    output.write(out, certificate, decisions, referrals)
    return certificate


def _answered(batch: Batch, model: Model) -> Flags:
    """By claim and check. A dash says that it was bought and found nothing; NA or NULL, that it was not."""

    def has_answer(name: str) -> pl.Series:
        return batch.is_filled(name) | (batch.typed[name].str.strip_chars() == "-")

    checks = model.policy.spec.checks.values()
    answered = [np.any([has_answer(name).to_numpy() for name in names], axis=0) for names in checks]
    return np.array(answered, bool).reshape(-1, batch.rows.height).T


def drifted(model: Model, ranges: list[Ints], route: Route, answered: Flags) -> list[str]:
    """The columns in which some claims are unlike the certified ones, given their range in each profile.

    Unless a check is answered on every claim, it was bought on chosen ones. It is then compared on the claims
    that were asked for it, at the steps that nearly the whole batch has passed.
    """
    spec, waiting = model.policy.spec, route.wanted != STOP
    reached = np.where(waiting, (route.steps >= 0).sum(axis=1), len(spec.checks))
    passed = int(np.sort(reached)[int(_STRAGGLERS * len(reached))])
    bought = dict(zip(spec.checks, ((route.steps >= 0) & (route.steps < passed)).T, strict=True))
    chosen = {check for check, has in zip(spec.checks, answered.T, strict=True) if not has.all()}
    compared: list[tuple[Profile, Ints, int | None]] = []
    for profile, own in zip(model.past.profiles, ranges, strict=True):
        if checks := chosen.intersection(checks_of(spec, profile.columns)):
            compared.append((profile, own[bought[checks.pop()]], passed))
        else:
            compared.append((profile, own, None))
    return unlike(compared)


def _routed(
    batch: Batch, policy: Policy, played: Played, doubts: pl.Series, threshold: float | None
) -> pl.DataFrame:
    checks, costs, route = policy.spec.checks, policy.costs, played.route
    stated, amounts, waiting = payable(route.log_odds), costs.amounts(batch.rows), route.wanted != STOP
    approves = approving(costs, amounts, stated) > (1.0 if threshold is None else threshold)
    unasked = approves & ~waiting & (approving(costs, amounts, payable(played.with_all)) == 0)
    names = pl.Series([*checks, None], dtype=pl.String)  # STOP counts from the end
    against = pl.format(_UNASKED, names.gather(played.worst_unasked))
    note = pl.coalesce(doubts, pl.when(pl.Series(unasked)).then(against))
    is_checked = note.is_null() & pl.Series(waiting)
    decision = (
        pl.when(note.is_null() & pl.Series(approves)).then(pl.lit("approve")).otherwise(pl.lit("review"))
    )
    stakes = at_stake(policy, batch.rows)
    return pl.select(
        probability=stated,
        decision=pl.when(is_checked).then(pl.lit("check")).otherwise(decision),
        next_check=pl.when(is_checked).then(names.gather(route.wanted)),
        expected_loss=pl.lit(None) if stakes is None else expected_loss(stated, stakes).round(2),
        reasons=reasons(policy, played, batch.typed, batch.rows),
        note=note,
    )
