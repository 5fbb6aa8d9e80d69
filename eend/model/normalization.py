"""Take the level and the channel out of log-mel features, one chunk at a time."""

import math

import torch
from torch import Tensor
from torch.nn.functional import avg_pool1d, avg_pool2d, interpolate, pad, softplus

from eend.frames import SUBSAMPLING

_BIN_FLOOR = 1e-3  # an empty band is raised by at most 30 dB against the others
_FRAME_FLOOR = 1e-5  # digital silence looks like sound 50 dB below the mean
_SILENT_POWER = 1e-9  # and what is nothing but silence is not raised to speech level
_LEVEL_OUTPUT_FRAMES = 31  # the level is measured over about three seconds
_SPECTRUM_FLOOR = 1e-4  # what is 40 dB below the level is the line's noise, not the voice
_MOST_GAIN = 1e-3  # what is 30 dB below the chunk's mean level is left faint


def _mean_over_time(x: Tensor, valid: Tensor | None) -> Tensor:
    if valid is None:
        return x.mean(1, keepdim=True)
    return (x * valid).sum(1, keepdim=True) / valid.sum(1, keepdim=True)


def _local_level(power: Tensor, valid: Tensor | None) -> Tensor:
    """(batch, frames, 1). The lowest bins are left out, since hum and rumble may fill them."""
    level = power[..., power.shape[2] // 16 :].mean(2, keepdim=True)
    floor = _MOST_GAIN * _mean_over_time(level, valid) + _SILENT_POWER
    counted = torch.ones_like(level) if valid is None else valid.to(level.dtype)
    sums = avg_pool1d(
        pad(torch.cat([level * counted, counted], 2).mT, (0, 2 * SUBSAMPLING)), SUBSAMPLING
    )
    sums = avg_pool1d(pad(sums, (_LEVEL_OUTPUT_FRAMES // 2,) * 2), _LEVEL_OUTPUT_FRAMES, 1)
    smooth = interpolate(
        sums[:, :1] / (sums[:, 1:] + 1e-9), scale_factor=SUBSAMPLING, mode="linear"
    )
    return smooth.mT[:, : power.shape[1]] + floor


def _levelled(features: Tensor, valid: Tensor | None) -> Tensor:
    power = features.exp()
    return power.div_(_local_level(power, valid)).add_(_FRAME_FLOOR / 10).log_()


def output_frame_spectra(features: Tensor) -> Tensor:
    """(batch, output frames, bins): the mean log-mel, over its floor, without the running level."""
    means = avg_pool2d(_levelled(features, None)[:, None], (SUBSAMPLING, 1), ceil_mode=True)[:, 0]
    return softplus(means - math.log(_SPECTRUM_FLOOR))


def normalize(features: Tensor, valid: Tensor | None, kind: str) -> Tensor:
    """``features``: (batch, frames, bins). ``valid``: (batch, frames, 1); padding becomes 0.

    ``log_mean`` removes each bin's mean, as the paper does. ``power_mean`` divides by each
    bin's mean power, which the speech sets, so that silences barely move it. ``level``
    divides all bins by one running level, and so keeps the spectrum that tells voices apart.
    """
    if kind == "level":
        x = _levelled(features, valid).add_(5).mul_(0.3)
    elif kind == "log_mean":
        x = features - _mean_over_time(features, valid)
    else:
        power = features.exp()
        mean = _mean_over_time(power, valid)
        mean = mean + _BIN_FLOOR * mean.mean(2, keepdim=True) + _SILENT_POWER
        x = power.div_(mean).add_(_FRAME_FLOOR).log_().add_(4).mul_(0.33)  # about unit scale
    return x if valid is None else x * valid
