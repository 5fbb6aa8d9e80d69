"""Muon (Jordan et al., 2024), on all matrices of one shape at once.

It computes what ``torch.optim.Muon`` does with ``adjust_lr_fn="match_rms_adamw"``, in a few
batched products, and can skip a step without the host having to know.
"""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)


def _orthogonalize(x: Tensor) -> Tensor:
    """Bring the singular values of (matrices, rows, columns) near to 1."""
    if x.shape[1] > x.shape[2]:
        return _orthogonalize(x.mT).mT
    a, b, c = _NEWTON_SCHULZ
    x = x / x.norm(dim=(1, 2), keepdim=True).clamp(min=1e-7)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """As with fused Adam, a step changes nothing if ``found_inf`` holds 1."""

    def __init__(self, matrices: Iterable[Tensor], weight_decay: float, dtype: torch.dtype) -> None:
        by_shape = defaultdict(list)
        for matrix in matrices:
            by_shape[matrix.shape].append(matrix)
        groups = [{"params": same} for same in by_shape.values()]
        super().__init__(groups, {"lr": 0.0, "weight_decay": weight_decay})
        self.dtype = dtype
        self.found_inf = torch.zeros(())

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        taken = 1 - self.found_inf
        for group in self.param_groups:
            matrices = group["params"]  # a convolution's has a row for each output channel
            gradients = torch.stack([matrix.grad for matrix in matrices]).nan_to_num_(0, 0, 0)
            state = self.state[matrices[0]]
            if not state:
                state["momentum"] = torch.zeros_like(gradients)
            state["momentum"].lerp_(gradients, taken * (1 - _MOMENTUM))
            nesterov = gradients.lerp_(state["momentum"], _MOMENTUM).flatten(2)
            direction = _orthogonalize(nesterov.to(self.dtype)).reshape(gradients.shape)
            change = torch.stack(matrices).mul_(group["weight_decay"])
            change.add_(direction, alpha=0.2 * max(nesterov.shape[1:]) ** 0.5).mul_(taken)
            torch._foreach_sub_(matrices, change.unbind(), alpha=group["lr"])
