import pytest

from claimcourt import ClaimcourtError
from claimcourt.lines.fraud.line import FraudLine
from examples.loans.line import Loans
from tests.cli.commands import claimcourt
from tests.world.books import edited


def test_the_shipped_books_are_shown_with_their_figures():
    fraud, freight = claimcourt("book").split("freight book: ")
    assert fraud.split()[3:6] == ["reference", "reward", "0.631"]
    assert fraud.endswith("\n  acceptable\n\n") and freight.endswith("\n  acceptable\n\n")


def test_a_new_lines_book_can_be_tuned_before_it_has_words(tmp_path):
    figures = claimcourt("book py:examples.loans.line:Loans").splitlines()[1:]
    assert claimcourt("book", Loans.shipped_book).splitlines()[1:] == figures
    dear = claimcourt("book", edited(Loans, tmp_path, {"cost = 0.06": "cost = 9", "cost = 0.02": "cost = 9"}))
    assert "MISSED" in dear and "not acceptable" in dear


def test_a_misspelt_line_is_not_mistaken_for_a_new_one_in_silence(tmp_path):
    with pytest.raises(ClaimcourtError, match="'frod', and not of fraud or freight"):
        claimcourt("book", edited(FraudLine, tmp_path, {'"fraud"': '"frod"'}))
