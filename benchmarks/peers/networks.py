"""The paper's networks from other people's layers. Each takes a ``ModelConfig`` and the bins."""

import torch
from torch import nn
from torch.nn.functional import glu, pad, silu

from eend.frames import SUBSAMPLING


def stacked(features, context):
    """What other EEND code does in its data loader, so it is not timed."""
    windows = pad(features, (0, 0, context, context)).unfold(1, 2 * context + 1, SUBSAMPLING)
    return windows.mT.flatten(2).contiguous()


class _Conv2dSubsampling(nn.Module):
    def __init__(self, config, num_bins):
        super().__init__()
        channels = config.channels
        self.layers = nn.Sequential(
            nn.Conv2d(1, 1, 3, (2, 1), (0, 1), bias=False),
            nn.Conv2d(1, channels, 1),
            nn.ReLU(inplace=True),
            nn.Conv2d(channels, channels, 7, (5, 1), groups=channels, bias=False),
            nn.Conv2d(channels, channels, 1),
            nn.ReLU(inplace=True),
        ).to(memory_format=torch.channels_last)  # the quicker layout on a CPU
        self.project = nn.Linear((num_bins - 6) * channels, config.width)

    def forward(self, x):
        image = self.layers(pad(x, (0, 0, 3, 2))[:, None])
        return self.project(image.permute(0, 2, 3, 1).flatten(2))


def _feed_forward(config):
    return nn.Sequential(
        nn.LayerNorm(config.width),
        nn.Linear(config.width, config.feed_forward),
        nn.SiLU(),
        nn.Dropout(config.dropout),
        nn.Linear(config.feed_forward, config.width),
        nn.Dropout(config.dropout),
    )


class _ConformerBlock(nn.Module):
    def __init__(self, config):
        super().__init__()
        width, size = config.width, config.kernel_size
        self.first, self.second = _feed_forward(config), _feed_forward(config)
        self.attention = nn.MultiheadAttention(
            width, config.num_heads, config.dropout, batch_first=True
        )
        self.gate, self.out = nn.Linear(width, 2 * width), nn.Linear(width, width)
        self.depthwise = nn.Conv1d(width, width, size, padding=size // 2, groups=width, bias=False)
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(4))
        self.dropout = nn.Dropout(config.dropout)

    def forward(self, x):
        x = x.add(self.first(x), alpha=0.5)
        y = self.norms[0](x)
        x = x + self.dropout(self.attention(y, y, y, need_weights=False)[0])
        y = self.depthwise(glu(self.gate(self.norms[1](x))).mT).mT[:, : x.shape[1]]
        x = x + self.dropout(self.out(silu(self.norms[2](y))))
        return self.norms[3](x.add(self.second(x), alpha=0.5))


def _encoder(config):
    if config.encoder == "conformer":
        return nn.Sequential(*(_ConformerBlock(config) for _ in range(config.num_blocks)))
    sizes = config.width, config.num_heads, config.feed_forward, config.dropout
    layer = nn.TransformerEncoderLayer(*sizes, batch_first=True)
    return nn.TransformerEncoder(layer, config.num_blocks)


def stock(config, num_bins):
    return nn.Sequential(
        nn.Linear((2 * config.context + 1) * num_bins, config.width)
        if config.subsampling == "stack"
        else _Conv2dSubsampling(config, num_bins),
        nn.LayerNorm(config.width),
        _encoder(config),
        nn.LayerNorm(config.width),
        nn.Linear(config.width, config.num_speakers),
    )


class Espnet(nn.Module):
    """With plain attention, as ours has: ESPnet's default, relative positions, is more work."""

    def __init__(self, config, num_bins):
        from espnet2.asr.encoder.conformer_encoder import ConformerEncoder

        super().__init__()
        self.encoder = ConformerEncoder(
            input_size=(2 * config.context + 1) * num_bins,
            output_size=config.width,
            attention_heads=config.num_heads,
            linear_units=config.feed_forward,
            num_blocks=config.num_blocks,
            dropout_rate=config.dropout,
            attention_dropout_rate=config.dropout,
            positional_dropout_rate=0.0,
            input_layer="linear",
            macaron_style=True,
            pos_enc_layer_type="abs_pos",
            selfattention_layer_type="selfattn",
            cnn_module_kernel=(config.kernel_size - 1) | 1,  # it takes only odd sizes
        )
        self.output = nn.Linear(config.width, config.num_speakers)

    def forward(self, x):
        return self.output(self.encoder(x, torch.full(x.shape[:1], x.shape[1], device=x.device))[0])
