"""Cut a stream of frames into the chunks that a network hears."""

from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from eend.frames import SUBSAMPLING, num_output_frames

FEWEST_FRAMES = 2 * SUBSAMPLING  # in less, speech cannot be told from a click


def chunks(
    blocks: Iterable[Tensor], chunk_frames: int, context_output_frames: int
) -> Iterator[tuple[Tensor, slice]]:
    """Frames with context on each side, and which of their output frames are new.

    The last chunk takes up to half as much again, so that no chunk is very short.
    """
    context = context_output_frames * SUBSAMPLING
    pending: list[Tensor] = []
    count = lead = 0
    for block in blocks:
        pending.append(block)
        count += len(block)
        while count - lead > chunk_frames * 3 // 2:
            frames, end = torch.cat(pending), lead + chunk_frames
            yield frames[: end + context], slice(num_output_frames(lead), num_output_frames(end))
            pending, count, lead = [frames[end - context :]], count - end + context, context
    if count:
        yield torch.cat(pending), slice(num_output_frames(lead), num_output_frames(count))
