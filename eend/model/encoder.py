"""The Transformer block and the Conformer block, with their dropout and self-attention."""

from functools import lru_cache

import torch
from torch import Tensor, nn

from eend.config import ModelConfig
from eend.model.depthwise import depthwise_over_time
from eend.model.fast_paths import Linear

_SHIFTS = 1 << 22


@lru_cache(maxsize=8)
def _pool(probability: float, dtype: torch.dtype, size: int) -> Tensor:
    """Independent scaled keep flags."""
    generator = torch.Generator().manual_seed(0)
    kept = torch.rand(size, generator=generator) >= probability
    return kept.to(dtype).mul_(1 / (1 - probability))


class Dropout(nn.Module):
    """On a CPU, drawing a mask costs more than the layer before it. So there, each mask is a
    window at a random place in a pool of flags that is drawn once."""

    def __init__(self, probability: float) -> None:
        super().__init__()
        self.probability = probability

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not self.probability:
            return x
        if x.device.type != "cpu":
            return nn.functional.dropout(x, self.probability)
        pool = _pool(self.probability, x.dtype, 1 << (x.numel() + _SHIFTS).bit_length())
        start = int(torch.randint(_SHIFTS, ()))
        return x * pool[start : start + x.numel()].view(x.shape)


_SCORES_AT_ONCE = 1 << 20  # about what a CPU's cache holds


class SelfAttention(nn.Module):
    """A residual branch: norm, multi-head attention without positions, projection, dropout.

    Every frame attends to each ``key_stride``-th frame; in the paper that is all of them.
    """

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
        parts = self.query(x), *self.key_value(x[:, :: self.key_stride].contiguous()).chunk(2, -1)
        query, key, value = (p.unflatten(-1, (self.num_heads, -1)).transpose(1, 2) for p in parts)
        mask = None if valid is None else valid[:, None, None, :: self.key_stride].contiguous()
        if x.device.type == "cpu":
            mixed = self._attend_in_pieces(query, key, value, mask)
        else:
            chance = self.dropout.probability if self.training else 0.0
            mixed = nn.functional.scaled_dot_product_attention(query, key, value, mask, chance)
        return self.dropout(self.out(mixed.transpose(1, 2).flatten(2)))

    def _attend_in_pieces(
        self, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None
    ) -> Tensor:
        """On a CPU, plain products of small pieces beat the fused kernel, which lacks dropout."""
        _, heads, time, size = query.shape
        per_row = heads * key.shape[2]
        items, rows = (max(1, _SCORES_AT_ONCE // n) for n in (per_row * time, per_row))
        tensors = query * size**-0.5, key.contiguous(), value.contiguous()
        mixed = []
        for index, (q, k, v) in enumerate(zip(*(t.split(items) for t in tensors), strict=True)):
            bias = None if mask is None else mask.split(items)[index].to(q.dtype).log()
            pieces = [self._attend(some, k, v, bias) for some in q.split(rows, 2)]
            mixed.append(pieces[0] if len(pieces) == 1 else torch.cat(pieces, 2))
        return torch.cat(mixed)

    def _attend(self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor | None) -> Tensor:
        scores = query @ key.mT
        if bias is not None:
            scores += bias
        return self.dropout(scores.softmax(-1)) @ value


class FeedForward(nn.Module):
    def __init__(self, config: ModelConfig, activation: nn.Module) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.up = Linear(config.width, config.feed_forward)
        self.activation = activation
        self.down = Linear(config.feed_forward, config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor) -> Tensor:
        return self.dropout(self.down(self.dropout(self.activation(self.up(self.norm(x))))))


class Convolution(nn.Module):
    """Pointwise, GLU, depthwise, norm, Swish, pointwise.

    The norm is LayerNorm, so an item's output depends neither on padding nor on its batch.
    """

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        width = config.width
        self.norm = nn.LayerNorm(width)
        self.gate = Linear(width, 2 * width)
        self.depthwise = nn.Conv1d(width, width, config.kernel_size, groups=width, bias=False)
        self.inner_norm = nn.LayerNorm(width)
        self.out = Linear(width, width)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, valid: Tensor | None) -> Tensor:
        x = nn.functional.glu(self.gate(self.norm(x)))
        if valid is not None:
            x = x * valid[..., None]
        x = depthwise_over_time(x, self.depthwise.weight)
        return self.dropout(self.out(nn.functional.silu(self.inner_norm(x))))


class TransformerBlock(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.attention = SelfAttention(config)
        self.feed_forward = FeedForward(config, nn.ReLU())

    def forward(self, x: Tensor, valid: Tensor | None) -> Tensor:
        x = x + self.attention(x, valid)
        return x + self.feed_forward(x)


class ConformerBlock(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.first_feed_forward = FeedForward(config, nn.SiLU())
        self.attention = SelfAttention(config)
        self.convolution = Convolution(config)
        self.second_feed_forward = FeedForward(config, nn.SiLU())
        self.norm = nn.LayerNorm(config.width)

    def forward(self, x: Tensor, valid: Tensor | None) -> Tensor:
        x = x.add(self.first_feed_forward(x), alpha=0.5)
        x = x + self.attention(x, valid)
        x = x + self.convolution(x, valid)
        return self.norm(x.add(self.second_feed_forward(x), alpha=0.5))
