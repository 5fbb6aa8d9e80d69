"""The one network behind SA-, TB- and CB-EEND."""

import torch
from torch import Tensor, nn

from eend.config import ModelConfig
from eend.frames import SUBSAMPLING
from eend.model import affinity
from eend.model.blocks import ConformerBlock, TransformerBlock
from eend.model.loss import permutation_invariant_loss
from eend.model.normalization import normalize
from eend.model.subsampling import Conv1d, Conv2d, Stack

_SUBSAMPLING = {"stack": Stack, "conv1d": Conv1d, "conv2d": Conv2d}
_BLOCKS = {"transformer": TransformerBlock, "conformer": ConformerBlock}


def valid_frames(lengths: Tensor, num_frames: int) -> Tensor:
    """(batch, frames): true where a frame is not padding."""
    return torch.arange(num_frames, device=lengths.device) < lengths[:, None]


class Network(nn.Module):
    def __init__(self, config: ModelConfig, num_bins: int) -> None:
        super().__init__()
        self.config = config
        self.subsampling = _SUBSAMPLING[config.subsampling](config, num_bins)
        self.input_norm = nn.LayerNorm(config.width)
        self.blocks = nn.ModuleList(
            _BLOCKS[config.encoder](config) for _ in range(config.num_blocks)
        )
        self.output_norm = nn.LayerNorm(config.width)
        num_classes = {
            "sigmoid": config.num_speakers,
            "powerset": 2**config.num_speakers,
            "affinity": affinity.NUM_CLASSES,
        }
        self.output = nn.Linear(config.width, num_classes[config.output])

    def forward(
        self,
        features: Tensor,
        lengths: Tensor | None = None,
        masked: Tensor | None = None,
        num_blocks_out: int = 1,
    ) -> Tensor:
        """Log-mel (batch, frames, bins) to logits (num_blocks_out, batch, outputs, classes).

        ``lengths`` is None when nothing is padded. ``masked`` marks what SpecAugment hides.
        The last logits are the network's answer; the others come from the blocks before.
        """
        valid = None if lengths is None else valid_frames(lengths, features.shape[1])
        x = normalize(
            features, None if valid is None else valid[..., None], self.config.normalization
        )
        if masked is not None:
            x = x.masked_fill(masked, 0)
        if torch.is_autocast_enabled(x.device.type):
            x = x.to(torch.get_autocast_dtype(x.device.type))
        x = self.input_norm(self.subsampling(x))
        valid = None if valid is None else valid[:, ::SUBSAMPLING].contiguous()
        hidden = []
        for block in self.blocks:
            x = block(x, valid)
            hidden.append(x)
        return self.output(self.output_norm(torch.stack(hidden[-num_blocks_out:]))).float()

    def loss(self, logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
        """Each item's loss, summed over its frames; see ``permutation_invariant_loss``."""
        if self.config.output == "affinity":
            return affinity.affinity_loss(logits, labels, weights)
        return permutation_invariant_loss(logits, labels, weights)

    def activity(self, logits: Tensor, weights: Tensor, known: Tensor | None = None) -> Tensor:
        """Logits (..., time, classes) to each speaker's chance of talking (..., time, speakers).

        A frame whose weight (..., time) is 0 has no say in who the speakers are. For a single
        item, ``known`` may give the activity that its first frames were found to have before.
        """
        if self.config.output == "affinity":
            return affinity.affinity_activity(logits, weights, known)
        if self.config.output == "sigmoid":
            return logits.sigmoid()
        classes = torch.arange(logits.shape[-1], device=logits.device)[:, None]
        members = (classes >> torch.arange(self.config.num_speakers, device=logits.device)) & 1
        return (logits.softmax(-1)[..., None] * members).sum(-2)
