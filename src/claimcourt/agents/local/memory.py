"""Running out of memory, told in a sentence."""

from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import torch

from claimcourt.errors import ClaimcourtError

HEADROOM = 2**29
_ADVICE = (
    "Out of memory: lower --batch (--concurrency in eval) and run the command again, "
    "or start anew with a smaller model, fewer --generations or --layers, or --qlora."
)


def check_headroom() -> None:
    """Stop while there is still room to say why. The kernel would kill the process in silence."""
    if psutil.virtual_memory().available < HEADROOM:
        raise ClaimcourtError(_ADVICE)


@contextmanager
def within_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise ClaimcourtError(_ADVICE) from error
