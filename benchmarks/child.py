"""What a new process costs."""

import json
import os
import subprocess
import sys
from time import perf_counter
from typing import NamedTuple


class Cost(NamedTuple):
    seconds: float
    cpu: float
    megabytes: float


def python(*arguments: object, refused: bool = False) -> Cost:
    # Through this small script, since a child's peak memory starts at its parent's.
    told = subprocess.run(
        [sys.executable, __file__, *map(str, arguments)], stdout=subprocess.PIPE, check=True
    )
    status, *cost = json.loads(told.stdout)
    assert bool(status) == refused, arguments
    return Cost(*cost)


def claimcourt(command: str, refused: bool = False) -> Cost:
    return python("-m", "claimcourt", *command.split(), refused=refused)


if __name__ == "__main__":
    began = perf_counter()
    with subprocess.Popen([sys.executable, *sys.argv[1:]], stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    print([status, perf_counter() - began, usage.ru_utime + usage.ru_stime, peak])
