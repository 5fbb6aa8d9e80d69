"""Sounds that recordings have and noise corpora lack: hiss, hum, signal tones and jingles."""

import zlib

import numpy as np

from eend.simulation.effects import at_level

LEVEL_DB = -26.0
HISS = "hiss"
HUMS = [f"hum {number}" for number in range(8)]
TONES = [f"tone {number}" for number in range(24)]
TUNES = [f"tune {number}" for number in range(24)]
NAMES = [HISS, *HUMS, *TONES, *TUNES]


def duration_s(name: str) -> float:
    return 60.0 if name == HISS else 8.0


def generate(name: str, rate: int) -> np.ndarray:
    """The sound of one of ``NAMES``, at ``LEVEL_DB``."""
    rng = np.random.default_rng(zlib.crc32(name.encode()))
    time_s = np.arange(round(duration_s(name) * rate)) / rate
    if name == HISS:
        samples = rng.standard_normal(len(time_s))
    else:
        samples = {"hum": _hum, "tone": _tone, "tune": _tune}[name.split()[0]](rng, time_s, rate)
    return at_level(samples.astype(np.float32), LEVEL_DB)


def _harmonics(pitch_hz: float, weights: np.ndarray, time_s: np.ndarray, rate: int) -> np.ndarray:
    frequencies_hz = pitch_hz * np.arange(1, len(weights) + 1)
    phases = (2 * np.pi * frequencies_hz[:, None] * time_s).astype(np.float32)
    return (weights * (frequencies_hz < rate / 2)) @ np.sin(phases)


def _hum(rng: np.random.Generator, time_s: np.ndarray, rate: int) -> np.ndarray:
    """The mains and its harmonics, sometimes with a DC offset."""
    weights = rng.random(12) * np.arange(1, 13) ** -rng.uniform(0.5, 5)
    return _harmonics(rng.choice([50, 60]), weights, time_s, rate) + rng.choice([0, 0, 1])


def _tone(rng: np.random.Generator, time_s: np.ndarray, rate: int) -> np.ndarray:
    """Ringing and key tones."""
    frequencies_hz = np.exp(rng.uniform(np.log(100), np.log(1900), (rng.integers(1, 4), 1)))
    sounding = time_s / np.exp(rng.uniform(-1, 2)) % 1 < rng.uniform(0.1, 1.2)
    return np.sin(2 * np.pi * frequencies_hz * time_s).sum(0) * sounding


def _tune(rng: np.random.Generator, time_s: np.ndarray, rate: int) -> np.ndarray:
    """Up to three parts of random notes, as a telephone plays on hold."""
    samples, beat = np.zeros(len(time_s)), round(rng.uniform(0.15, 0.5) * rate)
    for _ in range(rng.integers(1, 4)):
        count = rng.integers(1, 10)
        weights = rng.uniform(0.3, 1, count) * np.arange(1, count + 1) ** -rng.uniform(0.3, 2)
        lowest_hz, length = 100 * 5 ** rng.random(), beat * rng.choice([1, 1, 2, 4])
        note_s = time_s[:length]
        envelope = np.minimum(note_s / rng.uniform(0.003, 0.05), 1)
        envelope *= np.exp(-note_s * rng.uniform(0, 6))
        for start in range(0, len(samples), length):
            note = _harmonics(lowest_hz * 2 ** (rng.integers(13) / 12), weights, note_s, rate)
            samples[start : start + length] += (note * envelope)[: len(samples) - start]
    return samples
