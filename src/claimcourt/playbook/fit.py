"""From an imported table to a playbook: fit on `train`, then certify and measure on `test`."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from claimcourt.errors import quoted
from claimcourt.evaluation.intervals import Metric
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.spec import find_column
from claimcourt.lines.table.store import CLAIM, TEST, read_rows
from claimcourt.playbook import folder
from claimcourt.playbook.folder import Model, Playbook
from claimcourt.playbook.groups import grouping
from claimcourt.playbook.page import page
from claimcourt.playbook.ranking import Ranking, at_stake, by_expected_loss, listed, read_capacity
from claimcourt.playbook.reasons import fact_name
from claimcourt.playbook.sketch import sketch
from claimcourt.playbook.trial import APPROVE, Trial, estimate
from claimcourt.policy.fitting import Fitted, fit_policy
from claimcourt.policy.stored import Flags
from claimcourt.policy.strategies import Fixed
from claimcourt.tables import certify, limits
from claimcourt.tables.certificate import Certificate, counted
from claimcourt.tables.past import Past
from claimcourt.tables.triage import check_copies

_FEW_TO_LEARN_FROM = 100
_OFTEN_EMPTY = 0.2


def fit(
    task: str | Path,
    out: str | Path,
    *,
    max_error: float | None = None,
    capacity: str | float | None = None,
    groups: Sequence[str] = (),
) -> Playbook:
    """Write the playbook of the table `task` to the folder `out`. The options are the command's."""
    limits.check_share(max_error)
    out, line = Path(out), TableLine(task)
    share = None if capacity is None else read_capacity(capacity)
    groups = list(dict.fromkeys(find_column(name, line.layout.columns) for name in groups))
    in_money = bool(line.spec.money)
    limit = None if in_money and max_error is None else limits.chosen(max_error, limits.unpayable_rate(line))
    check_copies(line)
    folder.check_free(out, line.rows_digest)

    train, test = line.distinct("train"), line.distinct("test")
    fitted = fit_policy(line.spec, line.costs, train)
    policy, trial = fitted.policy, Trial(fitted.policy, test)
    certificate = _certificate(trial, line, limit)
    # Where nothing is certified, the figures are those of the policy's own decisions.
    threshold = certificate.threshold or 0.0
    approved, cost = trial.approved(threshold), trial.cost(threshold)
    ranking = Ranking.of(trial.stated, at_stake(policy, test), ~trial.payable)
    members = read_rows(line.folder, groups).filter(TEST).unique(CLAIM, keep="first", maintain_order=True)
    fixed = fitted.baselines["best_fixed_set"].strategy
    assert isinstance(fixed, Fixed)
    facts = {fact_name(policy.spec, fact): float(abs(by).mean()) for fact, by in trial.played.effects.items()}
    unit = line.layout.columns[line.spec.amount].unit if line.spec.amount else ""
    playbook = Playbook(
        table=line.folder.name,
        rows_digest=line.rows_digest,
        fitted_on=train.height,
        unit="Rs" if unit == "RS" else unit,
        review=line.costs.review,
        method="fixed" if isinstance(policy.strategy, Fixed) else "exact" if fitted.exact else "approximate",
        certificate=certificate,
        limit_chosen=limit is not None,
        cost=estimate(cost),
        checks_a_claim=float((trial.played.route.steps >= 0).sum(axis=1).mean()),
        saved=_saved(trial, threshold, fitted, None if certificate.threshold is None else limit),
        fixed_set=tuple(list(line.spec.checks)[check] for check in fixed.checks),
        checks=trial.checks(),
        facts=dict(sorted(facts.items(), key=lambda fact: -fact[1])),
        tree=sketch(trial, approved),
        capacity=None if share is None else ranking.at(share),
        groups=[grouping(members[name], name in line.spec.shown, approved, trial.payable) for name in groups],
        notes=[*_notes(line, train, fitted), *_note_on_list(trial, approved, share)],
    )
    model = Model(policy=policy, past=Past.of(line, trial.played.route.steps), ranking=ranking)
    folder.write(out, playbook, model, page(playbook, ranking))
    return playbook


def _certificate(trial: Trial, line: TableLine, limit: float | None) -> Certificate:
    """Each claim was played through the whole policy, so the bound covers its choice of checks too."""
    threshold, amount = trial.certified(limit), line.spec.amount
    if limit is None:
        approved = trial.approved(0.0)
        limit = certify.bound(int(approved.sum()), int((approved & ~trial.payable).sum()))
    elif threshold is not None:
        limits.check(limit, float(1 - trial.payable.mean()), "test")
    amounts = trial.rows[amount] if amount else np.zeros(len(trial.stated))
    claims = pl.DataFrame({"stated": trial.approving, "payable": trial.payable, "amount": amounts})
    return counted(claims, line, limit, threshold, agent="playbook", by_cost=True, unplayed=0)


def _saved(trial: Trial, threshold: float, fitted: Fitted, limit: float | None) -> dict[str, Metric]:
    """Each rival is held to the same `limit` as the playbook."""
    cost = trial.cost(threshold)
    saved = {
        "paying_everything": estimate(trial.always(APPROVE) - cost),
        "reviewing_everything": trial.saved_on_reviews(threshold),
    }
    for name, policy in fitted.baselines.items() if trial.costs.checks else ():
        if name == "best_fixed_set" and policy.strategy is trial.policy.strategy:
            continue
        rival = Trial(policy, trial.rows)
        saved[name] = estimate(rival.cost(0.0 if limit is None else rival.certified(limit)) - cost)
    return saved


def _note_on_list(trial: Trial, approved: Flags, share: float | None) -> Iterator[str]:
    order = by_expected_loss(trial.stated, at_stake(trial.policy, trial.rows))
    if share and (taken := approved[order[: listed(share, len(order))]].sum()):
        yield (
            f"The referral list also takes {taken:,} test claims that the playbook would approve. "
            "The certificate, the savings and the groups count them as approved."
        )


def _notes(line: TableLine, train: pl.DataFrame, fitted: Fitted) -> Iterator[str]:
    if not fitted.exact:
        yield "The checks' answers combine in too many ways to plan exactly, so the plan is approximate."
    rate = limits.unpayable_rate(line)
    if (rarer := round(min(rate, 1 - rate) * train.height)) < _FEW_TO_LEARN_FROM:
        outcome = "unpayable" if rate < 0.5 else "payable"
        yield f"There were only {rarer} {outcome} claims to learn from, so expect a rough plan."
    for check, columns in line.spec.checks.items():
        empty = train.select(pl.all_horizontal(pl.col(columns).is_null()).mean()).item()
        if empty > _OFTEN_EMPTY:
            yield (
                f"The check {quoted(check)} is empty on {empty:.0%} of past claims, which counts as one of "
                "its answers. If it was simply not bought on those, these figures overrate it."
            )
