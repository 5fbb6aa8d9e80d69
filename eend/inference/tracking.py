"""Follow a fixed number of speakers from chunk to chunk, in linear time and bounded memory.

As with a speaker-tracing buffer, the clearest snippets of each speaker so far are put in front of
every chunk. The network's outputs on those snippets then say which output is which speaker.
"""

from collections.abc import Iterable
from itertools import permutations

import numpy as np
import torch
from torch import Tensor

from eend.features.mel import has_signal
from eend.frames import SUBSAMPLING, num_output_frames
from eend.inference.chunks import FEWEST_FRAMES, chunks
from eend.model.embedding import EmbeddingOutput
from eend.model.file import Model
from eend.model.hardware import autocast

SNIPPET_OUTPUT_FRAMES = 20
_LEAST_EVIDENCE = 2.0  # output frames in which the speaker alone is heard
_INTRUSION_COST = 3.0


class SpeakerMemory:
    def __init__(self, num_speakers: int, num_bins: int, frames_each: int) -> None:
        self._snippets_each = max(1, frames_each // SNIPPET_OUTPUT_FRAMES)
        self.features = torch.zeros(0, num_bins)
        self.activity = np.zeros((0, num_speakers), np.float32)

    def update(self, recalled: np.ndarray, features: Tensor, activity: np.ndarray) -> None:
        """Keep the best of the old snippets, just heard as ``recalled``, and of a new chunk."""
        count = min(len(activity), len(features) // SUBSAMPLING)
        count -= count % SNIPPET_OUTPUT_FRAMES
        features = torch.cat([self.features, features[: count * SUBSAMPLING]])
        activity = np.concatenate([(self.activity + recalled) / 2, activity[:count]])
        snippets = activity.reshape(-1, SNIPPET_OUTPUT_FRAMES, activity.shape[1])
        talk = snippets.sum(1)
        evidence = talk - _INTRUSION_COST * (talk.sum(1, keepdims=True) - talk)
        kept = []
        for speaker, scores in enumerate(evidence.T):
            best = np.argsort(-scores, kind="stable")[: self._snippets_each]
            best = best[scores[best] >= _LEAST_EVIDENCE]
            if not len(best):  # heard only among others, or badly this time: do not forget them
                best = np.argsort(-talk[:, speaker], kind="stable")[:1]
                best = best[talk[best, speaker] >= 2 * _LEAST_EVIDENCE]
            kept += sorted(best)
        self.activity = snippets[kept].reshape(-1, activity.shape[1])
        self.features = features.unflatten(0, (len(snippets), SNIPPET_OUTPUT_FRAMES * SUBSAMPLING))[
            kept
        ].flatten(0, 1)


def best_order(known: np.ndarray, heard: np.ndarray) -> list[int]:
    """The order of ``heard``'s speakers that agrees best with ``known``, on the same frames."""
    agreement = np.einsum("ti,tj->ij", known, heard)
    speakers = np.arange(len(agreement))
    return list(max(permutations(speakers), key=lambda order: agreement[speakers, order].sum()))


_CONTEXT_OUTPUT_FRAMES = 15


@torch.inference_mode()
def track_speakers(model: Model, device: torch.device, blocks: Iterable[Tensor]) -> np.ndarray:
    """From log-mel frames to each speaker's chance of talking (output frames, speakers)."""
    clock, decoding = model.features.clock, model.decoding
    num_speakers, num_bins = model.network.config.num_speakers, model.features.num_bins
    memory = SpeakerMemory(num_speakers, num_bins, clock.to_output_frames(decoding.memory_s))
    decided = [np.zeros((0, num_speakers), np.float32)]
    for frames, new in chunks(blocks, clock.chunk_frames(decoding.chunk_s), _CONTEXT_OUTPUT_FRAMES):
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
        return np.zeros((num_output_frames(len(frames)), network.config.num_speakers), np.float32)
    with autocast(frames.device):
        logits = network(frames[None])[-1, 0]
    audible = has_signal(frames)
    activity = network.output.activity(logits, audible, torch.from_numpy(known).to(frames.device))
    return (activity * audible[:, None]).cpu().numpy()
