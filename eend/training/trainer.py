"""The training loop. Everything random follows from the step's number, so resuming is exact."""

import logging
import re
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import torch
from torch import Tensor

from eend.errors import InputError, first_few
from eend.model.embedding import EmbeddingOutput
from eend.model.file import Model, load_model, save_model
from eend.model.hardware import autocast
from eend.model.network import Network
from eend.model.permutation import frame_errors
from eend.training.archives import ArchiveSource
from eend.training.experiment import Checkpoint, Experiment, Progress
from eend.training.job import Job
from eend.training.loader import Loader, Part, dead_worker_as_input_error
from eend.training.monitor import Monitor
from eend.training.online.data import OnlineData
from eend.training.process_group import ProcessGroup
from eend.training.source import Source
from eend.training.stopping import StopRequest
from eend.training.updater import Updater, learning_rate

logger = logging.getLogger(__name__)

_REVIEW_EVERY = 50  # steps between looks at the losses, each of which waits for a GPU
_SAVE_EVERY_S = 600.0
_LONG_STEPS = 5000


def train(job: Job, experiment: Experiment, group: ProcessGroup, stop: StopRequest) -> bool:
    """Train on from the checkpoint, if any. Returns False if stopped on request."""
    with _memory_shortage_as_input_error(), dead_worker_as_input_error(), ExitStack() as stack:
        identity = job.identity
        if group.is_main:
            stack.enter_context(experiment.claimed(job))
        checkpoint = experiment.resume(job)
        if checkpoint and experiment.has_all_epochs(job, checkpoint):
            experiment.write_history(checkpoint.progress)
            logger.info("%s is up to date", experiment.path)
            return True
        trainer = _Trainer(job, experiment, group, identity, checkpoint)
        if trainer.monitor:
            stack.callback(trainer.monitor.close)
        return trainer.run(stop)


@contextmanager
def _memory_shortage_as_input_error() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On a CPU, torch says it only in the message.
        if isinstance(error, RuntimeError) and not re.search("(of|allocate) memory", str(error)):
            raise
        raise InputError(
            "out of memory; lower batch_size and raise accumulation alike, or lower chunk_s or "
            "online.max_bank_hours"
        ) from error


def _first_network(job: Job) -> Network:
    if job.initial:
        return load_model(job.initial).network
    torch.manual_seed(job.training.seed)
    return Network(job.config.model, job.config.features.num_bins)


def _train_source(job: Job, device: torch.device) -> Source:
    if isinstance(job.train, OnlineData):
        from eend.training.online.source import OnlineSource  # the simulator is slow to import

        return OnlineSource(job.train, job.config, job.training, device)
    return ArchiveSource(job.train, job.config, job.training)


def _valid_source(job: Job) -> Source | None:
    training = replace(job.training, accumulation=1)
    return ArchiveSource(job.valid, job.config, training) if job.valid else None


@dataclass
class _Window:
    """The steps since the last review."""

    started_s: float = field(default_factory=time.monotonic)
    waited_s: float = 0.0
    steps: list[tuple[list[str], int, Tensor, Tensor]] = field(default_factory=list)


