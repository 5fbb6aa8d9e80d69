"""Posteriors in HDF5: one file a recording, holding each speaker's activity in each frame."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from eend.errors import InputError
from eend.formats.atomic import atomic_path
from eend.formats.version import refuse_newer

VERSION = 1
_DATASET = "T_hat"  # the name that other EEND code reads


@dataclass(frozen=True)
class Posteriors:
    """``activity[t, s]`` is the chance that speaker s talks from ``t * frame_s`` for one frame."""

    recording: str
    activity: np.ndarray
    frame_s: float
    duration_s: float


def write_posteriors(path: Path, posteriors: Posteriors) -> None:
    import h5py  # diarizing needs only the dataclass

    buffer = io.BytesIO()  # HDF5 crashes the process when a write to disk fails
    with h5py.File(buffer, "w") as file:
        file[_DATASET] = posteriors.activity.astype(np.float32)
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
            )
    except (OSError, KeyError) as error:
        raise InputError(
            f"{path}: missing or not a posteriors file; make it with eend infer"
        ) from error


def read_posteriors_dir(directory: Path) -> list[Posteriors]:
    if not (paths := sorted(directory.glob("*.h5"))):
        raise InputError(f"{directory}: holds no posteriors; make them with eend infer")
    return [read_posteriors(path) for path in paths]
