"""From an imported table to a playbook, and from that to new claims' routes."""

import csv
import json
import random
import shutil
from pathlib import Path

import numpy as np
import pytest

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.table.line import TableLine
from claimcourt.playbook.fit import fit
from claimcourt.playbook.folder import read_playbook
from claimcourt.playbook.triage import apply_playbook
from claimcourt.playbook.trial import Trial
from claimcourt.tables.certify import most_lost
from tests.cli.commands import claimcourt
from tests.tables.tables import CASES, imported, save

CHECKS = {"registry": "Listed", "garage": "Score"}
SPEC = """format = 2
amount = "Amount"
intake = ["Amount", "Age"]
checks = { registry = ["Listed"], garage = ["Score"] }
money = { review = 400, checks = { registry = 10, garage = 30 } }
"""
SCRIPT = "<script>alert(1)</script>"


def claims(count, seed):
    rng, rows = random.Random(seed), []
    for _ in range(count):
        denied = rng.random() < 0.15
        rows.append(
            {
                "Amount": f"${rng.lognormvariate(7.5, 0.8):,.2f}",
                "Age": rng.randrange(20, 80),
                "Sex": rng.choice(["F", "M", SCRIPT]),
                "Listed": "NY"[rng.random() < (0.6 if denied else 0.1)],
                "Score": round(rng.gauss(1.5 * denied, 1), 2),
                "Outcome": "Denied" if denied else "Paid",
            }
        )
    return rows


NEW = [{name: cell for name, cell in row.items() if name != "Outcome"} for row in claims(300, 1)]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("playbook")
    imported(folder, claims(3_000, 0))
    (folder / "task/spec.toml").write_text(SPEC)
    (folder / "said").write_text(
        claimcourt("fit --group sex --group Age", folder / "task", "--out", folder / "book")
    )
    return folder


def read(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def routed(folder, out, rows, **options):
    result = apply_playbook(folder / "book", out, claims=save(out.with_suffix(".csv"), rows), **options)
    return result.new_claims, read(out / "decisions.csv")


def test_its_figures_are_those_of_the_agent_on_real_labels(folder, tmp_path):
    playbook, _ = read_playbook(folder / "book")
    claimcourt("eval --agent playbook --task", folder / "task", "--out", tmp_path)
    metrics = json.loads((tmp_path / "summary.json").read_text())["metrics"]
    episodes = [json.loads(line) for line in (tmp_path / "episodes.jsonl").read_text().splitlines()]
    approved = [episode["payable"] for episode in episodes if episode["approves"]]
    certificate = playbook.certificate
    assert metrics["money_saved"]["value"] == pytest.approx(playbook.saved["paying_everything"].value)
    assert metrics["steps"]["value"] - 1 == pytest.approx(playbook.checks_a_claim)
    assert (certificate.approved, certificate.wrongly_approved) == (len(approved), approved.count(False))
    assert approved.count(False) / len(approved) < certificate.max_error < 0.15
    assert "deny_claim" not in {episode["decision"] for episode in episodes}
    assert all(playbook.saved[rival].low > 0 for rival in ("paying_everything", "buying_nothing"))


def test_buying_each_check_as_it_is_asked_for_ends_where_having_them_all_does(folder, tmp_path):
    rows = [row | {"Listed": "", "Score": "NA"} for row in NEW]
    for turn in range(3):
        new, rows = routed(folder, tmp_path / f"turn{turn}", rows)
        assert not new.unlike and bool(new.checks) == (turn < 2)
        for row, truth in zip(rows, NEW, strict=True):
            if column := CHECKS.get(row["next_check"]):
                assert (row["decision"], row[column]) in [("check", ""), ("check", "NA")]
                row[column] = truth[column]
    _, at_once = routed(folder, tmp_path / "whole", NEW)
    assert list(rows[0]) == list(at_once[0])
    assert {row["decision"] for row in rows} == {"approve", "review"}
    for ours, theirs in zip(rows, at_once, strict=True):
        assert (ours["probability"], ours["reasons"]) == (theirs["probability"], theirs["reasons"])
        assert ours["decision"] == theirs["decision"] or "did not ask for" in theirs["note"]


def test_reasons_quote_the_facts_that_were_read(folder, tmp_path):
    middling = {"Amount": "$3,000.00", "Age": 40, "Sex": "F"}
    cells = [{"Listed": "Y", "Score": 3}, {"Listed": "N", "Score": -1}, {"Listed": "-", "Score": "-"}]
    _, (bad, good, dashed, *_) = routed(folder, tmp_path / "out", [*(middling | row for row in cells), *NEW])
    assert (bad["decision"], good["decision"]) == ("review", "approve")
    assert "Score: 3 (risk \u00d7" in bad["reasons"] and "Score: -1 (risk \u00f7" in good["reasons"]
    assert (dashed["decision"], dashed["note"]) == (
        "review",
        "'Listed' is empty, as it never was in past claims",
    )


def test_the_referral_list_is_the_top_by_expected_loss(folder, tmp_path):
    new, rows = routed(folder, tmp_path / "out", NEW, capacity="5%")
    listed = read(tmp_path / "out/referrals.csv")
    assert listed == sorted(rows, key=lambda row: -float(row["expected_loss"]))[:15]
    assert {row["decision"] for row in listed} == {"review"}
    assert new.capacity.precision.low > 0.15 and new.capacity.share_of_money.value > new.capacity.recall.value
    everything = read_playbook(folder / "book")[1].ranking.at(1.0)
    test = TableLine(folder / "task").distinct("test")
    assert everything.precision.value == pytest.approx(1 - test[" payable"].mean())
    assert everything.money_caught.value == pytest.approx((test["Amount"] * ~test[" payable"]).mean())
    for typed in ("5", "0%", "many"):
        with pytest.raises(ClaimcourtError, match="such as 5%"):
            routed(folder, tmp_path / "bad", NEW, capacity=typed)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda row: {"Amount": "$150.00", "Age": 120}, ("Amount", "Age")),
        (lambda row: {"Score": row["Score"] - 2}, ("Score",)),
    ],
)
def test_a_batch_unlike_the_certified_claims_approves_nothing(folder, tmp_path, change, named):
    new, rows = routed(folder, tmp_path / "out", [row | change(row) for row in NEW])
    assert new.unlike == named and {row["decision"] for row in rows} == {"review"}


