"""What an unseen book costs, in CPU time. Targets for drawing and planning one: 5, 20 and 200 ms.

`reset` draws the book and writes its manual in `full`. The book is planned when the claim is first priced.
Memory is the process's after the first third of the claims, and after all of them.
"""

from itertools import pairwise
from statistics import fmean
from time import process_time

import psutil

from claimcourt import Env
from claimcourt.world.planner import solve

CLAIMS = {"books_easy": 3000, "books_medium": 1500, "books_hard": 300}


def measure(task: str, claims: int) -> None:
    env, rows, memory = Env(), [], []
    for seed in range(claims):
        marks = [process_time()]
        env.reset(task_id=task, seed=seed)
        marks.append(process_time())
        case = env.episode.case
        case.plan.ending(case.findings)
        marks.append(process_time())
        for choice in env.episode.line.menu[:4]:
            env.step(choice.action)
        env.step({"action_type": "approve_claim", "confidence": 0.7})
        marks.append(process_time())
        rows.append([1000 * (end - start) for start, end in pairwise(marks)])
        if seed + 1 in (claims // 3, claims):
            memory.append(psutil.Process().memory_info().rss / 2**20)
    start = process_time()
    for seed in range(claims // 30):
        solve(env.start(env.episode.options.model_copy(update={"seed": seed})).case.plan.world)
    general = 1000 * (process_time() - start) / (claims // 30)
    reset, plan, steps = map(fmean, zip(*rows, strict=True))
    slow = sorted(row[0] + row[1] for row in rows)[int(0.99 * claims)]
    print(
        f"{task:<13} reset {reset:.2f} ms, plan {plan:.2f}, both {reset + plan:.2f} (p99 {slow:.2f}; "
        f"{general:.2f} node by node), a step {steps / 5:.3f}; memory {memory[0]:.0f} then {memory[1]:.0f} MB"
    )


if __name__ == "__main__":
    for task, claims in CLAIMS.items():
        measure(task, claims)
