"""SpecAugment without time warping: drawn on the CPU, applied on the training device."""

from random import Random

import numpy as np
import torch
from torch import Tensor

from eend.config import SpecAugmentConfig

_MOST_OF_A_CHUNK = 0.24  # the paper's 1200 of 5000 frames, kept for shorter chunks


def draw_masks(
    rng: Random, config: SpecAugmentConfig, num_frames: int, num_bins: int
) -> np.ndarray:
    """The start and end of each frequency mask, then of each time mask."""

    def span(size: int, widest: int) -> tuple[int, int]:
        width = rng.randint(0, min(widest, size))
        start = rng.randint(0, size - width)
        return start, start + width

    longest = min(config.max_frames, int(_MOST_OF_A_CHUNK * num_frames))
    spans = [span(num_bins, config.max_bins) for _ in range(config.frequency_masks)]
    spans += [span(num_frames, longest) for _ in range(config.time_masks)]
    return np.array(spans, np.int64).reshape(-1, 2)


def masked_cells(spans: Tensor, config: SpecAugmentConfig, shape: torch.Size) -> Tensor:
    """(batch, masks, 2) spans to a (batch, frames, bins) mask."""

    def inside(masks: Tensor, size: int) -> Tensor:
        places = torch.arange(size, device=spans.device)
        return ((places >= masks[..., :1]) & (places < masks[..., 1:])).any(1)

    bins = inside(spans[:, : config.frequency_masks], shape[2])
    frames = inside(spans[:, config.frequency_masks :], shape[1])
    return bins[:, None, :] | frames[:, :, None]
