"""Training steps through the trainer's own ``Updater``."""

from pathlib import Path

from eend.allocator import reuse_freed_memory
from eend.formats.settings import read_config
from eend.model.hardware import choose_device
from eend.model.network import Network
from eend.training.loader import Part
from eend.training.process_group import ProcessGroup
from eend.training.updater import Updater

from ..step_profile import profile_steps
from ..training_step import BATCH_SIZE, RATE, random_batch, serve_steps
from ..worker import arguments


def main(
    config, changes, steps, device="cpu", batch_size=BATCH_SIZE, compiled=False, profiled=False
):
    reuse_freed_memory()
    config, device = read_config(Path(config), changes), choose_device(device)
    features, labels, weights = random_batch(config, batch_size, device)
    part = Part([], features, None, None, labels, weights, weights.numel())
    network = Network(config.model, config.features.num_bins)
    updater = Updater(network, config.training, ProcessGroup(device), compiled)

    def step():
        return updater.update([part], RATE)[0]

    serve_steps(
        step, steps, batch_size, network, config, **(profile_steps(step) if profiled else {})
    )


main(**arguments())
