"""A convolutional trunk that subsamples by ten and describes the voice in each output frame."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, relu

from eend.config import ModelConfig
from eend.frames import SUBSAMPLING, num_output_frames
from eend.model.fast_paths import HAS_AVX512, linear

_LIFTER_LENGTH, _LIFTER_SCALE = 24, 1 / 6


def liftered_dct(num_bins: int) -> Tensor:
    """The (coefficients, bins) matrix from log-mel to cepstra that all vary about equally.

    The lowest coefficients are mostly level and microphone. Unscaled, they would drown the
    formants and harmonics that tell voices apart.
    """
    bins = torch.arange(num_bins, device="cpu")  # also while a model is laid out for loading
    orders = bins[:, None]
    dct = (torch.pi / num_bins * orders * (bins + 0.5)).cos() * (2 / num_bins) ** 0.5
    return dct * (orders + 1).clamp(max=_LIFTER_LENGTH) * _LIFTER_SCALE


class TimeConvolution(nn.Conv2d):
    """Over (batch, time, channels), as a convolution or a product, whichever is faster."""

    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        padding = 0 if kernel == stride else kernel // 2
        super().__init__(inputs, outputs, (kernel, 1), (stride, 1), (padding, 0))

    def forward(self, x: Tensor) -> Tensor:
        kernel, stride, margin = self.kernel_size[0], self.stride[0], int(self.padding[0])
        if kernel > 1 and not torch.is_grad_enabled() and (HAS_AVX512 or not x.is_cpu):
            image = x[:, :, None].permute(0, 3, 1, 2)
            return super().forward(image).permute(0, 2, 3, 1)[:, :, 0]
        if kernel == stride:
            windows = x.reshape(len(x), -1, kernel * x.shape[2])
        else:
            padded = pad(x, (0, 0, margin, margin))
            windows = torch.cat([padded[:, k : k + x.shape[1] : stride] for k in range(kernel)], 2)
        return linear(windows, self.weight[..., 0].mT.flatten(1), self.bias)


class ResidualBlock(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(channels)
        self.first = TimeConvolution(channels, channels, 3)
        self.second = TimeConvolution(channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(relu(self.first(self.norm(x).to(x.dtype))))


class Front(nn.Module):
    """Three 2-D convolutions, whose weights all frequencies share. They halve the frame rate."""

    def __init__(self, channels: int, num_bins: int, width: int) -> None:
        super().__init__()
        self.first = nn.Conv2d(4, channels, (1, 5), (1, 2), (0, 2))
        self.second = nn.Conv2d(channels, 2 * channels, 3, (1, 2), 1)
        self.third = nn.Conv2d(2 * channels, 2 * channels, 3, (1, 2), 1)
        self.project = TimeConvolution(2 * channels * -(-num_bins // 8), width)

    def forward(self, x: Tensor) -> Tensor:
        # Four neighbouring frames are the first layer's channels; a single channel is far slower.
        frames = pad(x, (0, 0, 1, 1)).unfold(1, 4, 2).contiguous().permute(0, 3, 1, 2)
        image = self.third(self.second(self.first(frames).relu_()).relu_()).relu_()
        return self.project(image.permute(0, 2, 3, 1).flatten(2))


class Residual(nn.Module):
    """(batch, frames, bins) to (batch, output frames, width + embedding_size).

    The first part feeds the encoder. The second is the frame's speaker embedding, which depends
    on about a second of audio; the mean over a stretch of one voice is that stretch's embedding.
    """

    def __init__(self, config: ModelConfig, num_bins: int) -> None:
        super().__init__()
        narrow, wide, count = config.channels, 2 * config.channels, config.residual_blocks
        self.to_cepstra: Tensor
        self.register_buffer("to_cepstra", liftered_dct(num_bins), persistent=False)
        self.cepstral = TimeConvolution(num_bins, narrow, 2, 2)
        self.front = (
            Front(config.front_channels, num_bins, narrow) if config.front_channels else None
        )
        self.fine = nn.Sequential(*(ResidualBlock(narrow) for _ in range(count)))
        self.fine_norm = nn.LayerNorm(narrow)
        self.pool = TimeConvolution(narrow, wide, 5, 5)
        self.coarse = nn.Sequential(*(ResidualBlock(wide) for _ in range(count + 1)))
        self.norm = nn.LayerNorm(wide)
        self.to_encoder = TimeConvolution(wide, config.width)
        self.expand = TimeConvolution(wide, 2 * wide)
        self.to_embedding = TimeConvolution(2 * wide, config.embedding_size)
        self.margin = count + 2 + (count + 3) // 5  # the receptive field on each side
        if not self.pool.weight.is_meta:  # there, torch would spend a second importing its compiler
            self._draw_weights()

    def _draw_weights(self) -> None:
        for layer in self.modules():  # torch's default lets the biases outweigh the input
            if isinstance(layer, nn.Conv2d) and layer.bias is not None:
                nn.init.kaiming_normal_(layer.weight)
                nn.init.zeros_(layer.bias)
        for block in (*self.fine, *self.coarse):
            block.get_parameter("second.weight").detach().mul_(0.3)

    def forward(self, x: Tensor) -> Tensor:
        # Padding by the receptive field makes an item's result independent of its batch's length.
        count = num_output_frames(x.shape[1])
        x = pad(x, (0, 0, 0, (count + self.margin) * SUBSAMPLING - x.shape[1]))
        cepstral = self.cepstral(linear(x, self.to_cepstra))
        x = cepstral + self.front(x) if self.front else cepstral
        x = self.pool(relu(self.fine_norm(self.fine(x)).to(x.dtype)))
        x = self.norm(self.coarse(x)[:, :count]).to(x.dtype)
        return torch.cat([self.to_encoder(x), self.to_embedding(relu(self.expand(x)))], -1)
