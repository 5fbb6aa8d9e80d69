"""Multi-head self-attention without positions."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn

from eend.config import ModelConfig
from eend.model.dropout import Dropout
from eend.model.fast_paths import Linear

_SCORES_AT_ONCE = 1 << 20  # about what a CPU's cache holds


class SelfAttention(nn.Module):
    """Every frame attends to each ``key_stride``-th frame; in the paper that is all of them."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.num_heads, self.key_stride = config.num_heads, config.key_stride
        self.norm = nn.LayerNorm(config.width)
        self.query = Linear(config.width, config.width)
        self.key_value = Linear(config.width, 2 * config.width)
        self.out = Linear(config.width, config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, valid: Tensor | None) -> Tensor:
        """``x``: (batch, time, width). ``valid``: (batch, time), or None without padding."""
        x = self.norm(x)
        query = self.query(x).unflatten(-1, (self.num_heads, -1)).transpose(1, 2)
        key_value = self.key_value(x[:, :: self.key_stride].contiguous())
        key_value = key_value.unflatten(-1, (2, self.num_heads, -1)).permute(2, 0, 3, 1, 4)
        mask = None if valid is None else valid[:, None, None, :: self.key_stride].contiguous()
        if x.is_cpu:
            mixed = _InPieces.apply(query, key_value, mask, self.dropout)
        else:
            key, value = key_value.unbind()
            chance = self.dropout.chance
            mixed = nn.functional.scaled_dot_product_attention(query, key, value, mask, chance)
        return self.out(mixed.transpose(1, 2).flatten(2))


def _pieces(query: Tensor, key: Tensor) -> Iterator[tuple[slice, slice]]:
    """The items and the query frames of each piece."""
    batch, heads, time, _ = query.shape
    per_row = heads * key.shape[2]
    items, rows = (max(1, _SCORES_AT_ONCE // n) for n in (per_row * time, per_row))
    for item, row in product(range(0, batch, items), range(0, time, rows)):
        yield slice(item, item + items), slice(row, row + rows)


class _InPieces(torch.autograd.Function):
    """On a CPU, plain products of small pieces beat the fused kernel, which lacks dropout.

    Each result is written straight into the layout that the linear layers around it have.
    """

    @staticmethod
    def forward(
        ctx: Any, query: Tensor, key_value: Tensor, mask: Tensor | None, dropout: Dropout
    ) -> Tensor:
        (key, value), scale = key_value, query.shape[-1] ** -0.5
        mixed, saved = torch.empty_like(query), []
        for items, rows in _pieces(query, key):
            scores = (query[items, :, rows] * scale) @ key[items].mT
            if mask is not None:
                scores += mask[items].to(scores.dtype).log()
            weights = scores.softmax(-1)
            kept = dropout.mask(weights) if dropout.chance else None
            dropped = weights if kept is None else torch.mul(weights, kept, out=scores)
            mixed[items, :, rows] = dropped @ value[items]
            if any(ctx.needs_input_grad):
                saved += [weights, kept]
        ctx.save_for_backward(query, key_value, *saved)
        return mixed

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        query, key_value, *saved = ctx.saved_tensors
        (key, value), scale = key_value, query.shape[-1] ** -0.5
        of_query, of_key_value = torch.empty_like(query), torch.zeros_like(key_value)
        of_key, of_value = of_key_value
        pieces = zip(_pieces(query, key), saved[::2], saved[1::2], strict=True)
        for (items, rows), weights, kept in pieces:
            given = gradient[items, :, rows]
            of_value[items].add_((weights if kept is None else weights * kept).mT @ given)
            of_weights = given @ value[items].mT
            if kept is not None:
                of_weights *= kept
            of_scores = torch._softmax_backward_data(of_weights, weights, -1, weights.dtype)
            torch.mul(of_scores @ key[items], scale, out=of_query[items, :, rows])
            of_key[items].add_(of_scores.mT @ query[items, :, rows], alpha=scale)
        return of_query, of_key_value, None, None
