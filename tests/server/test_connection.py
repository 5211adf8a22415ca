import socket
import time
from contextlib import suppress

import pytest

from claimcourt.env.catalog import Catalog
from claimcourt.lines.fraud.line import FraudLine
from claimcourt.server import connection
from tests.server import wires
from tests.server.running import CHECK

LIMIT = 0.3
WHOLE = b"GET /health HTTP/1.1\r\nHost: localhost\r\n\r\n"
HEAD = b"POST /reset HTTP/1.1\r\nHost: localhost\r\n"


@pytest.fixture(autouse=True)
def impatient(monkeypatch):
    monkeypatch.setattr(connection, "REQUEST_SECONDS", LIMIT)


@pytest.mark.parametrize(
    ("first", "drip"),
    [(b"", b""), (HEAD + b"X: ", b"x"), (HEAD + b"Content-Length: 9999\r\n\r\n", b" "), (WHOLE, b"\r\n")],
    ids=["silent", "endless header", "endless body", "blank lines after a request"],
)
def test_a_connection_that_never_finishes_a_request_is_dropped(start, first, drip):
    url = start().base_url
    with socket.create_connection((url.host, url.port), timeout=0.05) as client, suppress(ConnectionError):
        client.sendall(first)
        for _ in range(600):
            with suppress(TimeoutError):
                if not client.recv(4096):
                    return
            client.sendall(drip)
        pytest.fail("The connection is still open.")


def test_a_slow_step_and_a_silent_socket_are_not_dropped(start):
    http = start(Catalog([FraudLine(advocates=lambda side, papers: time.sleep(3 * LIMIT) or "At last.")]))
    with wires.socket(http) as ws:
        wires.say(ws, "reset")
        assert "At last." in wires.step(http, wires.reset(http), {"action_type": "convene_debate_panel"}).text
        assert wires.say(ws, "step", CHECK)["type"] == "observation"
