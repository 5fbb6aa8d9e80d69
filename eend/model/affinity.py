"""An output for two speakers that has no first and no second speaker in it.

Each frame says how many talk, and gives a point for the voice. The nearer two frames' points, the
greater the odds that one person says both. The loss is on those odds, so the network need not
decide who is first, a decision that must flip somewhere among similar pairs of voices. The frames
are divided between the speakers afterwards, by a fixed rule.
"""

import torch
from torch import Tensor
from torch.nn.functional import softplus

from eend.config import ModelConfig
from eend.model.permutation import SpeakerOutput

_COUNTS, _DIMENSIONS = 3, 16
_NUM_CLASSES = _COUNTS + 1 + _DIMENSIONS  # nobody, one or both; a bias; the point
_KEYS = slice(None, None, 3)  # every frame is compared with these
_SHARPNESS = 8.0
# Chosen on simulated sets, for the fewest merged pairs while a lone voice keeps one label.
_PRIOR = 0.25  # added to the log-odds that two frames have one speaker
_FEWEST_OUTPUT_FRAMES = 8  # a second speaker who is heard alone for less is taken for an error


def _same_speaker(logits: Tensor) -> Tensor:
    """Log-odds (..., time, keys): the two frames' biases, less their squared distance."""
    points = logits[..., _COUNTS + 1 :] / 2
    bias = logits[..., _COUNTS, None] + 1.5 - points.square().sum(-1, keepdim=True)
    ones = torch.ones_like(bias)
    keys = torch.cat([points, ones, bias], -1)[..., _KEYS, :]
    return torch.cat([2 * points, bias, ones], -1) @ keys.mT


class AffinityOutput(SpeakerOutput):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__(config.width, _NUM_CLASSES)

    def loss(
        self, logits: Tensor, labels: Tensor, weights: Tensor, identities: Tensor | None = None
    ) -> Tensor:
        """Cross-entropy of the count, and of "same speaker" over pairs of one-speaker frames."""
        counts = labels.sum(-1, keepdim=True).long().expand(*logits.shape[:-1], 1)
        counting = -logits[..., :_COUNTS].log_softmax(-1).gather(-1, counts)[..., 0]
        sides = (labels[..., 0] - labels[..., 1]) * weights
        keys = sides[:, _KEYS]
        wrong = softplus(_same_speaker(logits) * (-sides[:, :, None] * keys[:, None]))
        shares = keys.abs() / (keys.abs().sum(-1, keepdim=True) + 1)
        pairing = (wrong @ shares[..., None])[..., 0]
        return (counting * weights + pairing * sides.abs()).sum(-1)

    def activity(self, logits: Tensor, weights: Tensor, known: Tensor | None = None) -> Tensor:
        _, alone, both = logits[..., :_COUNTS].softmax(-1).unbind(-1)
        heard = alone * weights
        same = _same_speaker(logits)
        prior = _PRIOR if known is None else _separating_prior(same, known)
        side = _partition(same + prior, heard[..., _KEYS])
        shares = (_SHARPNESS * torch.stack([side, -side], -1)).sigmoid()
        two = shares * alone[..., None] + both[..., None]
        one = torch.stack([alone + both, torch.zeros_like(both)], -1)
        fewest = (heard[..., None] * (shares > 0.5)).sum(-2, keepdim=True).amin(-1, keepdim=True)
        return torch.where(fewest < _FEWEST_OUTPUT_FRAMES, one, two)


def _separating_prior(same: Tensor, known: Tensor) -> float:
    """Lower the same-speaker prior until the two known speakers fall into different clusters."""
    alone = (known - known.flip(-1)).clamp(min=0)
    keys = alone[_KEYS]
    if keys.sum(0).min() < _FEWEST_OUTPUT_FRAMES:
        return _PRIOR
    odds = (alone / alone.sum(0)).T @ same[: len(alone), : len(keys)] @ (keys / keys.sum(0))
    return min(_PRIOR, -odds.mean().item())


def _partition(same: Tensor, weights: Tensor) -> Tensor:
    """From -1 to 1 for each frame: the division of the keys that agrees best with the odds.

    The leading eigenvector is the first guess, and then each key joins the side that it is like.
    """
    votes = (same / 2).tanh() * (weights / (weights.sum(-1, keepdim=True) + 1e-6))[..., None, :]
    among = votes[..., _KEYS, :]
    clearest = (weights * among.abs().sum(-1)).argmax(-1)[..., None, None]
    sides = among.take_along_dim(clearest, -1)
    for _ in range(8):
        sides = among @ sides
        sides = sides / (sides.abs().amax(-2, keepdim=True) + 1e-20)
    for _ in range(4):
        sides = among @ (_SHARPNESS * sides).tanh()
    return (votes @ (_SHARPNESS * sides).tanh())[..., 0]
