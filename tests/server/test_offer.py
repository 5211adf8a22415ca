import pytest

from claimcourt import ClaimcourtError
from claimcourt.env.sources import open_task
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.server.offer import offered, watched
from examples.loans.line import Loans
from tests.world.books import edited

LOANS = "py:examples.loans.line:Loans"


def test_the_operators_book_and_advocate_go_on_the_same_line(tmp_path, url):
    book = edited(FraudLine, tmp_path, {"cost = 0.01": "cost = 0.02"})
    line = offered([book], advocate="model", base_url=url)["docket"]
    assert line.digest != FraudLine().digest
    assert line.waits("convene_debate_panel")
    with pytest.raises(ClaimcourtError, match="both"):
        offered([book, book])


def test_an_added_line_takes_the_operators_book(tmp_path):
    book = edited(Loans, tmp_path, {"cost = 0.06": "cost = 0.09"})
    assert offered([book], [LOANS, "docket"])["loans"].book.checks["visit"].cost == 0.09
    with pytest.raises(ClaimcourtError, match="both"):
        offered(tasks=[LOANS, LOANS])
    with pytest.raises(ClaimcourtError, match="Unknown task 'nowhere'"):
        offered(tasks=["nowhere"])


def test_only_a_space_offers_the_model_in_its_secrets(monkeypatch, url):
    monkeypatch.setenv("MODEL_NAME", "org/model")
    monkeypatch.setenv("API_BASE_URL", url)
    monkeypatch.delenv("SPACE_ID", raising=False)
    assert watched() == {}
    monkeypatch.setenv("SPACE_ID", "org/space")
    assert list(watched()) == ["org/model"]


def test_an_endpoints_address_is_for_the_agents_that_have_one(url):
    assert list(watched(["rules", "openai:model"], url)) == ["rules", "openai:model"]


class Ours(FraudLine):
    pass


def test_a_book_never_replaces_an_added_line_in_silence():
    task = f"py:{__file__}:Ours"
    with pytest.raises(ClaimcourtError, match="both for the task docket"):
        offered([FraudLine.shipped_book], [task])
    with pytest.raises(ClaimcourtError, match="is for fraud tasks"):
        open_task(task, FraudLine.shipped_book)
