"""What a step costs in process, as a multiple of a JSON round trip of a 200-key dict. Target: 0.75.

An episode is one reset and five steps in `full` detail, each on a new seed. The fraud episodes take turns
through scripts that between them make every check. CPU time; each round gives a ratio to the yardstick timed
just after it. A cold figure is the mean of such ratios, and a warm one is their median.

Layouts are composed when first drawn, and dates, beliefs and the reference's routes are remembered, so a new
process is slower. Cold is a case's first 4,800 episodes, and warm is from episode 24,000 on. The first three
cases start with no layouts; the others find those of the first.
"""

import json
from collections.abc import Callable, Iterator
from itertools import count
from statistics import fmean, median
from time import process_time
from typing import Any

from claimcourt import Env

ROUNDS, EPISODES, STEPS = 40, 120, 5
WARM_UP = 160  # rounds between the cold ones and the warm ones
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


def timed(play: Callable[[], None]) -> list[tuple[float, float]]:
    return [(seconds(play), seconds(yardstick)) for _ in range(ROUNDS)]


def main() -> None:
    cases = {
        "docket": (FRAUD, {}),
        "docket, test": (FRAUD, {"split": "test"}),
        "freight_docket": (freight_scripts(Env()), {"task_id": "freight_docket"}),
        "docket, brief": (FRAUD, {"detail": "brief"}),
        "docket, manual": (FRAUD, {"manual": True}),
        "docket, shift": (FRAUD, {"split": "shift"}),
        "contradictory_claim": (FRAUD, {"task_id": "contradictory_claim"}),
        "hard identity fraud": (FRAUD, {"fraud_type": "identity_fraud", "difficulty": "hard"}),
    }
    costs = {}
    for name, (scripts, options) in cases.items():
        env = Env()
        env.reset(**options)  # loads the plan
        play = episodes(env, scripts, count(), **options)
        cold = fmean(ours / theirs for ours, theirs in timed(play))
        for _ in range(WARM_UP):
            play()
        warm = timed(play)
        costs[name] = median(ours / theirs for ours, theirs in warm)
        step = median(ours for ours, _ in warm) / (EPISODES * STEPS)
        print(f"{name:<22}cold {cold:.3f}  warm {costs[name]:.3f} {step * 1e6:6.1f} us a step")
    print(f"step cost: {costs['docket']:.3f}")


if __name__ == "__main__":
    main()