def test_a_few_waiting_claims_do_not_hide_drift_in_the_answers_of_the_rest(folder, tmp_path):
    waiting = [row | {"Amount": "$3,000.00", "Listed": "", "Score": ""} for row in NEW[:3]]
    new, _ = routed(folder, tmp_path / "like", [*waiting, *NEW[3:]])
    assert new.approve and sum(new.checks.values()) == 3 and not new.unlike
    new, _ = routed(folder, tmp_path / "out", [*waiting, *(r | {"Score": r["Score"] - 2} for r in NEW[3:])])
    assert (new.unlike, new.approve) == (("Score",), 0)


def test_an_amount_of_0_or_less_is_not_taken_for_a_claim_that_is_free_to_pay(folder, tmp_path):
    odd = [NEW[0] | {"Amount": amount} for amount in ("-$9,000.00", "$0.00", "$1.00")]
    _, rows = routed(folder, tmp_path / "out", [*odd, *NEW])
    assert [row["decision"] for row in rows[:3]] == ["review", "review", "approve"]
    assert "'Amount' is 0 or less" in rows[0]["note"]


def test_decisions_are_read_back_as_their_claims_were_typed(tmp_path):
    def table(rows):
        return [
            {"Amount": row["Amount"], "+/- test": {"Y": "+ve", "N": "-ve"}[row["Listed"]], "Note": ""}
            | {"Outcome": row["Outcome"]}
            for row in rows
        ]

    imported(tmp_path, table(claims(1_000, 0)))
    (tmp_path / "task/spec.toml").write_text(
        'format = 2\namount = "Amount"\nintake = ["Amount", "+/- test"]\nchecks = {}\n'
        "money = { review = 400, checks = {} }"
    )
    fit(tmp_path / "task", tmp_path / "book")
    new, first = routed(tmp_path, tmp_path / "first", table(claims(50, 1)))
    assert new.approve and {row["'+/- test"] for row in first} == {"'+ve", "'-ve"}
    signed = [row | {"Seen by": "AB"} for row in first]
    _, second = routed(tmp_path, tmp_path / "second", signed)
    assert second == signed


def test_groups_are_reported_on_without_being_used(folder):
    playbook, model = read_playbook(folder / "book")
    sex, age = playbook.groups
    assert (sex.used, age.used, len(age.groups)) == (False, True, 4)
    assert "Sex" not in model.model_dump_json()
    for grouping in (sex, age):
        assert sum(group.claims for group in grouping.groups) == playbook.certificate.claims
        approved = sum(group.claims * group.approved.value for group in grouping.groups)
        assert approved == pytest.approx(playbook.certificate.approved)
    assert "By Sex, which the playbook never reads" in (folder / "said").read_text()


def test_the_page_is_offline_and_a_cell_stays_text(folder):
    page = (folder / "book/playbook.html").read_text(encoding="utf-8")
    assert "check registry" in page and "<svg" in page and "&lt;script&gt;" in page
    assert "<script" not in page and "http" not in page


@pytest.mark.parametrize(
    ("name", "damage", "said"),
    [
        ("model.json", lambda text: text[:-99], "damaged"),
        ("model.json", lambda text: text.replace('"base":-', '"base":', 1), "damaged or was edited"),
        ("playbook.json", lambda text: text.replace('"threshold": 0.0', '"threshold": 0.1'), "was edited"),
        ("playbook.json", lambda text: text.replace('"format": 1', '"format": 2', 1), "a later claimcourt"),
        ("playbook.json", None, "cannot be read"),
    ],
)
def test_a_damaged_playbook_says_so_and_writes_nothing(folder, tmp_path, name, damage, said):
    path = shutil.copytree(folder / "book", tmp_path / "book") / name
    path.write_text(damage(path.read_text())) if damage else path.unlink()
    with pytest.raises(ClaimcourtError, match=said):
        claimcourt(
            "triage", path.parent, "--claims", save(tmp_path / "new.csv", NEW), "--out", tmp_path / "out"
        )
    assert not (tmp_path / "out").exists()


