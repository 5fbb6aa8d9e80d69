"""Dropout whose masks cost a CPU next to nothing."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor, nn

_SHIFTS = 1 << 18


@lru_cache(maxsize=16)
def _pool(probability: float, values: tuple[float, float], dtype: torch.dtype, size: int) -> Tensor:
    """Independent draws: the first value where a unit is kept, and otherwise the second."""
    generator = torch.Generator().manual_seed(0)
    kept = torch.rand(size, generator=generator) >= probability
    return torch.where(kept, *values).to(dtype)


class _AddMasked(torch.autograd.Function):
    """``addcmul``, whose own gradient makes a needless copy of the mask."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, branch: Tensor, mask: Tensor) -> Tensor:
        ctx.mask = mask
        return x.addcmul(branch, mask)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        return gradient, gradient * ctx.mask, None


class Dropout(nn.Module):
    """On a CPU, drawing a mask costs more than the layer before it. So there, each mask is a
    window at a random place in a pool of flags that is drawn once."""

    def __init__(self, probability: float) -> None:
        super().__init__()
        self.probability = probability

    @property
    def chance(self) -> float:
        return self.probability if self.training else 0.0

    def is_pooled(self, x: Tensor) -> bool:
        return x.is_cpu and self.chance > 0

    def mask(self, x: Tensor, kept: float = 1.0, dropped: float = 0.0) -> Tensor:
        """For a tensor on the CPU. The value ``kept`` is scaled up to make good the loss."""
        values = kept / (1 - self.probability), dropped
        pool = _pool(self.probability, values, x.dtype, 1 << (x.numel() + _SHIFTS).bit_length())
        start = int(torch.randint(_SHIFTS, ()))
        return pool[start : start + x.numel()].view(x.shape)

    def forward(self, x: Tensor) -> Tensor:
        if self.is_pooled(x):
            return x * self.mask(x)
        return nn.functional.dropout(x, self.chance) if self.chance else x

    def add(self, x: Tensor, branch: Tensor, weight: float = 1.0) -> Tensor:
        """``x + weight * dropout(branch)``, in one pass."""
        if self.is_pooled(x):
            return _AddMasked.apply(x, branch, self.mask(branch, weight))
        return x.add(self(branch), alpha=weight)
