"""Running out of memory, told in a sentence."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil
import torch

from claimcourt.errors import ClaimcourtError

HEADROOM = 2**29
CGROUP = Path("/sys/fs/cgroup")
_ADVICE = (
    "Out of memory: lower --batch (--concurrency in eval) and run the command again, "
    "or start anew with a smaller model, fewer --generations or --layers, or --qlora."
)


def check_headroom() -> None:
    """Stop while there is still room to say why. The kernel would kill the process in silence."""
    if min(psutil.virtual_memory().available, _left_in_container()) < HEADROOM:
        raise ClaimcourtError(_ADVICE)


def _left_in_container() -> float:
    """Under the limit of cgroup v2, which psutil does not see. Cached files make way, so do not count."""
    try:
        limit = int((CGROUP / "memory.max").read_text())
    except (OSError, ValueError):  # no container, or the word "max"
        return math.inf
    used = dict(map(str.split, (CGROUP / "memory.stat").read_text().splitlines()))
    return limit - int(used["anon"]) - int(used["shmem"])


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ClaimcourtError(_ADVICE) from error