def test_a_table_without_its_columns_is_refused_and_nothing_is_written(folder, tmp_path):
    with pytest.raises(ClaimcourtError, match=r"lacks 'Score'.*needs its columns too"):
        routed(folder, tmp_path / "out", [{k: v for k, v in row.items() if k != "Score"} for row in NEW])
    assert not (tmp_path / "out").exists()


def test_a_playbook_needs_nothing_beside_it_and_survives_other_line_endings(folder, tmp_path):
    path = shutil.copytree(folder / "book", tmp_path / "book") / "playbook.json"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert routed(tmp_path, tmp_path / "moved", NEW) == routed(folder, tmp_path / "home", NEW)


def test_a_chosen_limit_raises_the_bar_and_replaces_only_a_playbook_of_the_same_claims(folder, tmp_path):
    loose, _ = read_playbook(shutil.copytree(folder / "book", tmp_path / "book"))
    tight = fit(folder / "task", tmp_path / "book", max_error=0.08).certificate
    assert tight.threshold > 0.8 and 0 < tight.approved < loose.certificate.approved
    _, rows = routed(tmp_path, tmp_path / "out", NEW)
    assert min(float(row["probability"]) for row in rows if row["decision"] == "approve") > tight.threshold
    _, other = imported(tmp_path, claims(200, 5))
    with pytest.raises(ClaimcourtError, match="playbook of other claims"):
        fit(other.folder, tmp_path / "book")


def test_a_list_so_long_that_it_takes_approved_claims_says_so(folder, tmp_path):
    playbook = fit(folder / "task", tmp_path, capacity="100%")
    assert f"also takes {playbook.certificate.approved:,} test claims" in playbook.notes[-1]


def test_nine_frauds_certify_nothing(tmp_path):
    _, line = imported(tmp_path, CASES / "rare_fraud.csv", label="Result", unpayable=["Fraud"])
    assert "to learn from" in fit(line.folder, tmp_path / "book").notes[0]
    result = apply_playbook(tmp_path / "book", tmp_path / "out", claims=CASES / "rare_fraud_new.csv")
    assert (result.threshold, result.new_claims.approve) == (None, 0)


def test_approvals_that_merely_met_no_fraud_are_not_proved_cheaper_than_reviews(tmp_path):
    """One claim in 100 is unpayable, whatever its facts, and so a small claim may or may not be worth 100."""
    rng = random.Random(0)
    rows = [
        {"Amount": f"${rng.lognormvariate(9.6, 0.8):.2f}", "Age": rng.randrange(20, 80)}
        | {"Outcome": "Denied" if rng.random() < 0.01 else "Paid"}
        for _ in range(1_000)
    ]
    _, line = imported(tmp_path, rows)
    (line.folder / "spec.toml").write_text(
        'format = 2\namount = "Amount"\nintake = ["Amount", "Age"]\nchecks = {}\n'
        "money = { review = 100, checks = {} }"
    )
    playbook = fit(line.folder, tmp_path / "book")
    trial = Trial(read_playbook(tmp_path / "book")[1].policy, line.distinct("test"))
    assert trial.approved(0.0).sum() > 40 and trial.payable[trial.approved(0.0)].all()
    assert playbook.certificate.threshold is None and playbook.saved["reviewing_everything"].low < 0


@pytest.mark.parametrize(("count", "spread"), [(50, 0.8), (1_000, 1.5), (3_000, 0)])
def test_the_limit_on_losses_holds_as_often_as_promised(count, spread):
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(-(spread**2) / 2, spread, (300, count))
    limits = np.array([most_lost(some, rng.random(count) < 0.01) for some in amounts])
    assert (limits < 0.01 * count).mean() <= 0.05
    assert most_lost(np.ones(count), np.zeros(count, bool)) == pytest.approx(-np.log(0.05))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ((", garage = 30", ""), "no price for the check garage"),
        (("garage = 30", "garage = 30, spy = 1"), "'spy', which is not under"),
        (('["Amount", "Age"]', '["Age"]'), "list that under intake"),
        (('amount = "Amount"', ""), "needs an amount column"),
        (("review = 400", "review = 0"), "money.review"),
    ],
)
def test_a_spec_in_money_must_price_everything(folder, tmp_path, change, said):
    task = shutil.copytree(folder / "task", tmp_path / "task")
    (task / "spec.toml").write_text(SPEC.replace(*change))
    with pytest.raises(ClaimcourtError, match=said):
        TableLine(task)


def test_a_stored_playbook_gives_on_any_machine_the_answers_that_it_first_gave(tmp_path):
    """`stored` was fitted once, to `claims(1_200, 0)` and a note on each, and is never regenerated."""
    stored = Path(__file__).with_name("stored")
    apply_playbook(stored, tmp_path, claims=stored / "decisions.csv")
    assert read(tmp_path / "decisions.csv") == read(stored / "decisions.csv")
