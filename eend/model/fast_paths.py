"""Linear layers and depthwise convolutions, in forms that are faster than torch's own."""

import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, pad

_FEWEST_CONVOLVED_ROWS = 200
HAS_AVX512 = torch.backends.cpu.get_cpu_capability() == "AVX512"


def linear(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """In fp32 on a CPU, this runs as a 1x1 convolution.

    torch gives products to MKL, which leaves AVX-512 unused on AMD's processors, and convolutions
    to oneDNN, which uses it.
    """
    is_fp32 = x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    if not (is_fp32 and HAS_AVX512 and x.shape[:-1].numel() >= _FEWEST_CONVOLVED_ROWS):
        return nn.functional.linear(x, weight, bias)
    image = x.contiguous().view(1, -1, 1, x.shape[-1]).permute(0, 3, 1, 2)
    # The dilation has no effect, but without it one thread would not go to oneDNN.
    rows = conv2d(image, weight[..., None, None], bias, dilation=(1, 2)).permute(0, 2, 3, 1)
    return rows.reshape(*x.shape[:-1], -1)


class Linear(nn.Linear):
    def forward(self, x: Tensor) -> Tensor:
        return linear(x, self.weight, self.bias)


def banded(taps: Tensor, num_inputs: int, stride: int = 1) -> Tensor:
    """(..., kernel) to the (..., inputs, outputs) matrix of an unpadded convolution."""
    kernel = taps.shape[-1]
    num_columns = (num_inputs - kernel) // stride + 1
    # Rows that are longer by the stride, read back at the true length, slide the taps along.
    rows = pad(taps, (0, num_inputs + stride - kernel))[..., None, :]
    flat = rows.expand(*taps.shape[:-1], num_columns, -1).flatten(-2)
    return flat[..., : num_columns * num_inputs].unflatten(-1, (num_columns, num_inputs)).mT


def depthwise_over_time(x: Tensor, weight: Tensor) -> Tensor:
    """Convolve (batch, time, channels) with (channels, 1, kernel), keeping the length.

    torch's depthwise kernels are slow to differentiate. So in training, time is cut into blocks,
    which makes each channel's convolution a product with a small banded matrix.
    """
    batch, time, channels = x.shape
    kernel = weight.shape[-1]
    before = (kernel - 1) // 2
    if not torch.is_grad_enabled():
        image = pad(x, (0, 0, before, kernel - 1 - before)).mT[..., None]
        return conv2d(image, weight[..., None], groups=channels)[..., 0].mT
    size = 16 * -(-kernel // 16)
    length = size * (-(-time // size) + 1)
    padded = pad(x, (0, 0, before, length - time - before))
    blocks = padded.view(-1, channels).t().contiguous().view(channels, -1, size)
    matrix = banded(weight[:, 0].to(x.dtype), 2 * size)[..., :size].contiguous()
    y = torch.baddbmm(blocks @ matrix[:, :size], blocks.roll(-1, 1), matrix[:, size:])
    return y.view(channels, -1).t().contiguous().view(batch, length, channels)[:, :time]
