"""What the sampler knows of the speech, noises, music and rooms that it draws from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from eend.datadir.directory import DataDir
from eend.simulation.acoustics import Sound
from eend.simulation.sources import Sources
from eend.simulation.speakers import Speaker
from eend.simulation.voice import Voice, describe_voice

SOURCE_KINDS = ("speech", "noise", "music", "rirs")
_LISTENING_RATE = 16000
_LISTENING_S = 60.0


@dataclass(frozen=True)
class Inventory:
    """``voices``, one a speaker, and ``sounds`` need the audio; the paper's sets do without."""

    speakers: Sequence[Speaker]
    noises: Sequence[str] = ()
    rirs: Sequence[str] = ()
    voices: Sequence[Voice] = ()
    sounds: Sequence[Sound] = ()

    def with_voices(self, speech: DataDir) -> "Inventory":
        sources = Sources(speech, _LISTENING_RATE)
        heard = (sources.joined(s.shortened(_LISTENING_S).parts()) for s in self.speakers)
        return replace(self, voices=[describe_voice(samples, _LISTENING_RATE) for samples in heard])

    def with_sounds(self, data: Mapping[str, DataDir]) -> "Inventory":
        sounds = []
        for kind in ("noise", "music"):
            sources = Sources(data[kind], _LISTENING_RATE)
            sounds += [
                Sound.measure(kind, name, sources.whole(name), _LISTENING_RATE)
                for name in data[kind].recordings
            ]
        return replace(self, sounds=sounds)
