from pathlib import Path

import pytest

from claimcourt import ClaimcourtError, Env
from claimcourt.env.catalog import Catalog
from claimcourt.env.sources import open_task
from claimcourt.lines.options import Options
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.spec import Spec
from claimcourt.lines.table.store import PAYABLE
from claimcourt.server.offer import offered
from tests.tables.tables import claims, imported

SPEC = 'format = 1\nintake = ["town", "Day"]\n[checks]\nfile = ["Amount", "Score"]'
CHECK = {"action_type": "run_check", "check": "file"}


@pytest.fixture
def folder(tmp_path):
    _, line = imported(tmp_path, [row | {"Leak": f"so {row['Outcome']}"} for row in claims()])
    (line.folder / "spec.toml").write_text(SPEC)
    return line.folder


def test_columns_show_where_the_spec_puts_them_and_a_check_has_its_price(folder):
    env = Env(Catalog([TableLine(folder)]))
    intake = env.reset(task_id="task", seed=0).message
    assert [field.split(":")[0] for field in intake.splitlines()] == ["Town", "Day"]
    assert env.step(CHECK).message.startswith("Amount: ")
    assert env.step(CHECK).message == "Nothing new."
    assert "choose from file" in env.step(CHECK | {"check": "Leak"}).message
    end = env.step({"action_type": "approve_claim", "confidence": 0.9}).metadata
    assert end["score"] == pytest.approx((1 - 0.01 if end["payable"] else -0.5 - 0.81) - 2 * 0.015 - 0.02)
    assert end["posterior"] is None


@pytest.mark.parametrize("detail", ["full", "brief"])
def test_nothing_shown_depends_on_the_label_or_a_left_out_column(folder, detail):
    line, flipped = TableLine(folder), TableLine(folder)
    flipped.rows = line.rows.with_columns(~line.rows[PAYABLE])
    for seed in range(20):
        seen = []
        for env in (Env(Catalog([line])), Env(Catalog([flipped]))):
            shown = env.reset(task_id="task", seed=seed, detail=detail), env.step(CHECK)
            seen.append("".join(observation.model_dump_json() for observation in shown))
        assert seen[0] == seen[1]
        assert "Paid" not in seen[0] and "Denied" not in seen[0]


def test_seeds_deal_each_row_of_a_split_once_and_then_wrap(folder):
    line = TableLine(folder)
    env = Env(Catalog([line]))

    def dealt(split, seeds, **options):
        return [env.reset(task_id="task", split=split, seed=seed, **options).claim_id for seed in seeds]

    train, test = (dealt(split, range(line.size(split))) for split in ("train", "test"))
    assert len({*train, *test}) == 300
    assert dealt("test", [len(test) + 3]) == [test[3]]
    assert sorted(dealt("test", range(len(test)), salt="mine")) == sorted(test)
    with pytest.raises(ClaimcourtError, match="no shift"):
        dealt("shift", [0])


def test_the_digest_follows_what_is_shown_and_not_comments(folder):
    digests = []
    for spec in (SPEC, f"# mine\n{SPEC}", SPEC.replace(', "Score"', "")):
        (folder / "spec.toml").write_text(spec)
        digests.append(TableLine(folder).digest)
    assert digests[0] == digests[1] != digests[2]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("town", "Twon"), "'Twon'; choose from 'Day', 'Town'"),
        (("town", "outcome"), "the label"),
        (("town", "Score"), "'Score' twice"),
        (("intake", "intakes"), "'intakes' is not a known name"),
        (("format = 1", 'format = 1\namount = "Town"'), "not numbers"),
        (("format = 1", "format = 3"), "format"),
    ],
)
def test_a_mistake_in_the_spec_is_named(folder, edit, message):
    (folder / "spec.toml").write_text(SPEC.replace(*edit))
    with pytest.raises(ClaimcourtError, match=message):
        TableLine(folder)


def test_a_new_field_of_the_spec_leaves_a_stored_tables_digest_alone(monkeypatch):
    class Later(Spec):
        price: float = 0.015

    monkeypatch.setattr("claimcourt.lines.table.spec.Spec", Later)
    line = TableLine(Path(__file__).parents[2] / "stored/0.1.0/table")
    assert (line.spec.price, line.digest) == (0.015, "2437072b775279ac")
    assert line.spec.model_copy(update={"price": 1.0}).terms != line.spec.terms


def test_the_rows_of_one_claim_say_that_they_are_copies(tmp_path):
    _, line = imported(tmp_path, claims(100) * 3)
    cases = [line.deal(Options(split="test"), seed) for seed in range(line.size("test"))]
    assert len(cases) == 90
    assert len({case.repeats for case in cases}) == len({(c.repeats, c.intake()) for c in cases}) == 30


@pytest.mark.parametrize(("name", "owner"), [("docket", "fraud"), ("fraud_detection", "freight")])
def test_a_folder_named_like_a_built_in_task_neither_is_nor_replaces_it(folder, monkeypatch, name, owner):
    monkeypatch.chdir(folder.parent)
    Path(name).mkdir()  # as a run's folder may be named
    assert open_task(name)[0][name].name == owner
    folder.replace(name)
    with pytest.raises(ClaimcourtError, match=f"both a built-in task and a table.* ./{name}"):
        open_task(name)
    assert open_task(f"./{name}")[1] == f"{name}_table"
    served = offered(tasks=[f"./{name}"])
    assert (served[name].name, served[f"{name}_table"].name) == (owner, "table")
    with pytest.raises(ClaimcourtError, match=f"a task of the {owner} line"):
        Catalog([TableLine(name)])


def test_a_brief_chat_tells_the_payoffs_and_which_value_is_which(folder):
    rules = TableLine(folder).rules("brief")
    assert "approve_claim earns +1" in rules and "costs 0.015" in rules and "file: Amount|Score" in rules
