"""Decode a recording from start to end, in blocks of frames x channels.

libsndfile reads the plain formats. PyAV reads the rest, and is imported only for them.
"""

import io
import mmap
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import IO, Any

import numpy as np
import soundfile

from eend.errors import InputError
from eend.formats.audio_container import TRUNCATED, Container, inspect_container
from eend.formats.audio_source import AudioSource, open_bytes
from eend.limits import MAX_RECORDING_S

MIN_RATE = 1000
MAX_RATE = 768_000
MAX_ARRAY_CHANNELS = 64
BLOCK_SAMPLES = 1 << 19
_UNKNOWN_LENGTH = 1 << 62
_LOUDEST_SAMPLE = 1e10  # floats at the scale of 32-bit integers pass; their squares stay finite


@dataclass(frozen=True)
class Decoder:
    """An open recording. ``num_frames`` is None where only decoding can tell."""

    source: AudioSource
    rate: int
    channels: int
    num_frames: int | None
    _unchecked_blocks: Iterator[np.ndarray]

    def __post_init__(self) -> None:
        if not MIN_RATE <= self.rate <= MAX_RATE:
            raise self.source.error(
                f"a rate of {self.rate} Hz is outside {MIN_RATE} to {MAX_RATE}; correct it"
            )
        if self.num_frames is not None:
            self._check_length(self.num_frames)

    def blocks(self) -> Iterator[np.ndarray]:
        """The float32 samples, once."""
        done = 0
        for block in filter(len, self._unchecked_blocks):
            done += len(block)
            self._check_length(done)
            if not -_LOUDEST_SAMPLE < block.min() <= block.max() < _LOUDEST_SAMPLE:
                raise self.source.error(
                    "holds NaN, infinite or huge samples; export it again from its origin"
                )
            yield block
        self._check_length(done)

    def watched(self, report: Callable[[float], object]) -> "Decoder":
        """The same recording, which reports the seconds in each block that it has handed on."""

        def blocks() -> Iterator[np.ndarray]:
            for block in self._unchecked_blocks:
                yield block
                report(len(block) / self.rate)

        return replace(self, _unchecked_blocks=blocks())

    def _check_length(self, num_frames: int) -> None:
        if not num_frames:
            raise _no_samples(self.source)
        if num_frames > MAX_RECORDING_S * self.rate:
            hours = MAX_RECORDING_S / 3600
            raise self.source.error(f"longer than {hours:g} hours; cut it into parts")


def _no_samples(source: AudioSource) -> InputError:
    return source.error("empty, with no samples; replace it or leave it out")


@contextmanager
def open_audio(source: AudioSource) -> Iterator[Decoder]:
    """Open a source, which runs its command, if it has one, once."""
    with ExitStack() as stack:
        file = stack.enter_context(open_bytes(source))
        if not os.fstat(file.fileno()).st_size:
            raise _no_samples(source)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
            container = inspect_container(source, content)
        if container is Container.PLAIN and (sound := _open_plain(file)) is not None:
            stack.enter_context(sound)
            num_frames = sound.frames if sound.frames < _UNKNOWN_LENGTH else None
            blocks = _plain_blocks(source, sound)
            yield Decoder(source, sound.samplerate, sound.channels, num_frames, blocks)
            return
        try:
            from eend.formats.audio_media import open_media
        except ModuleNotFoundError as error:
            raise source.error("reading this format takes PyAV; run pip install av") from error
        unbuffered = stack.enter_context(open(file.fileno(), "rb", buffering=0, closefd=False))
        media = open_media(source, unbuffered, ignore_length=container is Container.UNSIZED_WAV)
        rate, channels, blocks = stack.enter_context(media)
        yield Decoder(source, rate, channels, None, blocks)


class _ForwardSoundFile(soundfile.SoundFile):
    """soundfile seeks after each read if it can, which fails on FLAC of unknown length."""

    def seekable(self) -> bool:
        return False


def _open_plain(file: IO[bytes]) -> soundfile.SoundFile | None:
    """None if libsndfile cannot read the file, or cannot be trusted with its length."""
    os.lseek(file.fileno(), 0, os.SEEK_SET)
    try:
        sound = _ForwardSoundFile(os.dup(file.fileno()))  # libsndfile closes the copy, always
    except soundfile.LibsndfileError:
        return None
    if sound.subtype.startswith("MPEG"):
        sound.close()
        return None
    return sound


def _plain_blocks(source: AudioSource, sound: soundfile.SoundFile) -> Iterator[np.ndarray]:
    left, step = sound.frames, max(BLOCK_SAMPLES // sound.channels, 1)
    try:
        while len(block := sound.read(min(step, left), dtype="float32", always_2d=True)):
            left -= len(block)
            yield block
    except soundfile.LibsndfileError as error:
        raise source.error(TRUNCATED) from error
    if left and sound.format == "FLAC" and sound.frames < _UNKNOWN_LENGTH:
        raise source.error(TRUNCATED)


def open_array(samples: Any, rate: int) -> Decoder:
    """Frames, frames x channels or channels x frames, as an array, a tensor or lists."""
    source = AudioSource("audio", "an array", stream=io.BytesIO())  # so that it has no path
    if isinstance(rate, bool) or not isinstance(rate, int | float | np.number) or rate % 1:
        raise source.error(f"its rate, {rate!r}, is not a whole number of Hz; correct it")
    frames = _as_frames(source, samples)
    scale, step = _full_scale(frames), BLOCK_SAMPLES // frames.shape[1]
    blocks = (_to_float(frames[at : at + step], scale) for at in range(0, len(frames), step))
    return Decoder(source, int(rate), frames.shape[1], len(frames), blocks)


def _as_frames(source: AudioSource, given: Any) -> np.ndarray:
    if hasattr(given, "detach"):  # a tensor, which may be on a GPU or of a type that numpy lacks
        given = (given.float() if given.is_floating_point() else given).detach().cpu()
    try:
        samples = np.asarray(given)
    except (ValueError, TypeError, RuntimeError) as error:
        raise source.error("not numbers in rows of one length; pass one array") from error
    if samples.dtype.kind != "f" and samples.dtype.name not in ("uint8", "int8", "int16", "int32"):
        raise source.error(f"{samples.dtype} has no usual full scale; pass floats or int16")
    if samples.ndim == 1 or not samples.size:
        return samples.reshape(-1, 1)
    if samples.ndim != 2 or min(samples.shape) > MAX_ARRAY_CHANNELS:
        raise source.error(f"the shape {samples.shape} is not (frames,) or (frames, channels)")
    return samples if samples.shape[0] >= samples.shape[1] else samples.T


def _full_scale(frames: np.ndarray) -> int:
    """int32 often holds 16-bit or 24-bit values, so the narrowest width that fits is taken."""
    if frames.dtype.kind == "f":
        return 1
    if frames.dtype.name != "int32":
        return 2 ** (8 * frames.itemsize - 1)
    peak = max(int(frames.max(initial=0)), -int(frames.min(initial=0)))
    return next(scale for scale in (2**15, 2**23, 2**31) if peak <= scale)


def _to_float(block: np.ndarray, full_scale: int) -> np.ndarray:
    with np.errstate(over="ignore"):
        floats = block.astype(np.float32)
    floats *= 1 / full_scale
    return floats - np.float32(1) if block.dtype.kind == "u" else floats
