"""The one network behind SA-, TB- and CB-EEND and the bundled model."""

import torch
from torch import Tensor, nn

from eend.config import ModelConfig
from eend.frames import SUBSAMPLING
from eend.model.affinity import AffinityOutput
from eend.model.embedding import EmbeddingOutput
from eend.model.encoder import ConformerBlock, TransformerBlock
from eend.model.hardware import has_fast_bf16
from eend.model.normalization import normalize
from eend.model.permutation import PowersetOutput, SigmoidOutput
from eend.model.residual import Residual
from eend.model.subsampling import Conv1d, Conv2d, Stack

_SUBSAMPLING = {"stack": Stack, "conv1d": Conv1d, "conv2d": Conv2d, "residual": Residual}
_BLOCKS = {"transformer": TransformerBlock, "conformer": ConformerBlock}
_OUTPUTS: dict[str, type[SigmoidOutput | PowersetOutput | AffinityOutput | EmbeddingOutput]] = {
    "sigmoid": SigmoidOutput,
    "powerset": PowersetOutput,
    "affinity": AffinityOutput,
    "embedding": EmbeddingOutput,
}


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
        self.output = _OUTPUTS[config.output](config)

    def prepare_for_inference(self, device: torch.device) -> None:
        """Give the weights the type and layout that autocast would give them for every chunk."""
        self.to(device).eval()
        is_residual = isinstance(self.subsampling, Residual)
        for layer in self.modules():
            if is_residual and isinstance(layer, nn.Conv2d):
                layer.weight.data = layer.weight.data.to(memory_format=torch.channels_last)
            elif not isinstance(layer, nn.Linear | nn.Conv1d):
                continue
            if has_fast_bf16(device):
                layer.bfloat16()

    def forward(
        self,
        features: Tensor,
        lengths: Tensor | None = None,
        masked: Tensor | None = None,
        num_blocks_out: int = 1,
    ) -> Tensor:
        """Log-mel (batch, frames, bins) to logits (num_blocks_out, batch, time, classes).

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
        x, local = self.subsampling(x).tensor_split([self.config.width], -1)
        x = self.input_norm(x)
        valid = None if valid is None else valid[:, ::SUBSAMPLING].contiguous()
        hidden = []
        for block in self.blocks:
            x = block(x, valid)
            hidden.append(x)
        normed = self.output_norm(torch.stack(hidden[-num_blocks_out:]))
        return self.output.read(normed, local, valid).float()
