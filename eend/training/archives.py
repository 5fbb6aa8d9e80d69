"""Chunks of the recordings in feature directories."""

import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from eend.config import Config, TrainingConfig
from eend.errors import InputError, first_few
from eend.features.directory import TABLES, open_feature_dir, read_entries
from eend.formats.ark import read_rows
from eend.formats.settings import differences
from eend.formats.tables import read_table
from eend.frames import SUBSAMPLING, num_output_frames
from eend.training.source import Examples

if TYPE_CHECKING:
    from torch import Tensor


def check_feature_dir(path: Path, config: Config) -> str:
    """Refuse features that do not suit the model; returns a checksum of those listed."""
    directory = open_feature_dir(path)
    if changed := differences(vars(directory.config), vars(config.features)):
        raise InputError(
            f"{path}: made with other settings ({changed[0]}); make the features again"
        )
    most = config.model.num_speakers
    counts = _read_counts(path / "reco2num_spk")
    crowded = [name for name, count in counts.items() if count > most]
    if crowded and config.model.output != "embedding":
        raise InputError(
            f"{path}: more speakers than the model's {most} in {first_few(crowded)}; use "
            f"utils/subset_data_dir.sh with --max-speakers {most} or --main-speakers {most}"
        )
    listed = zlib.crc32(" ".join(read_table(path / "feats.scp")).encode())
    return f"{directory.checksum + listed:x}"


def _read_counts(path: Path) -> dict[str, int]:
    table = read_table(path)
    if wrong := [name for name, text in table.items() if not text.isdecimal()]:
        raise InputError(f"{path}: no count for {first_few(wrong)}; make the features again")
    return {name: int(text) for name, text in table.items()}


def _read_index(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """For each recording, its name and its two entries; and its number of frames."""
    feats, labels = (read_entries(path / name) for name in TABLES[:2])
    num_frames = _read_counts(path / "utt2num_frames")
    if not feats:
        raise InputError(f"{path / 'feats.scp'}: is empty; make the features again")
    if missing := feats.keys() - (labels.keys() & num_frames.keys()):
        raise InputError(f"{path}: no labels for {first_few(missing)}; make the features again")
    rows = [f"{name}\n{entry}\n{labels[name]}".encode() for name, entry in feats.items()]
    return np.array(rows), np.array([num_frames[name] for name in feats])


class ArchiveSource:
    """Every chunk once an epoch, in a seeded order. A recording's last chunk may be short.

    The index is held in arrays, which worker processes share rather than copy.
    """

    num_identities = 0

    def __init__(self, paths: Sequence[Path], config: Config, training: TrainingConfig) -> None:
        self._config, self._seed = config, training.seed
        self._batch_size = training.batch_size * training.accumulation
        self._chunk_frames = chunk = config.features.clock.chunk_frames(training.chunk_s)
        self._entries, totals = map(np.concatenate, zip(*map(_read_index, paths), strict=True))
        counts = -(-totals // chunk)
        self._recordings = np.repeat(np.arange(len(totals)), counts)
        firsts = np.cumsum(counts) - counts
        self._starts = (np.arange(counts.sum()) - firsts[self._recordings]) * chunk
        self._lengths = np.minimum(totals[self._recordings] - self._starts, chunk)
        self._order: tuple[int, np.ndarray] | None = None
        self.num_steps = -(-len(self._starts) // self._batch_size)

    def batch(self, epoch: int, step: int) -> list[int]:
        if self._order is None or self._order[0] != epoch:
            self._order = (
                epoch,
                np.random.default_rng([self._seed, epoch]).permutation(len(self._starts)),
            )
        return list(self._order[1][step * self._batch_size :][: self._batch_size])

    def count_output_frames(self, keys: list[int]) -> int:
        return max(1, round(sum(self._labels(key)[:, 0].sum() for key in keys)))

    def _labels(self, key: int) -> np.ndarray:
        """A chunk's weights, and a column for each speaker that the model has a place for.

        Where more talk than that, the least heard are left out, and their frames with them.
        """
        entry = self._entries[self._recordings[key]].decode().split("\n")[2]
        start, end = int(self._starts[key]), int(self._starts[key] + self._lengths[key])
        rows = read_rows(entry, num_output_frames(start), num_output_frames(end))
        if rows.shape[1] - 1 <= (most := self._config.model.num_speakers):
            return rows
        ranked = 1 + np.argsort(-rows[:, 1:].sum(0), kind="stable")
        return np.column_stack(
            [rows[:, 0] * ~rows[:, ranked[most:]].any(1), rows[:, ranked[:most]]]
        )

    def load(self, keys: list[int]) -> Examples:
        lengths = self._lengths[keys].tolist()
        shape = len(keys), num_output_frames(max(lengths))
        features = np.zeros((shape[0], shape[1] * SUBSAMPLING, self._config.features.num_bins), "f")
        marks = np.zeros((*shape, 1 + self._config.model.num_speakers), np.float32)
        names = []
        for row, (key, length) in enumerate(zip(keys, lengths, strict=True)):
            name, feats, _ = self._entries[self._recordings[key]].decode().split("\n")
            start = int(self._starts[key])
            features[row, :length] = read_rows(feats, start, start + length)
            labels = self._labels(key)
            marks[row, : len(labels), : labels.shape[1]] = labels
            names.append(name)
        return Examples(
            names, lengths, marks[..., 1:].copy(), marks[..., 0].copy(), {"mel": features}
        )

    def features(self, inputs: dict[str, "Tensor"]) -> "Tensor":
        return inputs["mel"]
