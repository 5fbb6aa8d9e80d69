"""What both sides of a training step share: the batch, and how the steps are timed."""

import torch

from eend.frames import num_output_frames
from eend.model.hardware import autocast

from .worker import serve

BATCH_SIZE, CHUNK_S = 8, 50
RATE = 1e-4


def random_batch(config, batch_size, device):
    """Features, labels and weights, with no padding."""
    torch.manual_seed(0)
    num_frames = config.features.clock.chunk_frames(CHUNK_S)
    weights = torch.ones(batch_size, num_output_frames(num_frames))
    labels = torch.rand(*weights.shape, config.model.num_speakers).round()
    features = torch.randn(batch_size, num_frames, config.features.num_bins)
    return features.to(device), labels.to(device), weights.to(device)


def serve_steps(step, count, batch_size, network, config, **facts):
    """Time ``count`` calls of ``step``, which returns its loss."""
    device = next(network.parameters()).device

    def work(count=count):
        losses = torch.stack([step().detach() for _ in range(count)])
        assert losses.isfinite().all(), "a loss is not finite"  # this also waits for a GPU
        return count * batch_size * CHUNK_S

    with autocast(device, config.training.precision):
        precision = "bf16" if torch.is_autocast_enabled(device.type) else "fp32"
    parameters = sum(parameter.numel() for parameter in network.parameters())
    serve(work, lambda: work(2), parameters=parameters, precision=precision, **facts)
