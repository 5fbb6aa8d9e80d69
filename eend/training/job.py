"""What to train: the settings, the data and the starting point, checked before any work."""

import json
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import torch

from eend.config import Config, TrainingConfig
from eend.errors import InputError
from eend.formats.fingerprint import fingerprint
from eend.formats.model_file import with_settings_of
from eend.model.file import load_model
from eend.model.network import Network
from eend.training.archives import ArchiveSource, check_feature_dir
from eend.training.materials import Materials
from eend.training.online.source import OnlineSource
from eend.training.source import Source


@dataclass(frozen=True)
class Job:
    """With ``initial``, this adapts that model, under the ``adaptation`` settings."""

    config: Config
    train: tuple[Path, ...] | Materials
    valid: tuple[Path, ...]
    initial: Path | None = None

    def __post_init__(self) -> None:
        if isinstance(self.train, Materials) and not self.config.online.steps_per_epoch:
            raise InputError("--speech simulates while training; set online.steps_per_epoch too")
        if self.initial:
            object.__setattr__(self, "config", with_settings_of(self.initial, self.config))

    @property
    def training(self) -> TrainingConfig:
        return self.config.adaptation if self.initial else self.config.training

    def identity(self) -> dict[str, Any]:
        """All that decides the weights. More epochs may follow, unless the schedule forbids it."""
        section = "adaptation" if self.initial else "training"
        settings = asdict(self.config)
        identity = {name: settings[name] for name in ("features", "model", "spec_augment", section)}
        del identity[section]["average_last"]
        if self.training.schedule != "linear":
            del identity[section]["epochs"]
        if isinstance(self.train, Materials):
            identity |= {"online": settings["online"], "data": self.train.fingerprints()}
        else:
            identity["data"] = {"training": self._checksums(self.train)}
        identity["data"]["validation"] = self._checksums(self.valid)
        identity["initial model"] = self.initial and fingerprint(self.initial)
        return dict(json.loads(json.dumps(identity)))

    def _checksums(self, paths: tuple[Path, ...]) -> str:
        return " ".join(check_feature_dir(path, self.config) for path in paths)

    def network(self) -> Network:
        if self.initial:
            return load_model(self.initial).network
        torch.manual_seed(self.training.seed)
        return Network(self.config.model, self.config.features.num_bins)

    def train_source(self, device: torch.device) -> Source:
        if isinstance(self.train, Materials):
            return OnlineSource(self.train, self.config, self.training, device)
        return ArchiveSource(self.train, self.config, self.training)

    def valid_source(self) -> Source | None:
        training = replace(self.training, accumulation=1)
        return ArchiveSource(self.valid, self.config, training) if self.valid else None
