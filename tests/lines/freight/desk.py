"""The three freight actions, as a user writes them."""

from claimcourt import Env


def start(task_id="freight_docket", **options):
    env = Env()
    env.reset(task_id=task_id, **options)
    return env


def request(name):
    return {"action_type": "request_document", "document_name": name}


def ask(question):
    return {"action_type": "ask_question", "question": question}


def submit(payout=3800, shares=(100, 0, 0), approved=True, **beside):
    names = ("carrier_liability_pct", "warehouse_liability_pct", "shipper_liability_pct")
    decision = {"approved": approved, "payout_usd": payout, **dict(zip(names, shares, strict=True))}
    return {"action_type": "submit_decision", "decision": decision, **beside}
