"""What a recorded voice sounds like: its pitch, long-term spectrum, level and background."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from eend.simulation.channel import KNOTS_HZ
from eend.simulation.effects import mean_power

_FRAME_S = 0.04
_MOST_FRAMES = 400
_LOWEST_PITCH_HZ, _HIGHEST_PITCH_HZ = 65, 420
_BANDS_HZ = np.array([150, 400, 650, 900, 1200, 1500, 1850, 2200, 2600, 3000, 3400, 3800.0])
_MOST_GAIN_DB = 18.0
_SEMITONES_PER_DB = 0.5  # an RMS difference of 2 dB between spectra counts as one semitone


@dataclass(frozen=True)
class Voice:
    """``spectrum_db`` has a value for each band of a telephone line, and a mean of zero.

    ``background_db`` is the response, at ``KNOTS_HZ``, that makes white noise at full scale sound
    like the recording's own noise. ``top_hz`` is half the rate at which the voice was heard.
    """

    pitch_hz: float
    spectrum_db: np.ndarray
    level_db: float
    background_db: np.ndarray
    top_hz: float

    def at_speed(self, speed: float) -> "Voice":
        return replace(
            self,
            pitch_hz=self.pitch_hz * speed,
            spectrum_db=np.interp(_BANDS_HZ / speed, _BANDS_HZ, self.spectrum_db),
            background_db=np.interp(KNOTS_HZ / speed, KNOTS_HZ, self.background_db),
        )

    def position(self) -> np.ndarray:
        """A point, in semitones, that lies near those of similar voices."""
        spectrum = self.spectrum_db * _SEMITONES_PER_DB / np.sqrt(len(_BANDS_HZ))
        return np.append(spectrum, 12 * np.log2(self.pitch_hz))


def describe_voice(speech: np.ndarray, rate: int) -> Voice:
    size = round(_FRAME_S * rate)
    frames = np.pad(speech, (0, -len(speech) % size)).reshape(-1, size)
    frames = frames[:: -(-len(frames) // _MOST_FRAMES)]
    window = np.hanning(size).astype(np.float32)
    power = np.abs(np.fft.rfft(frames * window, 2 * size)) ** 2
    bands, knots = _band_averages(2 * size, rate)
    spectrum_db = 10 * np.log10(bands @ power.mean(0) + 1e-12)
    faintest = power[np.argsort(power.sum(1))[: max(1, len(power) // 12)]].mean(0)
    return Voice(
        _median_pitch_hz(power, rate),
        spectrum_db - spectrum_db.mean(),
        10 * np.log10(mean_power(speech)).item(),
        10 * np.log10(knots @ faintest / np.square(window).sum() + 1e-15),
        rate / 2,
    )


@lru_cache(maxsize=4)
def _band_averages(fft_size: int, rate: int) -> list[np.ndarray]:
    """Matrices that average a spectrum around each band's centre, and around each knot."""
    frequencies_hz = np.fft.rfftfreq(fft_size, 1 / rate)
    matrices = []
    for centres_hz in (_BANDS_HZ, KNOTS_HZ):
        rows = [np.interp(frequencies_hz, centres_hz, r, right=0) for r in np.eye(len(centres_hz))]
        matrices.append(np.array([row / (row.sum() + 1e-9) for row in rows]))
    return matrices


def _median_pitch_hz(power: np.ndarray, rate: int) -> float:
    """Over the third of the frames that are most strongly periodic."""
    shortest, longest = rate // _HIGHEST_PITCH_HZ, rate // _LOWEST_PITCH_HZ
    # The square root flattens the formants, which would otherwise pass for the pitch.
    correlation = np.fft.irfft(np.sqrt(power))[:, shortest:longest]
    clearest = np.argsort(correlation.max(1))[-max(1, len(power) // 3) :]
    return rate / (shortest + float(np.median(correlation[clearest].argmax(1))))


def equalizing_db(voices: Sequence[Voice], frequencies_hz: np.ndarray) -> np.ndarray:
    """For each voice, the gains (voices, frequencies) that give it the voices' mean spectrum."""
    target_db = sum(voice.spectrum_db for voice in voices) / len(voices)
    gains_db = [np.interp(frequencies_hz, _BANDS_HZ, target_db - v.spectrum_db) for v in voices]
    return np.clip(gains_db, -_MOST_GAIN_DB, _MOST_GAIN_DB)
