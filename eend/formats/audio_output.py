"""Write audio, in the format that its suffix names."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile

from eend.errors import InputError
from eend.formats.atomic import atomic_path
from eend.formats.audio_decoder import BLOCK_SAMPLES

_FORMATS = {".sph": ("NIST", None), ".opus": ("OGG", "OPUS")}  # the rest go by their suffix


@contextmanager
def audio_writer(path: Path, rate: int, channels: int) -> Iterator[soundfile.SoundFile]:
    """A file to write blocks to, in the format of its suffix; it appears when it is whole."""
    kind, subtype = _FORMATS.get(path.suffix.lower(), (path.suffix[1:].upper(), None))
    if kind not in soundfile.available_formats():
        raise InputError(f"{path}: not a known audio suffix; use .flac or .wav")
    with atomic_path(path) as scratch:
        scratch.touch()  # libsndfile does not say why it cannot create a file
        try:
            with soundfile.SoundFile(scratch, "w", rate, channels, subtype, format=kind) as sound:
                yield sound
        except soundfile.LibsndfileError as error:
            problem = f"cannot be written ({error.error_string}); is the disk full?"
            raise OSError(errno.EIO, problem, str(path)) from error


def write_audio(path: Path, samples: np.ndarray, rate: int) -> None:
    """Write frames, or frames x channels. Samples beyond full scale are clipped."""
    with audio_writer(path, rate, 1 if samples.ndim == 1 else samples.shape[1]) as sound:
        for at in range(0, len(samples), BLOCK_SAMPLES):  # one huge write crashes Vorbis
            sound.write(samples[at : at + BLOCK_SAMPLES])
