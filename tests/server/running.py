"""A real server on a free loopback port, and episodes to play on it."""

import socket
import threading
from contextlib import contextmanager

import uvicorn

from claimcourt import Env
from claimcourt.server.app import UVICORN, create_app


@contextmanager
def running(catalog=None, *, web=False, **settings):
    server = uvicorn.Server(uvicorn.Config(create_app(catalog, web=web, **settings), **UVICORN))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield url
        finally:
            server.should_exit = True
            thread.join()


CHECK = {"action_type": "verify_identity"}
APPROVE = {"action_type": "approve_claim", "confidence": 0.8}
PLAYS = {
    "docket": [{"action_type": "validate_document", "parameters": {"doc_id": "DOC-001"}}, CHECK, APPROVE],
    "freight_docket": [
        {"action_type": "request_document", "document_name": "delivery_receipt"},
        {"action_type": "ask_question", "question": "How was it packed?"},
        {
            "action_type": "submit_decision",
            "confidence": 0.7,
            "decision": {
                "approved": True,
                "payout_usd": 1000,
                "carrier_liability_pct": 100,
                "warehouse_liability_pct": 0,
                "shipper_liability_pct": 0,
            },
        },
    ],
}


def in_process(task_id, seed, **options):
    """The observations of `PLAYS[task_id]`, with no server."""
    env = Env()
    return [env.reset(task_id=task_id, seed=seed, **options), *map(env.step, PLAYS[task_id])]
