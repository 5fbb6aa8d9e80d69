"""Conversations to diarize, cut or repeated to any length."""

from dataclasses import dataclass

import numpy as np

from eend.datadir.directory import read_data_dir
from eend.formats.audio import read_audio
from eend.formats.audio_output import audio_writer
from eend.formats.audio_source import AudioSource
from eend.turns import Turn

from .processes import run
from .speech import find_speech

PEER_RATE = 16000  # Senko and pyannote take no other


@dataclass(frozen=True)
class Call:
    description: str
    source: AudioSource
    turns: list[Turn]

    def write(self, path, rate, duration_s):
        """As 16-bit mono, over and over until it is this long."""
        samples = np.clip(read_audio(self.source, rate), -1, 1)
        total = round(duration_s * rate)
        with audio_writer(path, rate, 1) as file:
            for start in range(0, total, len(samples)):
                file.write(samples[: total - start])
        return path

    def repeated_turns(self, period_s, count):
        return [
            Turn(index * period_s + start_s, index * period_s + end_s, speaker)
            for index in range(count)
            for start_s, end_s, speaker in self.turns
        ]


def find_calls(bench):
    """Those with more turns come first."""
    speech = find_speech(bench)
    folder, kind = speech.root / "calls", "the real call"
    if not speech.is_real:
        folder, kind = bench.scratch / "call", "the conversation of synthetic voices"
        run("eend", "render", speech.simulate("conversations", 1, "dev", folder, "--duration=240"))
    data = read_data_dir(folder)
    calls = [Call(f"{kind} {name}", data.audio(name), data.turns[name]) for name in data.recordings]
    return sorted(calls, key=lambda call: -len(call.turns))