class _Trainer:
    def __init__(
        self,
        job: Job,
        experiment: Experiment,
        group: ProcessGroup,
        identity: dict[str, Any],
        checkpoint: Checkpoint | None,
    ) -> None:
        self.job, self.experiment, self.group, self.identity = job, experiment, group, identity
        self.network = _first_network(job)
        valid, source = _valid_source(job), _train_source(job, group.device)
        if source.num_identities and isinstance(self.network.output, EmbeddingOutput):
            self.network.output.add_identities(source.num_identities)
        if checkpoint:
            self.network.load_state_dict(checkpoint.weights)
        self.epoch_steps = source.num_steps
        self.total_steps = job.training.epochs * self.epoch_steps
        self.updater = Updater(self.network, job.training, group, self.total_steps >= _LONG_STEPS)
        self.progress = checkpoint.progress if checkpoint else Progress()
        if checkpoint:
            for optimizer, state in zip(
                self.updater.optimizers, checkpoint.optimizers, strict=True
            ):
                optimizer.load_state_dict(state)
        self.valid_loader = valid and Loader(valid, job.config, group, 1, augment=False)
        self.loader = Loader(source, job.config, group, job.training.accumulation, augment=True)
        self.hours_per_frame = job.config.features.clock.output_frame_s / 3600
        self.window = _Window()
        self.monitor = None
        if group.is_main:
            size = sum(parameter.numel() for parameter in self.network.parameters())
            logger.info(
                "%.2f M parameters on %d x %s; from step %d of %d",
                *(size / 1e6, group.size, group.device.type, self.progress.step, self.total_steps),
            )
            self.monitor = Monitor(experiment.path, self.progress.step, self.total_steps)

    def run(self, stop: StopRequest) -> bool:
        progress = self.progress
        steps = (divmod(n, self.epoch_steps) for n in range(progress.step, self.total_steps))
        saved_s = time.monotonic()
        self.network.train()
        with closing(self.loader.updates(steps)) as updates:
            for parts in self._timed(updates):
                self._step(parts)
                overdue = time.monotonic() - saved_s > _SAVE_EVERY_S
                stopping, saving = self.group.all_reduce(bool(stop), overdue)
                ends_epoch = progress.step % self.epoch_steps == 0
                if ends_epoch or stopping or saving or progress.step % _REVIEW_EVERY == 0:
                    self._review()
                if ends_epoch:
                    self._end_epoch()
                if ends_epoch or stopping or saving:
                    self._save()
                    saved_s, self.window = time.monotonic(), _Window()
                if stopping:
                    break
        return progress.step == self.total_steps

    def _timed(self, updates: Iterator[list[Part]]) -> Iterator[list[Part]]:
        asked_s = time.monotonic()
        for parts in updates:
            self.window.waited_s += time.monotonic() - asked_s
            yield parts
            asked_s = time.monotonic()

    def _rate(self) -> float:
        width = self.job.config.model.width
        return learning_rate(self.job.training, width, self.progress.step, self.total_steps)

    def _step(self, parts: list[Part]) -> None:
        self.progress.step += 1
        seed = hash((self.job.training.seed, self.progress.step, self.group.rank)) % 2**63
        seed_dropout = (
            torch.cuda.manual_seed
            if self.group.device.type == "cuda"
            else torch.default_generator.manual_seed
        )
        seed_dropout(seed)
        losses, skipped = self.updater.update(parts, self._rate())
        names = [name for part in parts for name in part.names]
        self.window.steps.append((names, parts[0].update_frames, losses, skipped))

    def _review(self) -> None:
        """Add up the window's losses, and report the updates that were skipped."""
        window, progress = self.window, self.progress
        loss_sum = frames = 0.0
        culprits: set[str] = set()
        for names, count, losses, skipped in window.steps:
            if skipped.item():
                finite = losses.isfinite().tolist()
                suspects = {name for name, ok in zip(names, finite, strict=True) if not ok} or {
                    *names
                }
                logger.warning("non-finite loss or gradient in %s; skipped", first_few(suspects, 8))
                culprits |= suspects
            else:
                loss_sum, frames = loss_sum + losses.sum().item(), frames + count
        if not frames and (len(window.steps) >= 10 or len(window.steps) == self.epoch_steps):
            raise InputError(
                f"every loss is non-finite, as for {first_few(culprits)}; the weights are "
                "untouched. Check these recordings' features, or lower the learning rate"
            )
        [loss_sum] = self.group.all_reduce(loss_sum)
        seconds = time.monotonic() - window.started_s
        progress.loss_sum += loss_sum
        progress.outputs += frames
        progress.seconds += seconds
        if self.monitor and frames:
            speed, waiting = frames * self.hours_per_frame / seconds, window.waited_s / seconds
            self.monitor.steps(progress.step, loss_sum / frames, self._rate(), speed, waiting)
        self.window = _Window()

    def _end_epoch(self) -> None:
        progress, config = self.progress, self.job.config
        epoch = progress.step // self.epoch_steps
        record = {
            "epoch": epoch,
            "step": progress.step,
            "train_loss": progress.loss_sum / max(progress.outputs, 1),
            **(self._validate(self.valid_loader) if self.valid_loader else {}),
            "learning_rate": self._rate(),
            "audio_hours": progress.outputs * self.hours_per_frame,
            "seconds": progress.seconds,
        }
        progress.history.append(record)
        progress.loss_sum = progress.outputs = progress.seconds = 0.0
        if self.monitor:
            model = Model(self.network, config.features, config.decoding, config.clustering)
            save_model(self.experiment.epoch_model(epoch), model)
            self.monitor.epoch(record)

    @torch.no_grad()
    def _validate(self, loader: Loader) -> dict[str, float]:
        self.network.eval()
        sums = torch.zeros(4, device=self.group.device, dtype=torch.float64)
        for [part] in loader.updates((0, step) for step in range(loader.source.num_steps)):
            with (
                autocast(self.group.device, self.job.training.precision),
                self.updater.uncompiled(),
            ):
                logits = self.network(part.features, part.lengths)[-1]
            loss = self.network.output.loss(logits, part.labels, part.weights).sum()
            activity = self.network.output.validation_activity(logits, part.labels, part.weights)
            errors = frame_errors(activity, part.labels, part.weights)
            speech = (part.labels.sum(-1) * part.weights).sum()
            sums += torch.stack([loss, part.weights.sum(), errors, speech])
        self.network.train()
        loss_sum, frames, wrong, spoken = self.group.all_reduce(*sums.tolist())
        return {"valid_loss": loss_sum / max(frames, 1), "valid_der": 100 * wrong / max(spoken, 1)}

    def _save(self) -> None:
        if self.group.is_main:
            states = [optimizer.state_dict() for optimizer in self.updater.optimizers]
            weights = self.network.state_dict()
            self.experiment.save(Checkpoint(self.identity, self.progress, weights, states))
