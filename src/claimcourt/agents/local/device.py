"""Which processor a model runs on, in which number format, and with which attention kernels."""

import os
from collections.abc import Collection
from contextlib import AbstractContextManager

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel

from claimcourt.errors import ClaimcourtError, unknown

_DTYPES = {"float32": torch.float32, "bfloat16": torch.bfloat16}


def best_device() -> torch.device:
    """An NVIDIA or AMD card, else Apple's GPU, which several processes cannot share, else the CPU."""
    present = {
        "cuda": torch.cuda.is_available(),
        "mps": torch.backends.mps.is_available() and os.environ.get("WORLD_SIZE", "1") == "1",
        "cpu": True,
    }
    kind = _chosen("CLAIMCOURT_DEVICE", present) or next(kind for kind in present if present[kind])
    if not present[kind]:
        raise ClaimcourtError(f"CLAIMCOURT_DEVICE is {kind}, but torch can use no such device here.")
    return torch.device(kind, int(os.environ.get("LOCAL_RANK", 0))) if kind == "cuda" else torch.device(kind)


def best_dtype() -> torch.dtype:
    """bf16 only where the hardware is known to have it: emulated, it is far slower than fp32."""
    if chosen := _chosen("CLAIMCOURT_DTYPE", _DTYPES):
        return _DTYPES[chosen]
    kind = best_device().type
    if kind == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = kind == "cpu" and any(map(torch.cpu.get_capabilities().get, ("amx_bf16", "avx512_bf16")))
    return torch.bfloat16 if native else torch.float32


def attention_backends() -> AbstractContextManager[object]:
    """All but cuDNN's, which an H100 prefers. It plans anew for each shape, and ours never repeat."""
    return sdpa_kernel([SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH])


def _chosen(variable: str, choices: Collection[str]) -> str | None:
    if (chosen := os.environ.get(variable)) and chosen not in choices:
        raise ClaimcourtError(unknown(variable, chosen, choices))
    return chosen
