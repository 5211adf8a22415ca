"""Muon for many small matrices."""

from collections import defaultdict
from collections.abc import Iterable

import torch
from torch import Tensor


class BatchedMuon(torch.optim.Muon):
    """torch's update, with the matrices of one shape taken together and in their own number format.

    torch takes them one by one in bf16, which on a processor without it is a third of a short update.
    """

    def __init__(self, weights: Iterable[Tensor]) -> None:
        super().__init__(weights, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw")

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        (group,) = self.param_groups
        (a, b, c), momentum = group["ns_coefficients"], group["momentum"]
        alike: dict[torch.Size, list[tuple[Tensor, Tensor]]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None:
                average = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
                update = weight.grad.lerp(average.lerp_(weight.grad, 1 - momentum), momentum)
                wide = (weight.T, update.T) if weight.shape[0] > weight.shape[1] else (weight, update)
                alike[wide[0].shape].append(wide)
        for shape, pairs in alike.items():
            updates = torch.stack([update for _, update in pairs])
            updates /= updates.norm(dim=(1, 2), keepdim=True).clamp(min=group["eps"])
            for _ in range(group["ns_steps"]):
                gram = updates @ updates.mT
                updates = updates.baddbmm(gram.baddbmm(gram, gram, beta=b, alpha=c), updates, beta=a)
            for (weight, _), update in zip(pairs, updates, strict=True):
                weight.sub_(update, alpha=group["lr"] * 0.2 * shape[1] ** 0.5)
