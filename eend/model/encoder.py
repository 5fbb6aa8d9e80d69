"""The Transformer block and the Conformer block."""

import math

from torch import Tensor, nn

from eend.config import ModelConfig
from eend.model.attention import SelfAttention
from eend.model.depthwise import depthwise_over_time
from eend.model.dropout import Dropout
from eend.model.fast_paths import Linear, linear


class FeedForward(nn.Module):
    def __init__(self, config: ModelConfig, activation: nn.Module) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(config.width)
        self.up = Linear(config.width, config.feed_forward)
        self.activation = activation
        self.down = Linear(config.feed_forward, config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor) -> Tensor:
        x = self.up(self.norm(x))
        if isinstance(self.activation, nn.ReLU) and self.dropout.is_pooled(x):
            # The ReLU itself drops units that are sent to minus infinity, and their gradients.
            x = (x + self.dropout.mask(x, 0, -math.inf)).relu_()
            return linear(x, self.down.weight / (1 - self.dropout.chance), self.down.bias)
        return self.down(self.dropout(self.activation(x)))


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

    def forward(self, x: Tensor, valid: Tensor | None) -> Tensor:
        x = nn.functional.glu(self.gate(self.norm(x)))
        if valid is not None:
            x = x * valid[..., None]
        x = depthwise_over_time(x, self.depthwise.weight)
        return self.out(nn.functional.silu(self.inner_norm(x)))


class TransformerBlock(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.attention = SelfAttention(config)
        self.feed_forward = FeedForward(config, nn.ReLU())
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, valid: Tensor | None) -> Tensor:
        x = self.dropout.add(x, self.attention(x, valid))
        return self.dropout.add(x, self.feed_forward(x))


class ConformerBlock(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.first_feed_forward = FeedForward(config, nn.SiLU())
        self.attention = SelfAttention(config)
        self.convolution = Convolution(config)
        self.second_feed_forward = FeedForward(config, nn.SiLU())
        self.norm = nn.LayerNorm(config.width)
        self.dropout = Dropout(config.dropout)

    def forward(self, x: Tensor, valid: Tensor | None) -> Tensor:
        x = self.dropout.add(x, self.first_feed_forward(x), 0.5)
        x = self.dropout.add(x, self.attention(x, valid))
        x = self.dropout.add(x, self.convolution(x, valid))
        return self.norm(self.dropout.add(x, self.second_feed_forward(x), 0.5))
