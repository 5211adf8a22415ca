"""A table's test rows stay on the server unless the operator offers them."""

import re

import pytest

from claimcourt.env.catalog import Catalog
from claimcourt.lines.options import Options
from tests.server.wires import active, rpc, say, socket, stateless
from tests.tables.tables import claims, imported


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    line = imported(tmp_path_factory.mktemp("table"), claims())[1]
    return line, next(iter(line.tasks))


def claim_ids(table, split):
    line, task_id = table
    return {line.deal(Options(task_id=task_id, split=split), row).claim_id for row in range(line.size(split))}


@pytest.mark.parametrize(("split", "reason"), [("test", "--offer-test"), ("shift", "no shift")])
def test_every_transport_refuses_all_but_the_train_split(start, table, split, reason):
    http, options = start(Catalog([table[0]])), {"task_id": table[1], "split": split}
    assert reason in http.post("/reset", json=options).json()["detail"]
    assert reason in http.post("/reset", params=options).json()["detail"]
    script = {"options": options | {"seed": 0}}
    assert reason in http.post("/replay", json={"episodes": [script]}).json()["detail"]
    assert reason in http.post("/mcp", params=options, json=rpc("initialize")).json()["error"]["message"]
    assert reason in stateless(http, "tools/call", options | {"session_id": "a"}, name="open_claim").text
    assert active(http) == 0
    with socket(http) as ws:
        assert reason in say(ws, "reset", options)["data"]["message"]
    with socket(http, f"/mcp?task_id={table[1]}&split={split}") as ws:
        ws.send('{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "open_claim"}}')
        assert reason in ws.recv(30)


def test_no_seed_or_salt_reaches_past_the_train_split(start, table):
    http, size = start(Catalog([table[0]])), table[0].size("train")
    asked = [{"seed": seed, "salt": salt} for seed in (size, size + 9, 2**64 - 1) for salt in ("", "a", "b")]
    dealt = [http.post("/reset", json={"task_id": table[1], **options}).json() for options in asked]
    assert {reply["observation"]["claim_id"] for reply in dealt} <= claim_ids(table, "train")


@pytest.mark.parametrize(("offered", "split"), [(False, "train"), (True, "test")])
def test_the_page_deals_test_rows_only_where_they_are_offered(start, table, offered, split):
    http = start(Catalog([table[0]]), web=True, offer_test=offered)
    pages = [http.get("/", params={"seed": seed}, follow_redirects=True) for seed in range(3)]
    pages.append(http.post(pages[0].url, data={"task": table[1]}, follow_redirects=True))
    shown = {re.search(r"CLM-\w+", page.text)[0] for page in pages}
    assert shown <= claim_ids(table, split) - claim_ids(table, "train" if offered else "test")
