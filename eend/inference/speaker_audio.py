"""Write each speaker's audio to a file of its own."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from eend.formats.audio import to_mono
from eend.formats.audio_decoder import Decoder
from eend.formats.audio_output import audio_writer
from eend.inference.channels import channel_speaker
from eend.turns import Turn


def write_speaker_audio(
    decoder: Decoder, turns: Sequence[Turn], paths: Mapping[str, Path], channel: int | None
) -> None:
    """Mono files as long as the recording, silent outside their speaker's turns.

    A speaker who is a channel is taken from it, and the others from ``channel`` or the mix.
    """
    channels = {channel_speaker(index): index + 1 for index in range(decoder.channels)}
    # A speaker's turns do not overlap, so a sample is in one if it follows an odd number of edges.
    edges = {
        name: np.ravel([turn[:2] for turn in turns if turn.speaker == name]) * decoder.rate
        for name in paths
    }
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(audio_writer(path, decoder.rate, 1))
            for name, path in paths.items()
        }
        done = 0
        for block in decoder.blocks():
            positions = np.arange(done, done + len(block)) + 0.5
            for name, file in files.items():
                is_talking = np.searchsorted(edges[name], positions) % 2 == 1
                file.write(to_mono(decoder, block, channels.get(name, channel)) * is_talking)
            done += len(block)
