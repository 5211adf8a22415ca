"""What a step costs in process, as a multiple of a JSON round trip of a 200-key dict. Target: 0.75.

An episode is one reset and five steps in `full` detail, each on a new seed. The fraud episodes take turns
through scripts that between them make every check. CPU time; each figure is the median over rounds of a
ratio to the yardstick timed in the same round.
"""

import json
from collections.abc import Callable, Iterator
from itertools import count
from statistics import median
from time import process_time
from typing import Any

from claimcourt import Env

ROUNDS, EPISODES, STEPS = 40, 120, 5
Script = list[dict[str, Any]]


def act(action_type: str, **parameters: Any) -> dict[str, Any]:
    return {"action_type": action_type, "parameters": parameters}


FRAUD: list[Script] = [
    [
        act("compare_documents", doc_id_a="DOC-002", doc_id_b="DOC-003"),
        act("lookup_policy_history"),
        act("verify_identity"),
        act("flag_fraud_signal", flag_id="procedure_mismatch", evidence="DOC-002 names other work."),
        act("deny_claim", reason="The report and the bill disagree.") | {"confidence": "MED"},
    ],
    [
        act("validate_document", doc_id="DOC-001"),
        act("query_historical_data"),
        act("verify_provider_registration"),
        act("estimate_payout", amount_inr=80_000),
        act("approve_claim") | {"confidence": 0.9},
    ],
    [
        act("validate_document", doc_id="DOC-004"),
        act("query_linked_claim"),
        act("request_information"),
        act("convene_debate_panel"),
        act("escalate_to_human") | {"confidence": "LOW"},
    ],
]
SHARES = {"carrier_liability_pct": 60, "warehouse_liability_pct": 40, "shipper_liability_pct": 0}
SUBMIT = act("submit_decision", decision={"approved": True, "payout_usd": 4000, **SHARES}) | {
    "confidence": 0.8
}


def freight_scripts(env: Env) -> list[Script]:
    """Between them, every document and topic on the line's menu."""
    checks = [dict(choice.action) for choice in env.catalog["freight_docket"].menu if choice.check]
    return [[*(checks * 2)[start : start + STEPS - 1], SUBMIT] for start in range(0, len(checks), STEPS - 1)]


def episodes(env: Env, scripts: list[Script], seeds: Iterator[int], **options: Any) -> Callable[[], None]:
    def play() -> None:
        for _ in range(EPISODES):
            seed = next(seeds)
            env.reset(seed=seed, **options)
            for action in scripts[seed % len(scripts)]:
                observation = env.step(action)
            assert observation.status == "decided"

    return play


def yardstick() -> None:
    d = {str(i): i for i in range(200)}
    for _ in range(EPISODES * STEPS):
        json.loads(json.dumps(d))


def seconds(work: Callable[[], None]) -> float:
    start = process_time()
    work()
    return process_time() - start


def main() -> None:
    env, seeds = Env(), count()
    cases = {
        "freight_docket": episodes(env, freight_scripts(env), seeds, task_id="freight_docket"),
        "docket, brief": episodes(env, FRAUD, seeds, detail="brief"),
        "docket, manual": episodes(env, FRAUD, seeds, manual=True),
        "docket, shift": episodes(env, FRAUD, seeds, split="shift"),
        "docket, test": episodes(env, FRAUD, seeds, split="test"),
        "contradictory_claim": episodes(env, FRAUD, seeds, task_id="contradictory_claim"),
        "hard identity fraud": episodes(env, FRAUD, seeds, fraud_type="identity_fraud", difficulty="hard"),
        "docket": episodes(env, FRAUD, seeds),
    }
    for play in cases.values():
        play()  # loads the plans and wordings
    rounds = {name: [] for name in cases}
    for _ in range(ROUNDS):
        for name, play in cases.items():
            rounds[name].append((seconds(play), seconds(yardstick)))
    for name, pairs in rounds.items():
        ratio = median(ours / theirs for ours, theirs in pairs)
        step = median(ours for ours, _ in pairs) / (EPISODES * STEPS)
        print(f"{name:<22}{step * 1e6:6.1f} us a step  {ratio:.3f}")
    print(f"step cost: {ratio:.3f}")


if __name__ == "__main__":
    main()
