"""An experiment's directory: its checkpoint, its history, each epoch's model, and their mean."""

import io
import json
import pickle
import zipfile
from collections import OrderedDict
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eend.config import Config
from eend.errors import InputError, refuse_newer
from eend.formats.atomic import atomic_path
from eend.formats.model_file import read_model_file
from eend.formats.text import write_lines
from eend.outputs.kinds import EXPERIMENT
from eend.outputs.owner import claim
from eend.training.job import Job

if TYPE_CHECKING:
    from torch import Tensor

VERSION = 1
_UNREADABLE = (
    pickle.UnpicklingError,
    RuntimeError,
    EOFError,
    KeyError,
    TypeError,
    ValueError,
    AttributeError,
    zipfile.BadZipFile,
)


@dataclass
class Progress:
    """``step`` counts all updates so far. The sums are over the unfinished epoch, and
    ``outputs`` counts its output frames."""

    step: int = 0
    history: list[dict[str, float]] = field(default_factory=list)
    loss_sum: float = 0.0
    outputs: float = 0.0
    seconds: float = 0.0


@dataclass(frozen=True)
class Checkpoint:
    """``identity`` holds the settings and the fingerprints of the data."""

    identity: dict[str, Any]
    progress: Progress
    weights: dict[str, "Tensor"]
    optimizers: list[dict[str, Any]]


class _WithoutTensors(pickle.Unpickler):
    """Reads a checkpoint's plain values, and so spares a quick check the import of torch."""

    def find_class(self, module: str, name: str) -> Any:
        return OrderedDict if name == "OrderedDict" else lambda *_: None

    def persistent_load(self, _: Any) -> None:
        return None


def _read_checkpoint(stored: io.BytesIO, with_tensors: bool) -> Any:
    if with_tensors:
        import torch

        return torch.load(stored, "cpu", weights_only=True)
    with zipfile.ZipFile(stored) as archive:
        [name] = (name for name in archive.namelist() if name.endswith("/data.pkl"))
        return _WithoutTensors(io.BytesIO(archive.read(name))).load()


@dataclass(frozen=True)
class Experiment:
    path: Path

    @property
    def checkpoint_path(self) -> Path:
        return self.path / "checkpoint.pt"

    def epoch_model(self, epoch: int) -> Path:
        return self.path / f"epoch-{epoch}.safetensors"

    def save(self, checkpoint: Checkpoint) -> None:
        import torch

        content = vars(checkpoint) | {"version": VERSION, "progress": asdict(checkpoint.progress)}
        buffer = io.BytesIO()  # torch.save does not report a full disk as such
        torch.save(content, buffer)
        with atomic_path(self.checkpoint_path) as scratch:
            scratch.write_bytes(buffer.getbuffer())
        self.write_history(checkpoint.progress)

    def write_history(self, progress: Progress) -> None:
        if progress.history:
            write_lines(self.path / "history.jsonl", map(json.dumps, progress.history))

    def load(self, with_tensors: bool = True) -> Checkpoint | None:
        if not self.checkpoint_path.exists():
            return None
        stored = io.BytesIO(self.checkpoint_path.read_bytes())
        try:
            content = _read_checkpoint(stored, with_tensors)
            refuse_newer(self.checkpoint_path, content.pop("version"), VERSION)
            return Checkpoint(**content | {"progress": Progress(**content["progress"])})
        except _UNREADABLE as error:
            raise InputError(
                f"{self.checkpoint_path}: cut short, or not a cb-eend checkpoint; copy it again, "
                "or remove it to train from the start"
            ) from error

    def resume(self, job: Job, with_tensors: bool = True) -> Checkpoint | None:
        """The checkpoint, if there is one. One from other settings or data is refused."""
        checkpoint = self.load(with_tensors)
        if checkpoint and (changes := job.changes_since(checkpoint.identity)):
            raise InputError(
                f"{self.path}: was trained otherwise ({'; '.join(changes[:3])}); train in another "
                "directory (in a recipe, with --tag), or remove this one"
            )
        return checkpoint

    def is_finished(self, job: Job) -> bool:
        return self.has_all_epochs(job, self.resume(job, with_tensors=False))

    def has_all_epochs(self, job: Job, checkpoint: Checkpoint | None) -> bool:
        done, wanted = len(checkpoint.progress.history) if checkpoint else 0, job.training.epochs
        if done > wanted:
            raise InputError(
                f"{self.path}: has {done} epochs, more than the {wanted} asked for; "
                "remove it, or train in another directory (in a recipe, with --tag)"
            )
        return done == wanted

    def claimed(self, job: Job) -> AbstractContextManager[object]:
        """Keep a second training out, and clear away what a killed one left half written."""
        return claim(self.path, EXPERIMENT, reads=[job.initial])


def last_epochs(experiment: Experiment, count: int) -> range:
    """The checkpoint says which epochs are this training's; other files may be left over."""
    checkpoint = experiment.load(with_tensors=False)
    if not checkpoint or not checkpoint.progress.history:
        raise InputError(f"{experiment.path}: holds no finished epoch; train first")
    last = len(checkpoint.progress.history)
    return range(max(1, last - count + 1), last + 1)


def average_epochs(experiment: Experiment, epochs: range) -> tuple[Config, dict[str, np.ndarray]]:
    config, last = read_model_file(experiment.epoch_model(epochs[-1]))
    sums = {name: weight.astype(np.float64) for name, weight in last.items()}
    for epoch in epochs[:-1]:
        other, weights = read_model_file(path := experiment.epoch_model(epoch))
        if other.model != config.model or weights.keys() != sums.keys():
            raise InputError(f"{path}: is not from this training; average fewer epochs")
        for name, weight in weights.items():
            sums[name] += weight
    return config, {name: np.array(sums[name] / len(epochs), last[name].dtype) for name in sums}
