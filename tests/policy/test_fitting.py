import numpy as np
import polars as pl
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.metrics import roc_auc_score

from claimcourt.lines.table.costs import Costs
from claimcourt.lines.table.spec import Money, Spec
from claimcourt.lines.table.store import PAYABLE
from claimcourt.policy import planner
from claimcourt.policy.fitting import fit_policy
from claimcourt.policy.policy import Policy, payable
from claimcourt.policy.scorer import _tree
from tests.tables.tables import CASES, imported


def table(rows, seed, risk):
    rng = np.random.default_rng(seed)
    columns = {name: rng.choice([-1.0, 1.0], rows) for name in "abc"}
    columns["amount"] = rng.lognormal(8, 1, rows).round()
    return pl.DataFrame(columns | {PAYABLE: rng.random(rows) > expit(risk(**columns))})


def fitted(rows, unit=1.0):
    money = Money(review=500 * unit, checks=dict.fromkeys("abc", 20 * unit))
    spec = Spec(format=2, amount="amount", intake=["amount"], checks={c: [c] for c in "abc"}, money=money)
    return fit_policy(spec, Costs.of(spec, rows), rows)


def additive(a, b, **_):
    return -2.5 + 1.2 * a + b


@pytest.fixture(scope="module")
def policy():
    return fitted(table(1_500, 0, additive)).policy


def test_a_large_claim_earns_more_checks_and_a_useless_one_is_seldom_bought(policy):
    new = table(1_000, 1, additive)
    bought = policy.play(new).route.steps >= 0
    small, large = ((new["amount"] < 500).to_numpy(), (new["amount"] > 4_000).to_numpy())
    assert not bought[small].any() and bought[large].sum(axis=1).mean() > 1
    assert bought[:, 2].mean() < 0.15 < 0.5 < bought[:, 0].mean()


def test_nothing_depends_on_a_check_that_was_not_bought(policy):
    new, other = table(500, 1, additive), table(500, 2, additive)
    played = policy.play(new)
    unbought = zip("abc", played.route.steps.T < 0, strict=True)
    again = policy.play(new.with_columns(other[c].zip_with(pl.Series(rows), new[c]) for c, rows in unbought))
    assert (again.route.steps == played.route.steps).all()
    assert (again.route.log_odds == played.route.log_odds).all()
    assert all((again.effects[fact] == moved).all() for fact, moved in played.effects.items())


def test_the_plan_is_the_same_in_any_unit_and_after_being_stored(policy):
    def in_lakhs(rows):
        return rows.with_columns(pl.col("amount") * 1e-5)

    new = table(500, 1, additive)
    route = policy.play(new).route
    other = fitted(in_lakhs(table(1_500, 0, additive)), 1e-5).policy.play(in_lakhs(new)).route
    assert (other.steps == route.steps).all()
    assert (
        Policy.model_validate_json(policy.model_dump_json()).play(new).route.log_odds == route.log_odds
    ).all()


@pytest.mark.parametrize("most_states", [planner.MAX_STATES, 9])
def test_it_buys_two_checks_that_tell_nothing_apart(monkeypatch, most_states):
    def risk(a, b, **_):
        return -2.5 + 2.5 * a * b

    monkeypatch.setattr(planner, "MAX_STATES", most_states)
    found, new = fitted(table(1_500, 0, risk)), table(1_000, 1, risk).with_columns(amount=5_000.0)
    route = found.policy.play(new).route
    assert found.exact == (most_states > 9)
    assert (route.steps[:, :2] >= 0).all()
    assert roc_auc_score(new[PAYABLE], payable(route.log_odds)) > 0.8


def test_stored_trees_give_scikit_learns_own_answers():
    x = np.random.default_rng(0).normal(size=(3, 400))
    model = HistGradientBoostingClassifier(max_iter=5).fit(x.T, x[0] * x[1] > x[2])
    trees = [_tree(grown.nodes) for (grown,) in model._predictors]
    ours = sum(tree.value[0] + tree.effects(3)[tree.leaves(x)].sum(axis=1) for tree in trees)
    assert np.ptp(ours) > 1 and np.ptp(model.decision_function(x.T) - ours) < 1e-9


def test_it_reads_free_text(tmp_path):
    _, line = imported(tmp_path, CASES / "notes.csv", label="Result", unpayable=["Fraud"])
    test = line.distinct("test")
    route = fit_policy(line.spec, line.costs, line.distinct("train")).policy.play(test).route
    print(roc_auc_score(test[PAYABLE], payable(route.log_odds)))
    assert roc_auc_score(test[PAYABLE], payable(route.log_odds)) > 0.85
