"""A small corpus of synthetic voices, noises and rooms, so that the recipe runs offline.

A voice is a pitch, a vocal tract length and a brightness, babbling vowels. Results on it show
that the stages fit together, and say nothing about accuracy on speech.
"""

from functools import cache
from pathlib import Path

import numpy as np

from eend.datadir.directory import DataDir, Segment
from eend.datadir.storage import save
from eend.formats.audio_output import write_audio

RATE = 8000
_VOWELS_HZ = np.array(
    [[730, 1090, 2440], [530, 1840, 2480], [270, 2290, 3010], [570, 840, 2410], [300, 870, 2240]]
)
_UTTERANCES = 8


@cache
def _envelope(length: int) -> np.ndarray:
    return np.hanning(length) ** 0.3


def _syllable(rng: np.random.Generator, pitch_hz: float, tract: float, tilt: float) -> np.ndarray:
    length = int(rng.uniform(0.14, 0.3) * RATE)
    contour_hz = pitch_hz * np.linspace(rng.uniform(0.95, 1.05), rng.uniform(0.95, 1.05), length)
    phase = np.cumsum(contour_hz) / RATE
    pulses = np.diff(np.floor(phase), prepend=0) + 0.004 * rng.standard_normal(length)
    frequencies_hz = np.fft.rfftfreq(length, 1 / RATE)
    formants_hz = rng.choice(_VOWELS_HZ)[:, None] * tract
    shape = (1 / (1 + ((frequencies_hz - formants_hz) / 110) ** 2)).sum(0) + 0.1
    shape *= (1 + frequencies_hz / 500) ** tilt * (frequencies_hz > 0)
    sound = np.fft.irfft(np.fft.rfft(pulses) * shape, length)
    return sound / sound.std() * _envelope(length) * rng.uniform(0.7, 1.0)


def _voice(rng: np.random.Generator) -> tuple[np.ndarray, list[tuple[float, float]]]:
    """One speaker's recording, and the start and end of each utterance."""
    traits = 85 * 3.5 ** rng.random(), rng.uniform(0.8, 1.25), rng.uniform(-1.8, 0.6)
    gap = np.zeros(RATE // 4)
    sounds, spans, at = [gap], [], len(gap)
    for _ in range(_UTTERANCES):
        utterance = np.concatenate([_syllable(rng, *traits) for _ in range(rng.integers(4, 18))])
        spans.append((at / RATE, (at + len(utterance)) / RATE))
        sounds += [utterance, gap]
        at += len(utterance) + len(gap)
    return 0.05 * np.concatenate(sounds), spans


def _noise(rng: np.random.Generator) -> np.ndarray:
    spectrum = np.fft.rfft(rng.standard_normal(10 * RATE))
    noise = np.fft.irfft(spectrum * np.linspace(1, 40, len(spectrum)) ** -rng.random())
    return 0.05 * noise / noise.std()


def _room(rng: np.random.Generator) -> np.ndarray:
    time_s = np.arange(RATE // 4) / RATE
    response = 0.03 * rng.standard_normal(len(time_s)) * np.exp(-time_s / rng.uniform(0.01, 0.04))
    response[0] = 0.9
    return response


def write_synthetic_corpus(root: Path, num_speakers: int, seed: int) -> None:
    """Write ``train``, ``dev`` and ``test``, which share no voice, and ``noise`` and ``rirs``."""
    rng = np.random.default_rng(seed)

    def store(name: str, samples: np.ndarray) -> str:
        path = (root / "audio" / f"{name}.wav").absolute()
        write_audio(path, samples, RATE)
        return str(path)

    held_out = max(4, num_speakers // 8)
    for split, count in (("train", num_speakers), ("dev", held_out), ("test", held_out)):
        data = DataDir()
        for name in (f"{split}{index:04d}" for index in range(count)):
            samples, spans = _voice(rng)
            data.wavs[name], data.durations_s[name] = store(name, samples), len(samples) / RATE
            for index, span in enumerate(spans):
                data.segments[f"{name}-{index}"] = Segment(name, *span, name)
        save(root / split, data)
    for kind, make in (("noise", _noise), ("rirs", _room)):
        wavs = {f"{kind}{index}": store(f"{kind}{index}", make(rng)) for index in range(8)}
        save(root / kind, DataDir(wavs=wavs))
