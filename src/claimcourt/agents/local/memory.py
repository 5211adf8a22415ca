"""How many tokens fit in memory, and running out of it, told in a sentence."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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


@dataclass
class Limits:
    """In tokens. The engines of one model share them, and lower them whenever memory runs out."""

    forward: int
    """In one forward pass."""
    backward: int = sys.maxsize
    """Whose activations are held together for a backward pass."""

    @classmethod
    def on(cls, device: torch.device) -> "Limits":
        return cls(1024 if device.type == "cpu" else 16_384)


def free_bytes(device: torch.device) -> int:
    if device.type == "cuda":
        unclaimed, total = torch.cuda.mem_get_info(device)
        allowed = int(total * torch.cuda.get_per_process_memory_fraction(device))
        ours = min(unclaimed + torch.cuda.memory_reserved(device), allowed)
        return ours - torch.cuda.memory_allocated(device)
    free = min(psutil.virtual_memory().available, _container()[0])
    if device.type == "mps":  # it has the machine's own memory, but may not take all of it
        free = min(free, torch.mps.recommended_max_memory() - torch.mps.current_allocated_memory())
    return int(free)


def check_headroom() -> None:
    """Raise while there is still room to do something about it. The kernel would kill the process."""
    free, limit = _container()
    if psutil.virtual_memory().available < HEADROOM or free < min(HEADROOM, limit // 16):
        raise torch.OutOfMemoryError


def _container() -> tuple[int, int]:
    """What is free under cgroup v2's limit, which psutil does not see, and that limit."""
    try:
        limit = int((CGROUP / "memory.max").read_text())
        used = dict(map(str.split, (CGROUP / "memory.stat").read_text().splitlines()))
        return limit - int(used["anon"]) - int(used["shmem"]), limit  # cached files make way
    except (OSError, ValueError, KeyError):  # no container, or one whose limit is the word "max"
        return sys.maxsize, sys.maxsize


def is_out_of_memory(error: Exception) -> bool:
    """Only CUDA's own allocator has a class for it. The others are cuBLAS, Apple's GPU and the CPU."""
    signs = ("CUBLAS_STATUS_ALLOC_FAILED", "out of memory", "DefaultCPUAllocator")
    return isinstance(error, torch.OutOfMemoryError) or any(sign in str(error) for sign in signs)


class Attempt:
    """`with Attempt() as attempt:` swallows running out of memory, unless it is the `last`.

    Try again after the block and not in a handler, where the traceback still holds the tensors.
    """

    failed = False

    def __init__(self, last: bool = False) -> None:
        self._last = last

    def __enter__(self) -> "Attempt":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        self.failed = isinstance(error, RuntimeError) and is_out_of_memory(error) and not self._last
        return self.failed


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if is_out_of_memory(error):
            raise ClaimcourtError(_ADVICE) from error
        raise
