"""Products as convolutions, and convolutions as products, where that is the faster form."""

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
