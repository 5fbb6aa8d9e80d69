"""Posteriors for a recording of any length, in linear time and bounded memory."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from torch import Tensor

from eend.features.mel import LogMel, has_signal
from eend.formats.posteriors import Posteriors
from eend.frames import SUBSAMPLING, num_outputs
from eend.inference.memory import SpeakerMemory, best_order
from eend.model.file import Model
from eend.model.hardware import autocast, has_fast_bf16

_CONTEXT_OUTPUTS = 15  # heard on each side of a chunk, but decided with its neighbour
_FEWEST_FRAMES = 2 * SUBSAMPLING  # in less, speech cannot be told from a click


def chunks(blocks: Iterable[Tensor], chunk_frames: int) -> Iterator[tuple[Tensor, slice]]:
    """Frames with context, and which of their outputs are new.

    The last chunk takes up to half as much again, so that it is never a scrap.
    """
    context = _CONTEXT_OUTPUTS * SUBSAMPLING
    pending: list[Tensor] = []
    count = lead = 0
    for block in blocks:
        pending.append(block)
        count += len(block)
        while count - lead > chunk_frames * 3 // 2:
            frames, end = torch.cat(pending), lead + chunk_frames
            yield frames[: end + context], slice(num_outputs(lead), num_outputs(end))
            pending, count, lead = [frames[end - context :]], count - end + context, context
    if count:
        yield torch.cat(pending), slice(num_outputs(lead), num_outputs(count))


class Tracker:
    def __init__(self, model: Model, device: torch.device) -> None:
        self.model, self.device, self.mel = model, device, LogMel(model.features)
        model.network.to(device).eval()
        if has_fast_bf16(device):  # once here, or autocast would do it for every chunk
            for layer in model.network.modules():
                if isinstance(layer, torch.nn.Linear | torch.nn.Conv1d):
                    layer.bfloat16()

    def posteriors(self, recording: str, blocks: Iterable[np.ndarray]) -> Posteriors:
        """From mono samples at the model's rate."""
        num_samples = 0

        def counted() -> Iterator[np.ndarray]:
            nonlocal num_samples
            for block in blocks:
                num_samples += len(block)
                yield block

        activity = self.activity(self.mel.stream(counted()))
        clock = self.mel.clock
        return Posteriors(recording, activity, clock.output_s, num_samples / clock.sample_rate)

    @torch.inference_mode()
    def activity(self, blocks: Iterable[Tensor]) -> np.ndarray:
        """From log-mel frames to each speaker's chance of talking (outputs, speakers)."""
        clock, decoding = self.mel.clock, self.model.decoding
        num_speakers, num_bins = self.model.network.config.num_speakers, self.mel.config.num_bins
        memory = SpeakerMemory(num_speakers, num_bins, clock.to_outputs(decoding.memory_s))
        decided = [np.zeros((0, num_speakers), np.float32)]
        for frames, new in chunks(blocks, clock.chunk_frames(decoding.chunk_s)):
            known = np.concatenate([memory.activity, decided[-1][len(decided[-1]) - new.start :]])
            heard = self._listen(torch.cat([memory.features, frames]), known)
            heard = heard[:, best_order(known, heard[: len(known)])]
            recalled, current = np.split(heard, [len(memory.activity)])
            decided.append(current[new].copy())
            memory.update(recalled, frames[new.start * SUBSAMPLING :], decided[-1])
        return np.concatenate(decided)

    def _listen(self, frames: Tensor, known: np.ndarray) -> np.ndarray:
        network = self.model.network
        if len(frames) < _FEWEST_FRAMES:
            return np.zeros((num_outputs(len(frames)), network.config.num_speakers), np.float32)
        frames = frames.to(self.device)
        with autocast(self.device):
            logits = network(frames[None])[-1, 0]
        audible = has_signal(frames)
        activity = network.output.activity(logits, audible, torch.from_numpy(known).to(self.device))
        return (activity * audible[:, None]).cpu().numpy()
