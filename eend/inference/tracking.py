"""Follow a fixed number of speakers from chunk to chunk, in linear time and bounded memory."""

from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from eend.features.mel import has_signal
from eend.frames import SUBSAMPLING, num_outputs
from eend.inference.chunks import FEWEST_FRAMES, chunks
from eend.inference.memory import SpeakerMemory, best_order
from eend.model.embedding import EmbeddingOutput
from eend.model.file import Model
from eend.model.hardware import autocast

_CONTEXT_OUTPUTS = 15


@torch.inference_mode()
def track_speakers(model: Model, device: torch.device, blocks: Iterable[Tensor]) -> np.ndarray:
    """From log-mel frames to each speaker's chance of talking (outputs, speakers)."""
    clock, decoding = model.features.clock, model.decoding
    num_speakers, num_bins = model.network.config.num_speakers, model.features.num_bins
    memory = SpeakerMemory(num_speakers, num_bins, clock.to_outputs(decoding.memory_s))
    decided = [np.zeros((0, num_speakers), np.float32)]
    for frames, new in chunks(blocks, clock.chunk_frames(decoding.chunk_s), _CONTEXT_OUTPUTS):
        known = np.concatenate([memory.activity, decided[-1][len(decided[-1]) - new.start :]])
        heard = _activity(model, torch.cat([memory.features, frames]).to(device), known)
        heard = heard[:, best_order(known, heard[: len(known)])]
        recalled, current = np.split(heard, [len(memory.activity)])
        decided.append(current[new].copy())
        memory.update(recalled, frames[new.start * SUBSAMPLING :], decided[-1])
    return np.concatenate(decided)


def _activity(model: Model, frames: Tensor, known: np.ndarray) -> np.ndarray:
    network = model.network
    assert not isinstance(network.output, EmbeddingOutput)
    if len(frames) < FEWEST_FRAMES:
        return np.zeros((num_outputs(len(frames)), network.config.num_speakers), np.float32)
    with autocast(frames.device):
        logits = network(frames[None])[-1, 0]
    audible = has_signal(frames)
    activity = network.output.activity(logits, audible, torch.from_numpy(known).to(frames.device))
    return (activity * audible[:, None]).cpu().numpy()
