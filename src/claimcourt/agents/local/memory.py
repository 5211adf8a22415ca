"""Running out of memory, told in a sentence."""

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
    if psutil.virtual_memory().available < HEADROOM or _container_is_full():
        raise ClaimcourtError(_ADVICE)


def _container_is_full() -> bool:
    """By the limit of cgroup v2, which psutil does not see. Cached files make way, so do not count."""
    try:
        limit = int((CGROUP / "memory.max").read_text())
        used = dict(map(str.split, (CGROUP / "memory.stat").read_text().splitlines()))
        return limit - int(used["anon"]) - int(used["shmem"]) < min(HEADROOM, limit // 16)
    except (OSError, ValueError, KeyError):  # no container, or one whose limit is the word "max"
        return False


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ClaimcourtError(_ADVICE) from error
