import shlex

import pytest

from claimcourt.errors import ClaimcourtError
from claimcourt.lines.table.line import TableLine
from claimcourt.lines.table.store import PAYABLE
from claimcourt.tables.labels import UnnamedLabels
from tests.cli.commands import claimcourt
from tests.tables.tables import CASES, claims, imported

ROWS = claims()


def test_one_message_lists_every_unnamed_label_with_a_command_that_runs(tmp_path):
    out = tmp_path / "my task"
    with pytest.raises(ClaimcourtError) as refusal:
        claimcourt(
            "import --label Status --unpayable Denied --drop Town --out", out, CASES / "many_labels.csv"
        )
    sentence, command = str(refusal.value).splitlines()
    assert not out.exists()
    assert (
        "'Approved' (150), 'Legal-Denied' (40), 'Claim rejected' (30), 'Pending review' (20), "
        "'Not reviewed' (20), 'Closed without payment' (20)"
    ) in sentence
    claimcourt("", *shlex.split(command)[1:])
    line = TableLine(out)
    assert (line.rows[PAYABLE].sum(), len(line.rows), line.spec.shown) == (150, 340, ["Amount"])


@pytest.mark.parametrize("third", ["Abgelehnt", "Not approved", "Unsettled", "2"])
def test_a_third_label_is_never_guessed_to_be_payable_unless_it_says_so(tmp_path, third):
    with pytest.raises(UnnamedLabels) as refusal:
        imported(tmp_path, [*ROWS, ROWS[0] | {"Outcome": third}], payable=["Paid"])
    assert refusal.value.guesses == [(third, "unpayable", 1)]


def test_the_other_of_two_labels_is_payable_unless_it_sounds_like_a_refusal(tmp_path):
    rows = [row | {"Outcome": row["Outcome"].replace("Paid", "Closed - Denied")} for row in ROWS]
    with pytest.raises(UnnamedLabels, match="'Closed - Denied'"):
        imported(tmp_path, rows)
    assert imported(tmp_path, rows, payable=["closed - denied"])[0].labels[0].meaning == "payable"


def test_a_label_that_says_it_is_no_refusal_needs_no_naming(tmp_path):
    rows = [row | {"Outcome": row["Outcome"].replace("Paid", "Not denied")} for row in ROWS]
    assert imported(tmp_path, rows)[0].labels[0][:2] == ("Not denied", "payable")


def test_a_table_with_only_enough_claims_to_fit_is_refused(tmp_path):
    rows = [row | {"Outcome": ["Paid", "Denied"][index % 2]} for index, row in enumerate(ROWS[:10])]
    with pytest.raises(ClaimcourtError, match="none to test on"):
        imported(tmp_path, rows)
