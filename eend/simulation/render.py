"""From a scene to its samples."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from eend.datadir.directory import DataDir, read_data_dir
from eend.formats.audio_output import write_audio
from eend.formats.plan import PLAN, Scene, Track, read_plan
from eend.formats.tables import read_table, write_table
from eend.frames import to_samples
from eend.simulation.channel import interpolation, low_pass_db
from eend.simulation.effects import Filter, at_level, at_speed, mean_power, through_codec
from eend.simulation.inventory import SOURCE_KINDS
from eend.simulation.rooms import direct_and_reflected, reflections
from eend.simulation.sources import GeneratedSources, Sources
from eend.simulation.voice import describe_voice, equalizing_db

_EQUALIZER_S = 0.016
_CHANNEL_FILTER_S = 0.064
_LONGEST_RESPONSE_S = 2.0
_FADE_S = 0.01


def _filter_with(gain_db: np.ndarray) -> Filter:
    """A filter of linear phase, from its gains at the frequencies of a real FFT."""
    taps = np.fft.fftshift(np.fft.irfft(10 ** (gain_db / 20)))
    return Filter(taps * np.hanning(len(taps) + 1)[:-1], len(taps) // 2)


class Renderer:
    """Renders the plan of a simulated set, whose sources are listed in ``sources/``."""

    def __init__(self, directory: Path, rate: int) -> None:
        self.rate = rate
        self._room = lru_cache(maxsize=256)(self._load_room)
        self.sources: dict[str, Sources] = {"generated": GeneratedSources(DataDir(), rate)}
        for kind in SOURCE_KINDS:
            path = directory / "sources" / kind
            data = read_data_dir(path) if (path / "wav.scp").exists() else DataDir()
            self.sources[kind] = Sources(data, rate)
        self._frequencies_hz = self._filter_frequencies_hz(_CHANNEL_FILTER_S)
        self._from_knots = interpolation(self._frequencies_hz)

    def render(self, scene: Scene) -> np.ndarray:
        mixed = np.zeros(to_samples(scene.duration_s, self.rate), np.float32)
        plain = [track for track in scene.tracks if track.gain_db is None]
        voices = [self.sources["speech"].joined(piece[:3] for piece in t.pieces) for t in plain]
        if scene.one_channel:
            voices = self._equalize(voices)
        for track, voice in zip(plain, voices, strict=True):
            voice = voice if track.level_db is None else at_level(voice, track.level_db)
            if track.rir is None:
                self._place(voice, track, mixed)
            else:
                mixed += self._reverberate(
                    self._place(voice, track, np.zeros_like(mixed)), track.rir
                )
        for track in scene.tracks:
            if track.gain_db is not None:
                mixed += self._through_channel(self._play(track, len(mixed)), track)
        if scene.noise is not None:
            self._add_noise(mixed, self.sources["noise"].whole(scene.noise), scene.snr_db)
        if scene.bandwidth_hz is not None and scene.bandwidth_hz < self.rate / 2:
            mixed = _filter_with(low_pass_db(self._frequencies_hz, scene.bandwidth_hz))(mixed)
        if scene.level_step is not None:
            mixed[to_samples(scene.level_step[0], self.rate) :] *= 10 ** (scene.level_step[1] / 20)
        if (peak := max(mixed.max(), -mixed.min())) > 1:
            mixed /= peak
        return through_codec(mixed, "gsm" if scene.one_channel else "none", self.rate)

    def render_sides(self, scene: Scene) -> np.ndarray:
        """(frames, speakers), as a call is recorded. Each side has the noise, at its own SNR."""
        sounds = [track for track in scene.tracks if track.speaker is None]
        sides = [[track, *sounds] for track in scene.tracks if track.speaker is not None]
        return np.stack([self.render(scene._replace(tracks=t)) for t in sides or [sounds]], 1)

    def _filter_frequencies_hz(self, length_s: float) -> np.ndarray:
        return np.fft.rfftfreq(2 * to_samples(length_s / 2, self.rate), 1 / self.rate)

    def _play(self, track: Track, num_samples: int) -> np.ndarray:
        """A track's pieces in their places, each with its variation and faded in and out."""
        variations = track.variations or [(0.0, 0.0, 0.0, 0.0)] * len(track.pieces)
        parts, starts = [], []
        for (name, start_s, length_s, at_s), (before_s, after_s, _, _) in zip(
            track.pieces, variations, strict=True
        ):
            played_s = before_s + length_s + after_s
            parts.append((name, start_s - before_s * track.speed, played_s * track.speed))
            starts.append(to_samples(at_s - before_s, self.rate))
        played = np.zeros(num_samples, np.float32)
        pieces = self.sources[track.source].read(parts)
        for piece, start, (_, _, gain_db, tilt) in zip(pieces, starts, variations, strict=True):
            piece = at_speed(through_codec(piece, track.codec, self.rate), track.speed, self.rate)
            piece = piece[: num_samples - start] * np.float32(10 ** (gain_db / 20))
            piece[1:] += tilt * piece[:-1]
            fade = np.linspace(0, 1, min(len(piece), to_samples(_FADE_S, self.rate)), dtype="f")
            piece[: len(fade)] *= fade
            piece[::-1][: len(fade)] *= fade
            played[start : start + len(piece)] += piece
        return played

    def _through_channel(self, samples: np.ndarray, track: Track) -> np.ndarray:
        samples = _filter_with(np.asarray(track.gain_db) @ self._from_knots)(samples)
        if track.rir is None:
            return samples
        direct, reflected = direct_and_reflected(track.direct_db)
        response = reflected * reflections(track.rir, self.sources["rirs"])
        response[0] += direct
        return Filter(response, 0)(samples)

    def _equalize(self, voices: list[np.ndarray]) -> list[np.ndarray]:
        described = [describe_voice(voice, self.rate) for voice in voices]
        gains_db = equalizing_db(described, self._filter_frequencies_hz(_EQUALIZER_S))
        return [_filter_with(gain)(voice) for voice, gain in zip(voices, gains_db, strict=True)]

    def _place(self, voice: np.ndarray, track: Track, onto: np.ndarray) -> np.ndarray:
        used = 0
        for _, _, length_s, at_s in track.pieces:
            length = to_samples(length_s, self.rate)
            target = onto[to_samples(at_s, self.rate) :][:length]
            target += voice[used : used + len(target)]
            used += length
        return onto

    def _load_room(self, rir: str) -> Filter:
        response = self.sources["rirs"].whole(rir)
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
    for scene in read_plan(directory / PLAN, share):
        write_audio(paths[scene.name], render(scene), rate)
    if all(path.exists() for path in paths.values()):
        write_table(directory / "wav.scp", paths)
