"""What `claimcourt eval` costs at both ends of the scale, and how well it keeps an endpoint busy.

Targets: `--help` within 3x of importing NumPy, and ten episodes within 8x; 100,000 episodes under 500 MB,
with a report under 5 MB; and 90% of the ideal rate with 64 requests in flight against a 200 ms endpoint.
Name `start`, `scale` or `rate` to run only that part. Run it from the repository's root.
"""

import subprocess
import sys
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter

import child

from claimcourt.agents.endpoint import EndpointAgent
from claimcourt.evaluation.runner import Settings, evaluate

ROUNDS, MANY = 9, 100_000
IN_FLIGHT, DELAY, EPISODES = 64, 0.2, 1280
CHECKS = ["verify_identity", "lookup_policy_history", "query_historical_data", "request_information"]
ENDPOINT = f"""
from tests.endpoint import APPROVE, Endpoint, by_turn

model = by_turn(*({{"action_type": check}} for check in {CHECKS}), APPROVE)
with Endpoint(model, delay={DELAY}, record=False) as endpoint:
    print(endpoint.url, flush=True)
    input()
"""


def reference(episodes: int, out: Path) -> child.Cost:
    return child.python(
        "-m", "claimcourt", "eval", "--agent=reference", f"--episodes={episodes}", f"--out={out}"
    )


def start(folder: Path) -> None:
    reference(1, folder / "warm")  # the first run ever also solves the book
    commands = {
        "--help": lambda turn: child.claimcourt("--help"),
        "10 episodes and their report": lambda turn: reference(10, folder / str(turn)),
    }
    for name, run in commands.items():
        ratios = [run(turn).seconds / child.python("-c", "import numpy").seconds for turn in range(ROUNDS)]
        print(f"{name}: {median(ratios):.1f}x `import numpy`")


def scale(folder: Path) -> None:
    seconds, _, megabytes = reference(MANY, folder)
    report = (folder / "report.html").stat().st_size / 1e6
    print(f"{MANY:,} episodes: {seconds:.0f} s, {megabytes:.0f} MB at the peak, a report of {report:.2f} MB")


def rate(folder: Path) -> None:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", ENDPOINT], **pipes) as server:
        agent = EndpointAgent("mock", base_url=server.stdout.readline().strip(), concurrency=IN_FLIGHT)
        began = perf_counter()
        summary = evaluate(agent, Settings(agent="mock", episodes=EPISODES), folder)
        seconds = perf_counter() - began
        server.communicate("\n")
    requests = EPISODES * (len(CHECKS) + 1)
    assert summary.episodes.scored * summary.metrics["steps"].value == requests
    share = requests / seconds / (IN_FLIGHT / DELAY)
    print(f"{requests / seconds:.0f} requests a second, the report included: {share:.1%} of the ideal rate")


if __name__ == "__main__":
    for part in (start, scale, rate):
        if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
            with TemporaryDirectory() as folder:
                part(Path(folder))
