"""Read WAV from a pipe as it arrives."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import soundfile

from eend.formats.audio_decoder import Decoder
from eend.formats.audio_source import AudioSource

_BLOCKS_A_SECOND = 50
_PLACEHOLDER_FRAMES = 1 << 26  # a header that claims more was written before the length was known


@contextmanager
def open_pipe(source: AudioSource, descriptor: int) -> Iterator[Decoder]:
    try:
        sound = soundfile.SoundFile(os.dup(descriptor))  # libsndfile closes the copy, always
    except soundfile.LibsndfileError as error:
        raise source.error(
            "live audio must be WAV; pipe it through ffmpeg -i - -f wav -"
        ) from error

    def blocks() -> Iterator[np.ndarray]:
        size, done = max(1, sound.samplerate // _BLOCKS_A_SECOND), 0
        while len(block := sound.read(size, dtype="float32", always_2d=True)):
            done += len(block)
            yield block
        if done == sound.frames > _PLACEHOLDER_FRAMES and os.read(descriptor, 1):
            raise source.error("longer than its WAV header can count; lower its rate or channels")

    with sound:
        yield Decoder(source, sound.samplerate, sound.channels, None, blocks())
