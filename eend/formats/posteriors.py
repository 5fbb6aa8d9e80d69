"""Posteriors in HDF5: one file a recording, holding each speaker's activity in each frame."""

import io
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eend.errors import InputError, refuse_newer
from eend.formats.atomic import atomic_path

VERSION = 2
_DATASET = "T_hat"  # the name that other EEND code reads


class Embeddings(NamedTuple):
    """What a network with the embedding output says of each frame, before any clustering.

    ``talking`` (frames, 2) has the chances that at least one, and at least two, speakers talk.
    ``local`` and ``pooled`` are (frames, size); see ``eend.model.embedding``. ``spectrum``
    (frames, bins) is the log-mel spectrum, with its level taken out.
    """

    talking: np.ndarray
    local: np.ndarray
    pooled: np.ndarray
    spectrum: np.ndarray

    def part(self, frames: slice) -> "Embeddings":
        return Embeddings(*(array[frames] for array in self))


@dataclass(frozen=True)
class Posteriors:
    """``activity[t, s]`` is the chance that speaker s talks from ``t * frame_s`` for one frame."""

    recording: str
    activity: np.ndarray
    frame_s: float
    duration_s: float
    embeddings: Embeddings | None = None


def write_posteriors(path: Path, posteriors: Posteriors) -> None:
    import h5py  # diarizing needs only the dataclass

    buffer = io.BytesIO()  # HDF5 crashes the process when a write to disk fails
    with h5py.File(buffer, "w") as file:
        file[_DATASET] = posteriors.activity.astype(np.float32)
        if posteriors.embeddings is not None:
            file.update(posteriors.embeddings._asdict())
        file.attrs.update(
            version=VERSION,
            recording=posteriors.recording,
            frame_s=posteriors.frame_s,
            duration_s=posteriors.duration_s,
        )
    with atomic_path(path) as scratch:
        scratch.write_bytes(buffer.getbuffer())


def read_posteriors(path: Path) -> Posteriors:
    import h5py

    try:
        with h5py.File(path, "r") as file:
            about = file.attrs
            refuse_newer(path, about["version"], VERSION)
            return Posteriors(
                about["recording"],
                file[_DATASET][()],
                float(about["frame_s"]),
                float(about["duration_s"]),
                Embeddings(*(file[name][()] for name in Embeddings._fields))
                if "local" in file
                else None,
            )
    except (OSError, KeyError) as error:
        raise InputError(
            f"{path}: missing or not a posteriors file; make it with eend infer"
        ) from error


def read_posteriors_dir(directory: Path) -> Iterator[Posteriors]:
    if not (paths := sorted(directory.glob("*.h5"))):
        raise InputError(f"{directory}: holds no posteriors; make them with eend infer")
    return map(read_posteriors, paths)
