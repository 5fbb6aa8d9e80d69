"""Depthwise convolutions whose gradients are faster than torch's own.

On a CPU, torch is slow only at the gradient of the taps, which is itself a depthwise convolution
and is computed as one. On a GPU, each channel's convolution is a product with a banded matrix.
"""

from collections.abc import Iterator
from itertools import product
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import conv2d, pad

from eend.model.fast_paths import banded

Stride = tuple[int, int]
_TILE_FRAMES, _TILE_CHANNELS = 125, 64  # some 4 MB of the hidden image


def _convolve(image: Tensor, taps: Tensor, stride: Stride = (1, 1)) -> Tensor:
    """(rows, columns, channels) with (channels, 1, height, width), unpadded."""
    planes = image[None].permute(0, 3, 1, 2)
    return conv2d(planes, taps, stride=stride, groups=len(taps))[0].permute(1, 2, 0)


def _taps_gradient(image: Tensor, taps: Tensor, gradient: Tensor, stride: Stride) -> Tensor:
    """Of ``_convolve``: the image, convolved with the output's gradient."""
    planes, kernel = image[None].permute(0, 3, 1, 2), gradient.permute(2, 0, 1)[:, None]
    found = conv2d(planes, kernel, dilation=stride, groups=len(taps))
    return found[..., : taps.shape[2], : taps.shape[3]].transpose(0, 1)


def _image_gradient(image: Tensor, taps: Tensor, gradient: Tensor, stride: Stride) -> Tensor:
    planes, given = (tensor[None].permute(0, 3, 1, 2) for tensor in (image, gradient))
    found, _, _ = torch.ops.aten.convolution_backward(
        *(given, planes, taps, None, stride, (0, 0), (1, 1)),
        *(False, (0, 0), len(taps), (True, False, False)),
    )
    return found[0].permute(1, 2, 0)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, image: Tensor, taps: Tensor) -> Tensor:
        ctx.save_for_backward(image, taps)
        return _convolve(image, taps)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        image, taps = ctx.saved_tensors
        given = image, taps, gradient.contiguous(), (1, 1)
        return _image_gradient(*given), _taps_gradient(*given)


def depthwise_over_time(x: Tensor, weight: Tensor) -> Tensor:
    """Convolve (batch, time, channels) with (channels, 1, kernel), keeping the length."""
    weight, kernel = weight.to(x.dtype), weight.shape[-1]
    if torch.is_grad_enabled() and not x.is_cpu:
        return over_time_by_products(x, weight)
    padded = pad(x, (0, 0, (kernel - 1) // 2, kernel // 2))
    return _Convolution.apply(padded, weight[:, :, None])


def over_time_by_products(x: Tensor, weight: Tensor) -> Tensor:
    """Time is cut into blocks, and each block's output comes from it and the next one."""
    batch, time, channels = x.shape
    kernel = weight.shape[-1]
    before, size = (kernel - 1) // 2, 16 * -(-kernel // 16)
    length = size * (-(-time // size) + 1)
    padded = pad(x, (0, 0, before, length - time - before))
    blocks = padded.view(-1, channels).t().contiguous().view(channels, -1, size)
    matrix = banded(weight[:, 0], 2 * size)[..., :size].contiguous()
    y = torch.baddbmm(blocks @ matrix[:, :size], blocks.roll(-1, 1), matrix[:, size:])
    return y.view(channels, -1).t().contiguous().view(batch, length, channels)[:, :time]


def widened_in_tiles(
    images: Tensor, scales: Tensor, shifts: Tensor, taps: Tensor, stride: Stride
) -> Tensor:
    """Widen (batch, rows, columns) to channels, apply a ReLU, and convolve each channel.

    The widened image is too large for a CPU's cache, and costs less to compute than to fetch. So
    it is never stored: both passes make it anew, a tile at a time. Channels come last.
    """
    weights = (weight.to(images.dtype) for weight in (scales, shifts, taps))
    return _WidenedInTiles.apply(images, *weights, stride)


def _tiles(
    shape: torch.Size, height: int, stride: int
) -> Iterator[tuple[int, slice, slice, slice]]:
    """The item, output frames, image rows and channels of each tile of an output of this shape."""
    batch, frames, _, channels = shape
    starts = range(0, frames, _TILE_FRAMES), range(0, channels, _TILE_CHANNELS)
    for item, first, channel in product(range(batch), *starts):
        end = min(first + _TILE_FRAMES, frames)
        rows = slice(stride * first, stride * (end - 1) + height)
        yield item, slice(first, end), rows, slice(channel, channel + _TILE_CHANNELS)


class _WidenedInTiles(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, images: Tensor, scales: Tensor, shifts: Tensor, taps: Tensor, stride: Stride
    ) -> Tensor:
        ctx.save_for_backward(images, scales, shifts, taps)
        ctx.stride = stride
        sizes = ((images.shape[1 + n] - taps.shape[2 + n]) // stride[n] + 1 for n in range(2))
        output = images.new_empty(len(images), *sizes, len(taps))
        for item, frames, rows, some in _tiles(output.shape, taps.shape[2], stride[0]):
            hidden = shifts[some].addcmul(images[item, rows, :, None], scales[some]).relu_()
            output[item, frames, :, some] = _convolve(hidden, taps[some], stride)
        return output

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        images, scales, shifts, taps = ctx.saved_tensors
        exact = torch.promote_types(images.dtype, torch.float32)  # sums in bf16 would stall
        of_images, of_taps = (torch.zeros_like(x, dtype=exact) for x in (images, taps))
        of_lines = torch.zeros(2, len(taps), dtype=exact)
        with_ones = torch.stack([images, torch.ones_like(images)])
        for item, frames, rows, some in _tiles(gradient.shape, taps.shape[2], ctx.stride[0]):
            hidden = shifts[some].addcmul(images[item, rows, :, None], scales[some]).relu_()
            given = hidden, taps[some], gradient[item, frames, :, some].contiguous(), ctx.stride
            of_taps[some] += _taps_gradient(*given)
            passed = _image_gradient(*given)
            torch.ops.aten.threshold_backward(passed, hidden, 0, grad_input=passed)
            of_images[item, rows] += passed @ scales[some]
            of_lines[:, some] += with_ones[:, item, rows].flatten(1) @ passed.flatten(0, 1)
        return of_images, *of_lines, of_taps, None
