"""Audio in any format, rate and number of channels, as mono float32 at the rate asked for."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np
import soundfile
import soxr
from numpy.typing import ArrayLike

from eend.formats.audio_decoder import Decoder, open_array, open_audio
from eend.formats.audio_source import AudioSource


class AudioInfo(NamedTuple):
    duration_s: float
    rate: int
    channels: int


def stream_audio(
    source: AudioSource, rate: int, channel: int | None = None
) -> Iterator[np.ndarray]:
    """Mono blocks of any length. Channels are averaged unless one, counted from 1, is picked."""
    with open_audio(source) as decoder:
        yield from mono_blocks(decoder, rate, channel)


def mono_blocks(decoder: Decoder, rate: int, channel: int | None = None) -> Iterator[np.ndarray]:
    """As ``stream_audio``, from a recording that is open."""
    mono = (to_mono(decoder, block, channel) for block in decoder.blocks())
    return resample_blocks(mono, decoder.rate, rate)


def read_audio(source: AudioSource, rate: int, channel: int | None = None) -> np.ndarray:
    return np.concatenate([np.empty(0, np.float32), *stream_audio(source, rate, channel)])


def measure_audio(source: AudioSource, *, decode: bool = False) -> AudioInfo:
    """Trusts a reliable header, unless ``decode`` asks for every sample to be checked."""
    with open_audio(source) as decoder:
        num_frames = decoder.num_frames
        if decode or num_frames is None:
            num_frames = sum(map(len, decoder.blocks()))
        return AudioInfo(num_frames / decoder.rate, decoder.rate, decoder.channels)


def is_plain(source: AudioSource, rate: int) -> bool:
    """Whether this is a mono 16-bit file at this rate, any part of which is quick to read."""
    if source.is_command or not source.location.lower().endswith((".wav", ".flac")):
        return False
    with open_audio(source) as decoder:  # which also refuses a damaged file
        if decoder.num_frames is None or (decoder.rate, decoder.channels) != (rate, 1):
            return False
    with soundfile.SoundFile(os.fsencode(source.location)) as sound:
        return bool(sound.subtype == "PCM_16" and sound.seekable())


@contextmanager
def span_reader(source: AudioSource) -> Iterator[Callable[[int, int], np.ndarray]]:
    """For a plain file: a function from a first sample and a count to as many as there are."""

    def read(start: int, count: int) -> np.ndarray:
        sound.seek(min(max(start, 0), sound.frames))
        samples: np.ndarray = sound.read(count, dtype="int16") * np.float32(2**-15)
        return samples

    try:
        with soundfile.SoundFile(os.fsencode(source.location)) as sound:
            yield read
    except soundfile.LibsndfileError as error:
        raise source.error(f"cannot be read ({error.error_string}); replace the file") from error


def stream_array(
    samples: ArrayLike, from_rate: int, rate: int, channel: int | None = None
) -> Iterator[np.ndarray]:
    """As ``stream_audio``, from frames, frames x channels or channels x frames in memory."""
    return mono_blocks(open_array(samples, from_rate), rate, channel)


def to_mono(decoder: Decoder, block: np.ndarray, channel: int | None) -> np.ndarray:
    """The channel asked for, or the source's own side of a call, or the mix."""
    source, channels = decoder.source, decoder.channels
    if channel is None and channels > 1:
        channel = source.side
    if channel is not None and not 1 <= channel <= channels:
        raise source.error(f"has no channel {channel}; pick one from 1 to {channels}")
    if channel is not None or channels == 1:
        return np.ascontiguousarray(block[:, (channel or 1) - 1])
    return mix_channels(block)


def mix_channels(block: np.ndarray) -> np.ndarray:
    """The mean of frames x channels. A channel that would cancel those before it is inverted."""
    mixed = block[:, 0].copy()
    for other in block.T[1:]:
        cancels = _would_cancel(mixed[::31], other[::31])
        (np.subtract if cancels else np.add)(mixed, other, out=mixed)
    mixed *= 1 / block.shape[1]
    return mixed


def _would_cancel(first: np.ndarray, second: np.ndarray) -> bool:
    return bool(np.square(first + second).sum() < 0.1 * np.square(first - second).sum())


def resample_blocks(
    blocks: Iterable[np.ndarray], from_rate: int, rate: int
) -> Iterator[np.ndarray]:
    if from_rate == rate:
        yield from blocks
        return
    stream = soxr.ResampleStream(from_rate, rate, 1)
    yield from filter(len, map(stream.resample_chunk, blocks))
    if len(rest := stream.resample_chunk(np.empty(0, np.float32), last=True)):
        yield rest
