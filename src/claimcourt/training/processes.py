"""Keeping several processes in step. With one, each function does nothing."""

from typing import Any, TypeVar

import torch
from torch import distributed

T = TypeVar("T")


def average_gradients(model: Any) -> None:
    """The shared pass calls the model's body directly, so DDP's own hooks never fire."""
    if distributed.is_initialized():
        gradients = [weight.grad for weight in model.parameters() if weight.requires_grad]
        flat = torch.cat([gradient.ravel() for gradient in gradients])
        distributed.all_reduce(flat)
        flat /= distributed.get_world_size()
        for gradient, part in zip(gradients, flat.split([g.numel() for g in gradients]), strict=True):
            gradient.copy_(part.view_as(gradient))


def mean(value: float, device: torch.device) -> float:
    if not distributed.is_initialized():
        return value
    total = torch.tensor(value, dtype=torch.float64, device=device)
    distributed.all_reduce(total)
    return float(total) / distributed.get_world_size()


def joined(items: list[T]) -> list[T]:
    """Those of every process, in the order of the processes."""
    if not distributed.is_initialized():
        return items
    parts: list[list[T]] = [[] for _ in range(distributed.get_world_size())]
    distributed.all_gather_object(parts, items)
    return [item for part in parts for item in part]
