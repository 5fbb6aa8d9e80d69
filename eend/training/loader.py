"""One loader for every source: it shards each batch, prefetches it and moves it to the device."""

import os
import signal
import threading
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from eend.config import Config
from eend.errors import InputError
from eend.frames import SUBSAMPLING
from eend.training.process_group import ProcessGroup
from eend.training.source import Source
from eend.training.spec_augment import draw_masks, masked_cells
from eend.training.stopping import STOP_SIGNALS

_MOST_WORKERS = 14


@dataclass(frozen=True)
class Part:
    """What one forward pass takes. ``update_frames`` counts all parts and processes."""

    names: list[str]
    features: Tensor
    lengths: Tensor | None
    masked: Tensor | None
    labels: Tensor
    weights: Tensor
    update_frames: int
    identities: Tensor | None = None


class Loader(Dataset[Any]):
    def __init__(
        self, source: Source, config: Config, group: ProcessGroup, num_parts: int, augment: bool
    ) -> None:
        self.source, self.config, self.group, self.num_parts = source, config, group, num_parts
        masks = config.spec_augment
        self.augment = augment and masks.frequency_masks + masks.time_masks > 0
        self.num_workers = _count_workers(group)

    def updates(self, steps: Iterable[tuple[int, int]]) -> Generator[list[Part], None, None]:
        """This process's parts of the update at each (epoch, step)."""
        options: dict[str, Any] = {}
        if self.num_workers:
            options = {
                "num_workers": self.num_workers,
                "pin_memory": self.group.device.type == "cuda",
                "multiprocessing_context": "fork",
                "worker_init_fn": _stop_only_for_the_trainer,
            }
        for loaded in DataLoader(self, None, sampler=steps, generator=torch.Generator(), **options):
            if isinstance(loaded, InputError):
                raise loaded
            yield [self._on_device(part) for part in loaded]

    def __getitem__(self, position: tuple[int, int]) -> list[dict[str, Any]] | InputError:
        keys = self.source.batch(*position)
        first, count = self.group.rank * self.num_parts, self.group.size * self.num_parts
        try:
            return [self._load(keys, position, first + n, count) for n in range(self.num_parts)]
        except InputError as error:  # raised in a worker, it would come wrapped in a traceback
            return error

    def _load(
        self, keys: list[Any], position: tuple[int, int], part: int, count: int
    ) -> dict[str, Any]:
        # A process whose shard is empty must still step, so it takes one example with no weight.
        shard = keys[part::count] or keys[:1]
        examples = self.source.load(shard)
        lengths = examples.num_frames
        tensors = {"labels": examples.labels, "weights": examples.weights * (part < len(keys))}
        if min(lengths) < examples.labels.shape[1] * SUBSAMPLING:
            tensors["lengths"] = np.array(lengths)
        if self.augment:
            rngs = (Random(f"masks {position[0]} {key}") for key in shard)
            masks, num_bins = self.config.spec_augment, self.config.features.num_bins
            spans = [draw_masks(r, masks, n, num_bins) for r, n in zip(rngs, lengths, strict=True)]
            tensors["spans"] = np.stack(spans)
        return {
            "names": examples.names,
            "update_frames": self.source.count_output_frames(keys),
            "tensors": tensors | examples.inputs,
        }

    def _on_device(self, loaded: dict[str, Any]) -> Part:
        device = self.group.device
        tensors = {key: t.to(device, non_blocking=True) for key, t in loaded["tensors"].items()}
        features = self.source.features(tensors)
        masks = self.config.spec_augment
        return Part(
            loaded["names"],
            features,
            tensors.get("lengths"),
            masked_cells(tensors["spans"], masks, features.shape) if self.augment else None,
            tensors["labels"],
            tensors["weights"],
            loaded["update_frames"],
            tensors.get("identities"),
        )


@contextmanager
def dead_worker_as_input_error() -> Iterator[None]:
    """Wraps a whole training, since torch raises from a signal handler, wherever it then is."""
    try:
        yield
    except (ConnectionError, EOFError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "DataLoader worker (pid" not in str(error):
            raise
        raise InputError(
            "a data-loading worker died, most likely for lack of memory or of room in /dev/shm; "
            "give the job more, and run the same command to go on"
        ) from error


def _count_workers(group: ProcessGroup) -> int:
    if group.device.type != "cuda":  # on a CPU, workers would only take the model's cores
        return 0
    cores = len(os.sched_getaffinity(0)) // group.local_size
    return max(1, min(_MOST_WORKERS, cores - 1))


def _stop_only_for_the_trainer(_worker: int) -> None:
    """Make this worker ignore stop signals, unless the trainer sent them.

    A scheduler signals every process of a job, and the trainer needs its workers until it has
    saved. But a trainer that is exiting ends its workers with SIGTERM, and waits for them.
    """
    trainer = os.getppid()

    def wait_for_the_trainer() -> None:
        while signal.sigwaitinfo(STOP_SIGNALS).si_pid != trainer:
            pass
        os._exit(0)

    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    threading.Thread(target=wait_for_the_trainer, daemon=True).start()
