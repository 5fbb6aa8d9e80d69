"""From a planned recording to its samples."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from eend.datadir.directory import DataDir, read_data_dir
from eend.formats.audio_output import write_audio
from eend.formats.plan import PLAN, Mixture, Track, read_plan
from eend.formats.tables import read_table, write_table
from eend.frames import to_samples
from eend.simulation.effects import Filter, at_level, mean_power, through_codec
from eend.simulation.sources import Sources
from eend.simulation.voice import describe_voice, equalizing_db

_FILTER_TAPS = 128
_LONGEST_RESPONSE_S = 2.0


class Renderer:
    """Renders the plan of a simulated set, whose sources are listed in ``sources/``."""

    def __init__(self, directory: Path, rate: int) -> None:
        self.rate = rate
        self._room = lru_cache(maxsize=256)(self._load_room)
        self.speech, self.noise, self.rirs = (
            Sources(read_data_dir(path) if (path / "wav.scp").exists() else DataDir(), rate)
            for path in (directory / "sources" / kind for kind in ("speech", "noise", "rirs"))
        )

    def render(self, mixture: Mixture) -> np.ndarray:
        mixed = np.zeros(to_samples(mixture.duration_s, self.rate), np.float32)
        voices = [self.speech.joined(piece[:3] for piece in t.pieces) for t in mixture.tracks]
        if mixture.one_channel:
            voices = self._equalize(voices)
        for track, voice in zip(mixture.tracks, voices, strict=True):
            voice = voice if track.level_db is None else at_level(voice, track.level_db)
            if track.rir is None:
                self._place(voice, track, mixed)
            else:
                mixed += self._reverberate(
                    self._place(voice, track, np.zeros_like(mixed)), track.rir
                )
        if mixture.noise is not None:
            self._add_noise(mixed, self.noise.whole(mixture.noise), mixture.snr_db)
        if (peak := max(mixed.max(), -mixed.min())) > 1:
            mixed /= peak
        return through_codec(mixed, "gsm" if mixture.one_channel else "none")

    def render_sides(self, mixture: Mixture) -> np.ndarray:
        """(frames, speakers), as a call is recorded. Each side has the noise, at its own SNR."""
        return np.stack([self.render(mixture._replace(tracks=[t])) for t in mixture.tracks], 1)

    def _equalize(self, voices: list[np.ndarray]) -> list[np.ndarray]:
        described = [describe_voice(voice, self.rate) for voice in voices]
        gains_db = equalizing_db(described, np.fft.rfftfreq(_FILTER_TAPS, 1 / self.rate))
        filters = np.fft.fftshift(np.fft.irfft(10 ** (gains_db / 20)), axes=1)
        return [Filter(taps)(voice) for voice, taps in zip(voices, filters, strict=True)]

    def _place(self, voice: np.ndarray, track: Track, onto: np.ndarray) -> np.ndarray:
        used = 0
        for _, _, length_s, at_s in track.pieces:
            length = to_samples(length_s, self.rate)
            target = onto[to_samples(at_s, self.rate) :][:length]
            target += voice[used : used + len(target)]
            used += length
        return onto

    def _load_room(self, rir: str) -> Filter:
        response = self.rirs.whole(rir)
        end = int(np.abs(response).argmax()) + to_samples(_LONGEST_RESPONSE_S, self.rate)
        return Filter(response[:end])

    def _reverberate(self, dry: np.ndarray, rir: str) -> np.ndarray:
        wet = self._room(rir)(dry)
        wet *= (mean_power(dry) / mean_power(wet)) ** 0.5
        return wet

    @staticmethod
    def _add_noise(mixed: np.ndarray, noise: np.ndarray, snr_db: float) -> None:
        noise = at_level(noise[: len(mixed)], 10 * np.log10(mean_power(mixed)).item() - snr_db)
        for start in range(0, len(mixed), len(noise)):
            target = mixed[start : start + len(noise)]
            target += noise[: len(target)]


def render_set(directory: Path, rate: int, share: slice, sides: bool = False) -> None:
    """Write a share of a set's audio. The job that finds all of it there writes wav.scp."""
    renderer = Renderer(directory, rate)
    render = renderer.render_sides if sides else renderer.render
    paths = {
        name: (directory / "audio" / f"{name}.flac").absolute()
        for name in read_table(directory / "reco2dur")
    }
    for mixture in read_plan(directory / PLAN, share):
        write_audio(paths[mixture.name], render(mixture), rate)
    if all(path.exists() for path in paths.values()):
        write_table(directory / "wav.scp", paths)
