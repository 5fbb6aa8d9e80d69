"""Three ways from ten feature frames to one encoder frame.

Each takes (batch, frames, bins) and gives (batch, ceil(frames / 10), width). Output frame ``t``
is computed from the 15 frames around the middle of its own ten, ``10t - 3`` to ``10t + 11``.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from eend.config import ModelConfig
from eend.frames import SUBSAMPLING, num_output_frames
from eend.model.depthwise import widened_in_tiles
from eend.model.fast_paths import Linear, banded

_REACH = 7
_WIDE_BINS = 40  # from here on the 2-D layers also halve the frequency axis


def _pad_time(x: Tensor, reach: int) -> Tensor:
    """Pad, or trim, so that each output frame has ``reach`` frames on each side of its centre."""
    before = reach - (SUBSAMPLING // 2 - 1)
    length = SUBSAMPLING * (num_output_frames(x.shape[1]) - 1) + 2 * reach + 1
    return pad(x, (0, 0, before, length - before - x.shape[1]))


def _windows(x: Tensor, size: int, stride: int) -> Tensor:
    """Join ``size`` neighbouring frames into one vector, every ``stride`` frames."""
    bins = x.shape[-1]
    if x.requires_grad and stride < size <= 2 * stride:  # unfold is slow to differentiate
        count = (x.shape[1] - size) // stride + 1
        rows = pad(x, (0, 0, 0, (count + 1) * stride - x.shape[1])).view(len(x), count + 1, -1)
        return torch.cat([rows[:, :-1], rows[:, 1:, : (size - stride) * bins]], -1)
    return x.flatten(1).unfold(1, size * bins, stride * bins).contiguous()


class Stack(nn.Module):
    """SA-EEND: stack ``context`` frames on each side and keep every tenth."""

    def __init__(self, config: ModelConfig, num_bins: int) -> None:
        super().__init__()
        self.context = config.context
        self.project = Linear((2 * config.context + 1) * num_bins, config.width)

    def forward(self, x: Tensor) -> Tensor:
        return self.project(_windows(_pad_time(x, self.context), 2 * self.context + 1, SUBSAMPLING))


class Conv1d(nn.Module):
    """The paper's kernels and strides over time alone, with the bins as channels."""

    def __init__(self, config: ModelConfig, num_bins: int) -> None:
        super().__init__()
        self.first = Linear(3 * num_bins, config.channels)
        self.second = Linear(7 * config.channels, config.width)

    def forward(self, x: Tensor) -> Tensor:
        x = nn.functional.silu(self.first(_windows(_pad_time(x, _REACH), 3, 2)))
        return self.second(_windows(x, 7, 5))


class Conv2d(nn.Module):
    """TB- and CB-EEND: two depthwise-separable layers, 3x3 and 7x7, then a linear layer.

    With ``context`` the image is the stacked frames, and both layers pad its frequency axis.
    Without, only the first does, which leaves 17 columns of either 23 or 80 bins.
    """

    def __init__(self, config: ModelConfig, num_bins: int) -> None:
        super().__init__()
        channels = config.channels
        self.context = config.context
        self.stride = 2 if num_bins >= _WIDE_BINS else 1
        self.margin = 3 if config.context else 0
        self.first_depthwise = nn.Conv2d(1, 1, 3, (2, self.stride), (0, 1), bias=False)
        self.first_pointwise = Linear(1, channels)
        self.second_depthwise = nn.Conv2d(
            channels, channels, 7, (5, self.stride), (0, self.margin), groups=channels, bias=False
        )
        self.second_pointwise = Linear(channels, channels)
        columns = -(-(2 * config.context + 1) * num_bins // self.stride)
        self.num_columns = (columns + 2 * self.margin - 7) // self.stride + 1
        self.project = Linear(self.num_columns * channels, config.width)
        if channels == 1:  # a lone ReLU unit must not start out dead
            for layer in (self.first_pointwise, self.second_pointwise):
                nn.init.ones_(layer.weight)
                nn.init.zeros_(layer.bias)

    def forward(self, x: Tensor) -> Tensor:
        x = _windows(_pad_time(x, _REACH + self.context), 2 * self.context + 1, 1)
        image = self.first_depthwise(x[:, None])[:, 0]
        if self.context:
            return self.project(self._middle_by_convolution(image))
        return self.project(
            (self._middle_in_tiles if x.is_cpu else self._middle_by_products)(image)
        )

    def _middle_by_convolution(self, image: Tensor) -> Tensor:
        """(batch, 5 * outputs + 2, columns) to (batch, output frames, columns * channels)."""
        hidden = self.first_pointwise(image[..., None]).relu().permute(0, 3, 1, 2)
        hidden = self.second_depthwise(hidden).permute(0, 2, 3, 1)
        return self.second_pointwise(hidden).relu().flatten(2)

    def _middle_in_tiles(self, image: Tensor) -> Tensor:
        """The same for an image with few columns and many channels, on a CPU."""
        lines = self.first_pointwise.weight[:, 0], self.first_pointwise.bias
        hidden = widened_in_tiles(image, *lines, self.second_depthwise.weight, (5, self.stride))
        return self.second_pointwise(hidden.flatten(0, 2)).relu_().view(*hidden.shape[:2], -1)

    def _middle_by_products(self, image: Tensor) -> Tensor:
        """And on a GPU, with channels first and no convolution."""
        batch, rows, columns = image.shape
        channels = self.first_pointwise.out_features
        # An output frame needs five rows of the image, and two of the next frame's.
        pixels = pad(image, (0, 0, 0, 3)).flatten()
        first = torch.cat([self.first_pointwise.weight, self.first_pointwise.bias[:, None]], 1)
        hidden = (first @ torch.stack([pixels, torch.ones_like(pixels)])).relu_()
        taps = pad(self.second_depthwise.weight[:, 0], (0, 0, 0, 3)).to(hidden.dtype)
        matrix = banded(taps, columns, self.stride).reshape(channels, 2, 5 * columns, -1)
        both = hidden.view(channels, -1, 5 * columns) @ torch.cat(matrix.unbind(1), -1)
        current, following = both.view(channels, batch, -1, 2, self.num_columns).unbind(3)
        mixed = (current[:, :, :-1] + following[:, :, 1:]).flatten(1).t()
        mixed = self.second_pointwise(mixed).relu_()
        return mixed.view(batch, rows // 5, -1)
