"""What to train: the settings, the data and the starting point, checked before any work."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from eend.config import Config, TrainingConfig
from eend.errors import InputError
from eend.formats.model_file import with_settings_of
from eend.formats.settings import differences
from eend.outputs.fingerprint import fingerprint, is_from_release, released_fingerprint
from eend.training.archives import check_feature_dir
from eend.training.online.data import OnlineData


@dataclass(frozen=True)
class Job:
    """With ``initial``, this adapts that model, under the ``adaptation`` settings."""

    config: Config
    train: tuple[Path, ...] | OnlineData
    valid: tuple[Path, ...]
    initial: Path | None = None

    def __post_init__(self) -> None:
        if isinstance(self.train, OnlineData) and not self.config.online.steps_per_epoch:
            raise InputError("--speech simulates while training; set online.steps_per_epoch too")
        if self.initial:
            object.__setattr__(self, "config", with_settings_of(self.initial, self.config))

    @property
    def training(self) -> TrainingConfig:
        return self.config.adaptation if self.initial else self.config.training

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that decides the weights: the settings, and the fingerprints of the data."""
        return self._settings() | self._inputs(fingerprint)

    def changes_since(self, old: dict[str, Any]) -> list[str]:
        """Say in words how this job differs from the one that had the identity ``old``."""
        settings, defaults = self._settings(), json.loads(json.dumps(asdict(Config())))
        # A setting that is newer than the checkpoint had its default.
        old_settings = {
            section: {key: defaults[section][key] for key in values} | old[section]
            for section, values in settings.items()
            if section in old
        }
        changes = differences(old_settings, {name: settings[name] for name in old_settings})
        is_released = is_from_release(old["initial model"] or "") or is_from_release(
            old["data"].get("speech", "")
        )
        before = _described(old)
        now = _described(self._inputs(released_fingerprint) if is_released else self.identity)
        changed = [name for name in before | now if before.get(name) != now.get(name)]
        return changes + [f"the {name} changed" for name in changed]

    def _settings(self) -> dict[str, Any]:
        """More epochs may follow, unless the schedule forbids it."""
        section = "adaptation" if self.initial else "training"
        every = json.loads(json.dumps(asdict(self.config)))
        online = ["online"] if isinstance(self.train, OnlineData) else []
        names = ["features", "model", "spec_augment", section, *online]
        settings = {name: every[name] for name in names}
        del settings[section]["average_last"]
        if self.training.schedule != "linear":
            del settings[section]["epochs"]
        return settings

    def _inputs(self, digest: Callable[[Path], str]) -> dict[str, Any]:
        if isinstance(self.train, OnlineData):
            data = {
                name: " ".join(map(digest, paths)) for name, paths in self.train.paths().items()
            }
        else:
            data = {"training": self._checksums(self.train)}
        data["validation"] = self._checksums(self.valid)
        return {"data": data, "initial model": self.initial and digest(self.initial)}

    def _checksums(self, paths: tuple[Path, ...]) -> str:
        return " ".join(check_feature_dir(path, self.config) for path in paths)


def _described(identity: dict[str, Any]) -> dict[str, str | None]:
    data = {f"{name} data": digest for name, digest in identity["data"].items()}
    return data | {"initial model": identity["initial model"]}
