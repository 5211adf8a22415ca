import json

import pytest
from websockets.exceptions import InvalidStatus

from tests.server.wires import reset, rpc, socket

OPEN = {"/health", "/tasks", "/schema", "/metadata"}


def test_the_token_guards_every_route_but_those_that_describe_the_server(start):
    http = start(token="sesame")
    session_id = http.post("/reset", headers={"Authorization": "bearer sesame"}).json()["session_id"]
    for path, operations in http.get("/openapi.json").json()["paths"].items():
        for method in operations:
            for header in ("", "Bearer", "Bearer sesam", "Basic sesame"):
                response = http.request(
                    method, path, params={"session_id": session_id}, headers={"Authorization": header}
                )
                assert response.status_code == (200 if path in OPEN else 401), (method, path)
                assert "sesame" not in response.text
    for path in ("/state/", "/state%0A", "/%73tate"):
        assert http.get(path, params={"session_id": session_id}).status_code == 401


@pytest.mark.parametrize(
    ("path", "message", "field"),
    [("/ws", {"type": "state"}, '"step_count"'), ("/mcp", rpc("ping"), '"result"')],
)
def test_a_socket_needs_the_token(start, monkeypatch, path, message, field):
    monkeypatch.setenv("CLAIMCOURT_TOKEN", "sesame\n")
    http = start()
    with pytest.raises(InvalidStatus, match="401"):
        socket(http, path)
    with socket(http, path, additional_headers={"Authorization": "Bearer sesame"}) as ws:
        ws.send(json.dumps(message))
        assert field in ws.recv(30)


@pytest.mark.parametrize("origin", ["https://elsewhere.example", "http://127.0.0.1:1", "null"])
def test_a_page_of_another_site_cannot_drive_the_server(http, origin):
    assert http.post("/reset", headers={"Origin": origin, "Content-Type": "text/plain"}).status_code == 403
    with pytest.raises(InvalidStatus, match="403"):
        socket(http, origin=origin)


def test_the_servers_own_pages_can(http, url):
    assert http.post("/reset", headers={"Origin": url}).status_code == 200


def test_on_loopback_it_answers_only_to_its_own_names(start):
    http = start(hosts=["Court.example"])
    for host, status in [
        ("localhost:80", 200),
        ("[::1]:80", 200),
        ("court.example", 200),
        ("other.example", 403),
    ]:
        assert http.post("/reset", headers={"Host": host, "Origin": f"http://{host}"}).status_code == status
    reset(http)
