"""Outputs with a place for each speaker, and their permutation-invariant losses.

``logits`` is (..., batch, time, classes) and ``labels`` (batch, time, speakers). ``weights`` is
(batch, time), and 0 where a frame does not count. A loss is each item's cross-entropy, summed over
its frames, under its best order of speakers: (..., batch).
"""

from functools import cache
from itertools import permutations

import torch
from torch import Tensor, nn

from eend.config import ModelConfig


@cache
def _orders(num_speakers: int, device: torch.device) -> Tensor:
    return torch.tensor(list(permutations(range(num_speakers))), device=device)


def _best_total(pairs: Tensor) -> Tensor:
    """The least sum of (..., outputs, speakers) costs over one-to-one assignments."""
    num_speakers = pairs.shape[-1]
    rows = torch.arange(num_speakers, device=pairs.device)
    return pairs[..., rows, _orders(num_speakers, pairs.device)].sum(-1).amin(-1)


def _pair_sums(outputs: Tensor, labels: Tensor) -> Tensor:
    return (outputs[..., :, None] * labels[..., None, :]).sum(-3)


class SpeakerOutput(nn.Linear):
    """An output layer whose logits say, within one chunk, which speakers talk."""

    def read(self, hidden: Tensor, local: Tensor, valid: Tensor | None) -> Tensor:
        return self(hidden)

    def loss(
        self, logits: Tensor, labels: Tensor, weights: Tensor, identities: Tensor | None = None
    ) -> Tensor:
        raise NotImplementedError

    def activity(self, logits: Tensor, weights: Tensor, known: Tensor | None = None) -> Tensor:
        """Each speaker's chance of talking (..., time, speakers).

        A frame whose weight is 0 has no say in who the speakers are. For a single item,
        ``known`` may give the activity that its first frames were found to have before.
        """
        raise NotImplementedError

    def validation_activity(self, logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        return self.activity(logits, weights)


class SigmoidOutput(SpeakerOutput):
    """The paper's: a class for each speaker, and binary cross-entropy averaged over them."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config.width, config.num_speakers)

    def loss(
        self, logits: Tensor, labels: Tensor, weights: Tensor, identities: Tensor | None = None
    ) -> Tensor:
        if_silent = (nn.functional.softplus(logits) * weights[..., None]).sum((-2, -1))
        if_talking = _best_total(-_pair_sums(logits, labels * weights[..., None]))
        return (if_silent + if_talking) / labels.shape[-1]

    def activity(self, logits: Tensor, weights: Tensor, known: Tensor | None = None) -> Tensor:
        return logits.sigmoid()


class PowersetOutput(SpeakerOutput):
    """One softmax over the sets of speakers. Bit s of a class's number says whether s talks."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config.width, 2**config.num_speakers)
        self.num_speakers = config.num_speakers

    def loss(
        self, logits: Tensor, labels: Tensor, weights: Tensor, identities: Tensor | None = None
    ) -> Tensor:
        bits = 2 ** _orders(self.num_speakers, labels.device)
        classes = (labels[..., None, :] * bits).sum(-1).long()
        picked = logits.log_softmax(-1).gather(-1, classes.expand(*logits.shape[:-1], -1))
        return -(picked * weights[..., None]).sum(-2).amax(-1)

    def activity(self, logits: Tensor, weights: Tensor, known: Tensor | None = None) -> Tensor:
        classes = torch.arange(logits.shape[-1], device=logits.device)[:, None]
        members = (classes >> torch.arange(self.num_speakers, device=logits.device)) & 1
        return (logits.softmax(-1)[..., None] * members).sum(-2)


def frame_errors(activity: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The numerator of DER in frames, with no collar, summed over the batch."""
    from scipy.optimize import linear_sum_assignment  # slow to import, and only validation needs it

    said = (activity > 0.5) * weights[..., None]
    labels = labels * weights[..., None]
    shared = _pair_sums(said, labels).cpu().numpy()
    agreed = sum(item[linear_sum_assignment(item, maximize=True)].sum() for item in shared)
    return torch.maximum(said.sum(-1), labels.sum(-1)).sum() - float(agreed)
