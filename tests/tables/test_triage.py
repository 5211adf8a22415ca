import csv
import json
from contextlib import nullcontext

import polars as pl
import pytest

from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.agents.local.adapter_info import ADAPTER_INFO, AdapterInfo
from claimcourt.agents.registry import load_agent
from claimcourt.errors import ClaimcourtError
from claimcourt.evaluation.runner import Settings, evaluate
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.store import CLAIM, ROWS, write_rows
from claimcourt.tables.triage import triage
from tests.cli.commands import claimcourt
from tests.endpoint import APPROVE, Endpoint, Reply
from tests.tables.tables import CASES, claims, imported, save

NEW = [{name: cell for name, cell in row.items() if name != "Outcome"} for row in claims(40, seed=1)]


def play(folder, out, agent="random", **settings):
    evaluate(load_agent("random"), Settings(agent=agent, task=str(folder / "task"), **settings), out)
    return out


def decisions(out):
    with (out / "decisions.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("triage")
    rows = claims(1_500)
    imported(folder, rows + rows[:300])
    claimcourt("eval", "--agent", "boosting", "--task", folder / "task", "--out", folder / "run")
    return folder


def test_the_certificate_counts_each_approved_claim_and_its_money_once(folder, tmp_path):
    result = triage(folder / "run", tmp_path, max_error=0.2)
    episodes = [json.loads(line) for line in (folder / "run/episodes.jsonl").read_text().splitlines()]
    distinct = {episode["intake"]: episode for episode in episodes}
    wrong = [intake for intake, e in distinct.items() if e["stated"] > result.threshold and not e["payable"]]
    amounts = [float(intake.split("Amount: ")[1].split()[0]) for intake in wrong]
    assert result.claims == len(distinct) < len(episodes)
    assert result.wrongly_approved == len(wrong) < 0.2 * result.approved
    assert result.money.wrongly_approved == pytest.approx(sum(amounts))
    assert result.automated > 0.3


def test_new_claims_come_back_whole_and_in_order_and_none_is_denied(folder, tmp_path):
    rows = [{"Memo": f'a "{index}",\nb', **row} for index, row in enumerate([*NEW, NEW[0]])]
    result = triage(folder / "run", tmp_path, max_error=0.2, claims=save(tmp_path / "new.csv", rows))
    routed = decisions(tmp_path)
    assert [{name: row[name] for name in rows[0]} for row in routed] == [
        {name: str(cell) for name, cell in row.items()} for row in rows
    ]
    assert {row["decision"] for row in routed} == {"approve", "review"}
    for row in routed:
        assert (row["decision"] == "approve") == (float(row["probability"]) > result.threshold)
        assert row["decision"] == "review" or float(row["Score"]) < 1.5


def test_a_past_claim_gets_the_probability_that_it_had_in_the_run(folder, tmp_path):
    episode = json.loads((folder / "run/episodes.jsonl").read_text().splitlines()[7])
    row = dict(field.split(": ") for field in reversed(episode["intake"].splitlines()))
    triage(folder / "run", tmp_path, claims=save(tmp_path / "new.csv", [row]))
    assert float(decisions(tmp_path)[0]["probability"]) == pytest.approx(episode["stated"], abs=1e-6)


def test_a_cell_that_a_spreadsheet_would_run_stays_text(folder, tmp_path):
    typed = ["=1+1", "@SUM(A1)", "+cmd|x", "-2+3", "\t=1", "-12.5", "-"]
    rows = [NEW[0] | {"=name": cell, "decision": "mine"} for cell in typed]
    triage(folder / "run", tmp_path, claims=save(tmp_path / "new.csv", rows))
    routed = decisions(tmp_path)
    assert [row["'=name"] for row in routed] == [*("'" + cell for cell in typed[:5]), *typed[5:]]
    assert (routed[0]["decision"], routed[0]["decision (2)"]) == ("mine", "review")


def test_a_claim_unlike_any_past_one_goes_to_a_person(folder, tmp_path):
    safe = NEW[0] | {"Score": -2}
    rows = [safe, safe | {"Amount": "a lot"}, safe | {"Town": ""}, safe | {"Town": "Poona"}]
    rows += [safe | {"Amount": 1_000_000}, *NEW]
    triage(folder / "run", tmp_path, max_error=0.2, claims=save(tmp_path / "new.csv", rows))
    assert [(row["decision"], row["note"][:15]) for row in decisions(tmp_path)[:5]] == [
        ("approve", ""),
        ("review", "'Amount' is not"),
        ("review", "'Town' is empty"),
        ("review", "'Town' has a va"),
        ("review", "'Amount' is abo"),
    ]
    assert all(float(row["probability"]) > 0.5 for row in decisions(tmp_path)[:5])


def test_a_batch_unlike_the_certified_claims_approves_nothing_and_names_the_column(folder, tmp_path):
    rows = [row | {"Score": row["Score"] - 2} for row in NEW]
    result = triage(folder / "run", tmp_path, max_error=0.2, claims=save(tmp_path / "new.csv", rows))
    assert (result.new_claims.approve, result.new_claims.unlike) == (0, ("Score",))
    assert {row["note"] for row in decisions(tmp_path)} == {
        "the batch is unlike the certified claims in 'Score'"
    }


def test_one_claim_with_almost_nothing_filled_in_goes_to_a_person(folder, tmp_path):
    row = dict.fromkeys(NEW[0], "") | {"Outcome": "Paid"}
    triage(folder / "run", tmp_path, max_error=0.2, claims=save(tmp_path / "new.csv", [row]))
    assert [(row["Outcome"], row["decision"]) for row in decisions(tmp_path)] == [("Paid", "review")]


@pytest.mark.parametrize("weights", ["adapter_model.safetensors", "model.safetensors"])
def test_a_model_may_move_but_not_change(folder, tmp_path, monkeypatch, weights):
    monkeypatch.setattr("claimcourt.agents.registry.load_agent", lambda name, **_: load_agent("random"))
    model, new = tmp_path / "model", save(tmp_path / "new.csv", NEW[:2])
    model.mkdir()
    (model / weights).write_text("as evaluated")
    run = play(folder, tmp_path / "run", f"hf:{model}", episodes=5)
    moved = model.rename(tmp_path / "moved")
    with pytest.raises(ClaimcourtError, match="--agent hf:FOLDER"):
        triage(run, tmp_path)
    claimcourt("triage", run, "--agent", f"hf:{moved}", "--claims", new, "--out", tmp_path)
    assert len(decisions(tmp_path)) == 2
    (moved / weights).write_text("trained again")
    with pytest.raises(ClaimcourtError, match="changed since the run"):
        triage(run, tmp_path, claims=new, agent=f"hf:{moved}")


def test_another_model_path_or_request_behind_the_same_name_routes_no_claim(folder, tmp_path):
    run, out, new = tmp_path / "run", tmp_path / "out", save(tmp_path / "new.csv", NEW[:3])
    with Endpoint([Reply(json.dumps(APPROVE), model=name) for name in "aaab"]) as endpoint:
        url = endpoint.url
        claimcourt(
            "eval --agent openai:m --episodes 2 --base-url", url, "--task", folder / "task", "--out", run
        )
        for other, reason in (
            ({"base_url": url.replace("/v1", "/v2")}, "differs in the path"),
            ({"agent": EndpointAgent("m", base_url=url, request={"reasoning_effort": "low"})}, "in request"),
            ({"base_url": url}, "now answers as 'b'"),
        ):
            with pytest.raises(ClaimcourtError, match=reason):
                triage(run, out, claims=new, **other)
    assert not out.exists()
    assert triage(run, out).identity.served_by == "a"


def test_a_release_that_words_claims_otherwise_routes_none_by_an_old_run(folder, tmp_path, monkeypatch):
    monkeypatch.setattr(TableLine, "instructions", lambda line, detail: "Pay everyone.")
    with pytest.raises(ClaimcourtError, match="wording"):
        triage(folder / "run", tmp_path, claims=save(tmp_path / "new.csv", NEW[:2]))


def test_with_too_few_claims_it_says_how_many_more_and_approves_none(folder, tmp_path):
    claimcourt(
        "eval", "--agent", "boosting", "--task", folder / "task", "--episodes", 60, "--out", tmp_path / "run"
    )
    new = save(tmp_path / "new.csv", NEW)
    said = claimcourt("triage", tmp_path / "run", "--max-error", 0.1, "--claims", new, "--out", tmp_path)
    more = json.loads((tmp_path / "triage.json").read_text())["more_claims"]
    assert "No threshold can be certified" in said and f"about {more:,} more" in said
    assert "not proof of fraud" in said
    assert {row["decision"] for row in decisions(tmp_path)} == {"review"}


def test_new_claims_go_to_the_runs_own_endpoint(folder, tmp_path):
    new = save(tmp_path / "new.csv", NEW[:3])
    with Endpoint(['{"action_type": "deny_claim", "confidence": 0.75}']) as endpoint:
        agent = ["--agent", "openai:m", "--base-url", endpoint.url, "--request", '{"seed": 1}']
        claimcourt("eval", *agent, "--task", folder / "task", "--episodes", 5, "--out", tmp_path / "run")
        with pytest.raises(ClaimcourtError, match="same --base-url"):
            triage(tmp_path / "run", tmp_path, claims=new)
        claimcourt("triage", tmp_path / "run", *agent[2:], "--claims", new, "--out", tmp_path)
    assert {request["seed"] for request in endpoint.requests} == {1}
    assert [row["probability"] for row in decisions(tmp_path)] == ["0.25"] * 3


def test_rows_used_in_fitting_certify_nothing(folder, tmp_path):
    with pytest.raises(ClaimcourtError, match="rows used in fitting"):
        triage(play(folder, tmp_path / "train", split="train", episodes=5), tmp_path)
    (tmp_path / ADAPTER_INFO).write_text(
        AdapterInfo(detail="brief", mode="menu", tables=("another",)).model_dump_json()
    )
    with pytest.raises(ClaimcourtError, match="fitted on another import"):
        triage(play(folder, tmp_path / "adapter", f"hf:{tmp_path}", episodes=5), tmp_path)


def test_a_table_may_move_but_not_change(tmp_path):
    imported(tmp_path, claims())
    run = play(tmp_path, tmp_path / "run", episodes=5)
    moved = (tmp_path / "task").rename(tmp_path / "moved")
    with pytest.raises(ClaimcourtError, match="--task"):
        triage(run, tmp_path)
    assert triage(run, tmp_path, task=moved, claims=save(tmp_path / "new.csv", NEW[:2])).claims == 5
    (moved / "spec.toml").write_text('format = 1\nintake = ["Town"]')
    with pytest.raises(ClaimcourtError, match="run eval again"):
        triage(run, tmp_path, task=moved)


def test_mistakes_are_named_and_no_file_of_the_users_is_lost(folder, tmp_path):
    with pytest.raises(ClaimcourtError, match="between 0 and 1"):
        triage(folder / "run", tmp_path, max_error=5)
    with pytest.raises(ClaimcourtError, match="lacks 'Amount', 'Score'"):
        triage(folder / "run", tmp_path, claims=save(tmp_path / "new.csv", [{"Day": "", "Town": "Pune"}]))
    mine = save(tmp_path / "decisions.csv", NEW)
    with pytest.raises(ClaimcourtError, match="choose another --out"):
        triage(folder / "run", tmp_path, claims=mine)


def test_the_sample_table_goes_from_import_to_a_certified_threshold(tmp_path):
    claimcourt("sample", tmp_path / "past.csv", "--rows", 3_000)
    said = claimcourt(
        "import", tmp_path / "past.csv", "--label", "Outcome", "--unpayable", "Denied", "--out", tmp_path
    )
    assert "gives the label away" in said.split("  Paid ")[1].splitlines()[0]
    claimcourt("eval", "--agent", "boosting", "--task", tmp_path, "--out", tmp_path / "run")
    assert "money wrongly approved" in claimcourt(
        "triage", tmp_path / "run", "--max-error", 0.1, "--out", tmp_path
    )


def test_a_training_runs_own_evaluation_is_of_the_adapter_beside_it(folder, tmp_path):
    after = play(folder, tmp_path / "model" / "after", "hf:model", label="after", episodes=5)
    info = AdapterInfo(detail="brief", mode="menu", tables=("another",))
    (tmp_path / "model" / ADAPTER_INFO).write_text(info.model_dump_json())
    with pytest.raises(ClaimcourtError, match="fitted on another import"):
        triage(after, tmp_path / "triage")


def boosted(folder, table, **options):
    _, line = imported(folder, table, **options)
    evaluate(load_agent("boosting"), Settings(agent="boosting", task=str(line.folder)), folder / "run")
    return folder / "run"


def test_copies_behind_an_index_certify_nothing(tmp_path):
    run = boosted(tmp_path, CASES / "index_hides_repeats.csv", label="Fraud", unpayable=["1"])
    result = triage(run, tmp_path, max_error=0.1)
    assert (result.claims, result.threshold) == (15, None)


@pytest.mark.parametrize("table", ["repeats.csv", "index_hides_repeats.csv"])
def test_the_intervals_of_an_eval_count_distinct_claims(tmp_path, table):
    run = boosted(tmp_path, CASES / table, label="Fraud", unpayable=["1"])
    summary = json.loads((run / "summary.json").read_text())
    assert "120 episodes are copies of 15 distinct claims" in summary["notes"][0]
    accuracy = summary["metrics"]["accuracy"]
    assert accuracy["high"] - accuracy["low"] > 0.35  # over 120 independent claims it is under 0.18


@pytest.mark.parametrize("missed", [True, False])
def test_a_format_1_table_is_refused_only_if_its_import_missed_copies(tmp_path, missed):
    _, line = imported(tmp_path, CASES / "index_hides_repeats.csv", label="Fraud", unpayable=["1"])
    rows = pl.read_parquet(line.folder / ROWS)
    if missed:
        rows = rows.with_columns(pl.int_range(pl.len()).alias(CLAIM))
    write_rows(line.folder / ROWS, rows, line.layout.model_copy(update={"format": 1}))
    with pytest.raises(ClaimcourtError, match=r"350 copies .* import the table") if missed else nullcontext():
        assert triage(play(tmp_path, tmp_path / "run"), tmp_path / "triage").claims == 15


def test_where_fraud_is_rare_the_limit_is_lower_and_one_that_needs_no_screening_is_refused(tmp_path):
    run = boosted(tmp_path, CASES / "rare_fraud.csv", label="Result", unpayable=["Fraud"], date="Received")
    result = triage(run, tmp_path, claims=CASES / "rare_fraud_new.csv")
    assert result.max_error == pytest.approx(result.unpayable_rate / 2, rel=0.05)
    assert (result.threshold, result.more_claims, result.new_claims.approve) == (None, None, 0)
    assert "Only 0.8% of them are unpayable" in claimcourt("triage", run, "--out", tmp_path / "again")
    with pytest.raises(ClaimcourtError, match="5% needs no screening"):
        triage(run, tmp_path / "lax", max_error=0.05)


def test_nine_frauds_in_a_random_split_import_and_certify_nothing(tmp_path):
    run = boosted(tmp_path, CASES / "rare_fraud.csv", label="Result", unpayable=["Fraud"])
    result = triage(run, tmp_path, claims=CASES / "rare_fraud_new.csv")
    assert (result.threshold, result.new_claims.approve) == (None, 0)


def test_the_limit_is_five_percent_where_many_claims_are_unpayable(folder, tmp_path):
    assert triage(folder / "run", tmp_path).max_error == 0.05


def test_paying_everything_is_not_certified_because_the_latest_claims_are_cleaner(tmp_path):
    rows = [row | {"Outcome": "Paid"} if row["Day"].month > 8 else row for row in claims(720)]
    with pytest.raises(ClaimcourtError, match=r"needs no screening.* 0% of the test claims"):
        triage(boosted(tmp_path, rows, date="Day", keep=["Day"]), tmp_path)


def test_an_estimated_payout_is_the_amount(tmp_path):
    run = boosted(tmp_path, CASES / "payout.csv", label="fraud", unpayable=["1"])
    assert triage(run, tmp_path, claims=CASES / "payout_new.csv").money.column == "est_payout"
    assert decisions(tmp_path)[0]["note"] == "'est_payout' is above that of any past claim"


@pytest.mark.parametrize("options", [{}, {"amount": "Betrag", "drop": ["Betrag"]}], ids=["unknown", "hidden"])
def test_a_huge_claim_goes_to_a_person_whatever_its_column_is_called(tmp_path, options):
    rows = [{"Betrag": row.pop("Amount"), "Year": 2023 + i % 2} | row for i, row in enumerate(claims(900))]
    run, safe = boosted(tmp_path, rows, **options), rows[0] | {"Score": -2, "Year": 2025}
    triage(run, tmp_path, max_error=0.25, claims=save(tmp_path / "new.csv", [safe, safe | {"Betrag": 10**6}]))
    assert [(row["decision"], row["note"][:8]) for row in decisions(tmp_path)] == [
        ("approve", ""),
        ("review", "'Betrag'"),
    ]


def test_a_code_is_the_same_with_a_decimal_point(tmp_path):
    rows = [row | {"Zip": f"{90_210 + (row['Score'] > 1)}.0"} for row in claims()]
    new = save(tmp_path / "new.csv", [NEW[0] | {"Zip": code} for code in ("90210", "90210.0")])
    triage(boosted(tmp_path, rows), tmp_path, claims=new)
    plain, pointed = decisions(tmp_path)
    assert (plain["probability"], plain["note"]) == (pointed["probability"], "")


def test_decisions_are_replaced_only_by_those_on_the_same_claims(folder, tmp_path):
    run, new, written = folder / "run", tmp_path / "new.csv", tmp_path / "decisions.csv"
    triage(run, tmp_path, claims=save(new, NEW[:20]))
    triage(run, tmp_path, claims=save(tmp_path / "copy.csv", NEW[:20]), max_error=0.2)
    yesterday = written.read_bytes()
    for today in (save(new, NEW[20:]), None, written):
        with pytest.raises(ClaimcourtError, match="not its repeat"):
            triage(run, tmp_path, claims=today)
    assert written.read_bytes() == yesterday
    written.write_bytes(yesterday.replace(b"review", b"paid after a call"))
    with pytest.raises(ClaimcourtError, match="has your edits"):
        triage(run, tmp_path, claims=tmp_path / "copy.csv")


def test_a_certificate_of_format_1_is_known_as_ours_and_its_decisions_are_kept(folder, tmp_path):
    new = save(tmp_path / "new.csv", NEW[:2])
    fields = triage(folder / "run", tmp_path, claims=new).model_dump(
        exclude=dict.fromkeys(["unpayable_rate", "unpayable_rate_in_test", "weights", "identity"], True)
        | {"new_claims": {"claims_digest", "decisions_digest"}}
    )
    (tmp_path / "triage.json").write_text(json.dumps(fields | {"format": 1}))
    with pytest.raises(ClaimcourtError, match="not its repeat"):
        triage(folder / "run", tmp_path, claims=new)


def test_a_run_with_failed_episodes_certifies_nothing(folder, tmp_path):
    run = play(folder, tmp_path / "run", episodes=5)
    *scored, last = (run / "episodes.jsonl").read_text().splitlines(keepends=True)
    lost = json.loads(last)
    failure = {"seed": lost["seed"], "reason": "timed out", "usage": lost["usage"]}
    (run / "failures.jsonl").write_text(json.dumps(failure) + "\n")
    assert triage(run, tmp_path).threshold is None  # it was played again since
    (run / "episodes.jsonl").write_text("".join(scored))
    with pytest.raises(ClaimcourtError, match="1 failed episodes"):
        triage(run, tmp_path)
