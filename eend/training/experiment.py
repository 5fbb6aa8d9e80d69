"""An experiment's directory: its checkpoint, its history, each epoch's model, and their mean."""

import io
import json
import pickle
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import torch

from eend.errors import InputError, refuse_newer
from eend.formats.atomic import atomic_path
from eend.formats.text import write_lines
from eend.model.file import Model, load_model
from eend.outputs.kinds import EXPERIMENT
from eend.outputs.owner import claim
from eend.training.job import Job

VERSION = 1
_UNREADABLE = (
    pickle.UnpicklingError,
    RuntimeError,
    EOFError,
    KeyError,
    TypeError,
    ValueError,
    AttributeError,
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
    weights: dict[str, torch.Tensor]
    optimizers: list[dict[str, Any]]


@dataclass(frozen=True)
class Experiment:
    path: Path

    @property
    def checkpoint_path(self) -> Path:
        return self.path / "checkpoint.pt"

    def epoch_model(self, epoch: int) -> Path:
        return self.path / f"epoch-{epoch}.safetensors"

    def save(self, checkpoint: Checkpoint) -> None:
        content = vars(checkpoint) | {"version": VERSION, "progress": asdict(checkpoint.progress)}
        buffer = io.BytesIO()  # torch.save does not report a full disk as such
        torch.save(content, buffer)
        with atomic_path(self.checkpoint_path) as scratch:
            scratch.write_bytes(buffer.getbuffer())
        self.write_history(checkpoint.progress)

    def write_history(self, progress: Progress) -> None:
        if progress.history:
            write_lines(self.path / "history.jsonl", map(json.dumps, progress.history))

    def load(self) -> Checkpoint | None:
        if not self.checkpoint_path.exists():
            return None
        stored = io.BytesIO(self.checkpoint_path.read_bytes())
        try:
            content = torch.load(stored, "cpu", weights_only=True)
            refuse_newer(self.checkpoint_path, content.pop("version"), VERSION)
            return Checkpoint(**content | {"progress": Progress(**content["progress"])})
        except _UNREADABLE as error:
            raise InputError(
                f"{self.checkpoint_path}: cut short, or not a cb-eend checkpoint; copy it again, "
                "or remove it to train from the start"
            ) from error

    def resume(self, job: Job) -> Checkpoint | None:
        """The checkpoint, if there is one. One from other settings or data is refused."""
        checkpoint = self.load()
        if checkpoint and (changes := job.changes_since(checkpoint.identity)):
            raise InputError(
                f"{self.path}: was trained otherwise ({'; '.join(changes[:3])}); train in another "
                "directory (in a recipe, with --tag), or remove this one"
            )
        return checkpoint

    def claimed(self, job: Job) -> AbstractContextManager[object]:
        """Keep a second training out, and clear away what a killed one left half written."""
        return claim(self.path, EXPERIMENT, reads=[job.initial])


def last_epochs(experiment: Experiment, count: int) -> range:
    """The checkpoint says which epochs are this training's; other files may be left over."""
    checkpoint = experiment.load()
    if not checkpoint or not checkpoint.progress.history:
        raise InputError(f"{experiment.path}: holds no finished epoch; train first")
    last = len(checkpoint.progress.history)
    return range(max(1, last - count + 1), last + 1)


def average_epochs(experiment: Experiment, epochs: range) -> Model:
    model = load_model(experiment.epoch_model(epochs[-1]))
    sums = {name: weight.double() for name, weight in model.network.state_dict().items()}
    for epoch in epochs[:-1]:
        for name, weight in load_model(experiment.epoch_model(epoch)).network.state_dict().items():
            sums[name] += weight
    model.network.load_state_dict({name: total / len(epochs) for name, total in sums.items()})
    return model
