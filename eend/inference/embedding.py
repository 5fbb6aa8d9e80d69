"""Run a network with the embedding output over log-mel frames, a few chunks at a time."""

from collections.abc import Iterable, Sequence
from itertools import groupby, islice

import numpy as np
import torch
from torch import Tensor

from eend.features.mel import has_signal
from eend.formats.posteriors import Embeddings
from eend.inference.chunks import FEWEST_FRAMES, chunks
from eend.model.embedding import NUM_COUNTS, split_outputs
from eend.model.file import Model
from eend.model.hardware import autocast
from eend.model.normalization import output_frame_spectra

_CONTEXT_OUTPUT_FRAMES = 10
_CHUNKS_AT_ONCE = {"cpu": 8, "cuda": 64}


@torch.inference_mode()
def embed_chunks(model: Model, device: torch.device, batch: Sequence[Tensor]) -> list[Embeddings]:
    """The chunks have one length. Nobody talks in digital silence, or in too short a chunk."""
    frames = torch.stack([*batch]).to(device)
    with autocast(device):
        logits, local, pooled = split_outputs(model.network(frames)[-1])
    audible = torch.stack([has_signal(chunk) for chunk in frames]) & (
        len(batch[0]) >= FEWEST_FRAMES
    )
    talking = logits.softmax(-1)[..., 1:].flip(-1).cumsum(-1).flip(-1) * audible[..., None]
    spectrum = output_frame_spectra(frames)
    arrays = (t.cpu().numpy() for t in (talking, local.half(), pooled.half(), spectrum.half()))
    return [Embeddings(*parts) for parts in zip(*arrays, strict=True)]


def no_embeddings(model: Model) -> Embeddings:
    size = model.network.config.embedding_size
    widths = NUM_COUNTS - 1, size, size, model.features.num_bins
    return Embeddings(*(np.zeros((0, width), np.float16) for width in widths))


def embed_recording(model: Model, device: torch.device, blocks: Iterable[Tensor]) -> Embeddings:
    fields = [[array] for array in no_embeddings(model)]
    chunk_frames = model.features.clock.chunk_frames(model.decoding.chunk_s)
    cut = chunks(blocks, chunk_frames, _CONTEXT_OUTPUT_FRAMES)
    for _, alike in groupby(cut, lambda chunk: len(chunk[0])):
        while batch := list(islice(alike, _CHUNKS_AT_ONCE[device.type])):
            found = embed_chunks(model, device, [frames for frames, _ in batch])
            for one, (_, new) in zip(found, batch, strict=True):
                for parts, array in zip(fields, one, strict=True):
                    parts.append(array[new].copy())
    # One field at a time, so that a long recording is never held twice.
    return Embeddings(*(np.concatenate(fields.pop(0)) for _ in Embeddings._fields))
