"""One update of the weights, with nothing in it that makes the host wait for a GPU."""

from contextlib import AbstractContextManager, nullcontext

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from eend.config import TrainingConfig
from eend.model.hardware import autocast, has_fast_bf16
from eend.model.network import Network
from eend.training.loader import Part
from eend.training.muon import Muon
from eend.training.process_group import ProcessGroup


def learning_rate(config: TrainingConfig, width: int, step: int, total_steps: int) -> float:
    """The rate of update ``step``, counted from 1. Under Noam's schedule, ``lr`` is the scale."""
    warmup = max(config.warmup_steps, 1)
    if config.schedule == "noam":
        return float(config.lr * width**-0.5 * min(step**-0.5, step * warmup**-1.5))
    left = 1 - (step - 1) / total_steps if config.schedule == "linear" else 1
    return config.lr * min(1, step / warmup) * left


def _optimizers(
    network: Network, config: TrainingConfig, group: ProcessGroup
) -> list[torch.optim.Optimizer]:
    matrices = [
        layer.weight
        for layer in network.modules()
        if isinstance(layer, nn.Linear | nn.Conv2d)
        and layer is not network.output
        and min(layer.weight.shape[:2]) > 1
    ]
    identities = [p for name, p in network.named_parameters() if name == "output.identities"]
    others = [p for p in network.parameters() if not any(p is q for q in matrices + identities)]
    param_groups = [{"params": others, "weight_decay": 0.0}]
    if identities:
        # A speaker may not come again for hundreds of steps. With the usual epsilon, Adam would
        # blow up the faint gradients in between, and so erase what it had learnt of them.
        param_groups.append({"params": identities, "weight_decay": 0.0, "eps": 5e-4})
    optimizers: list[torch.optim.Optimizer] = []
    if config.optimizer == "muon":
        bf16 = config.precision != "fp32" and has_fast_bf16(group.device)
        optimizers.append(
            Muon(matrices, config.weight_decay, torch.bfloat16 if bf16 else torch.float32)
        )
    else:
        param_groups.append({"params": matrices, "weight_decay": config.weight_decay})
    return [*optimizers, torch.optim.AdamW(param_groups, betas=(0.9, 0.98), eps=1e-9, fused=True)]


class Updater:
    def __init__(
        self, network: Network, config: TrainingConfig, group: ProcessGroup, long: bool = False
    ) -> None:
        """A ``long`` training repays the minute that compiling for a GPU takes."""
        self.network, self.config, self.group = network.to(group.device), config, group
        self.optimizers = _optimizers(network, config, group)
        self._parameters = list(network.parameters())
        self._compiled_shape: torch.Size | None = None
        self._compiles = long and group.device.type == "cuda"
        if self._compiles:
            for layer in (network.subsampling, *network.blocks):  # the blocks share one graph
                layer.compile(dynamic=False)
        self._shared = DistributedDataParallel(network) if group.size > 1 else None

    def update(self, parts: list[Part], rate: float) -> tuple[Tensor, Tensor]:
        """Returns each example's summed loss, and 1 if the update had to be skipped, else 0."""
        losses = []
        for part in parts:
            waits = self._shared is not None and part is not parts[-1]
            with self._shared.no_sync() if self._shared and waits else nullcontext():
                losses.append(self._add_gradients(part))
        norm = nn.utils.clip_grad_norm_(self._parameters, self.config.clip_norm, foreach=True)
        skipped = (~norm.isfinite()).float()
        for optimizer in self.optimizers:
            for param_group in optimizer.param_groups:
                param_group["lr"] = rate
            optimizer.found_inf = skipped  # type: ignore[attr-defined]
            optimizer.step()
            optimizer.zero_grad()
        return torch.cat(losses), skipped

    def uncompiled(self) -> AbstractContextManager[object]:
        """For validation and odd batches, which are not worth compiling again for."""
        return torch.compiler.set_stance("force_eager") if self._compiles else nullcontext()

    def _add_gradients(self, part: Part) -> Tensor:
        self._compiled_shape = self._compiled_shape or part.features.shape
        usual = part.features.shape == self._compiled_shape
        with (
            autocast(self.group.device, self.config.precision),
            nullcontext() if usual else self.uncompiled(),
        ):
            logits = (self._shared or self.network)(
                part.features, part.lengths, part.masked, 1 + self.config.auxiliary_blocks
            )
        losses = self.network.output.loss(logits, part.labels, part.weights, part.identities)
        objective = losses[-1].sum() + losses[:-1].sum() / max(len(losses) - 1, 1)
        # Processes' gradients are averaged, but each has only its share of the frames.
        (objective * (self.group.size / part.update_frames)).backward()
        return losses[-1].detach()
