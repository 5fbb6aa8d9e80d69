"""Training steps with the same autocast, loss, clipping and fused Adam as ours."""

from pathlib import Path

import torch

from eend.formats.settings import read_config
from eend.model.hardware import autocast, choose_device
from eend.model.permutation import SigmoidOutput

from ..training_step import BATCH_SIZE, RATE, random_batch, serve_steps
from ..worker import arguments
from .networks import Espnet, stacked, stock


def main(kind, config, changes, steps, device="cpu", batch_size=BATCH_SIZE):
    config, device = read_config(Path(config), changes), choose_device(device)
    features, labels, weights = random_batch(config, batch_size, device)
    if config.model.subsampling == "stack":
        features = stacked(features, config.model.context)
    network = {"espnet": Espnet, "stock": stock}[kind](config.model, config.features.num_bins)
    optimizer = torch.optim.Adam(network.to(device).parameters(), RATE, fused=True)
    output = SigmoidOutput(config.model)

    def step():
        with autocast(device, config.training.precision):
            logits = network(features)
        loss = output.loss(logits.float(), labels, weights).sum()
        (loss / weights.numel()).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), config.training.clip_norm)
        optimizer.step()
        optimizer.zero_grad()
        return loss

    serve_steps(step, steps, batch_size, network, config)


main(**arguments())
