"""Room impulse responses: measured ones, and small rooms drawn from a statistical model."""

import zlib
from functools import lru_cache

import numpy as np
import soxr

from eend.frames import to_samples
from eend.simulation.sources import Sources

REFLECTIONS_S = 0.7
SEATS = 8  # positions in each simulated room
_PREFIX = "simulated room "  # no recording id has a space
_BANDS_HZ = np.array([125.0, 500, 2000, 8000])
_DIRECT_S = 0.002
_GENERATED_RATE = 16000


def simulated_room(room: int, seat: int) -> str:
    return f"{_PREFIX}{room} {seat}"


def reflections(rir: str, measured: Sources) -> np.ndarray:
    """A response without its direct sound: ``REFLECTIONS_S`` long, and of unit energy."""
    rate = measured.rate
    if rir.startswith(_PREFIX):
        tail = soxr.resample(_simulate(rir), _GENERATED_RATE, rate)
    else:
        response = measured.whole(rir)
        tail = response[np.abs(response).argmax() :].copy()
        tail[: to_samples(_DIRECT_S, rate)] = 0
    size = to_samples(REFLECTIONS_S, rate)
    tail = np.pad(tail[:size], (0, max(0, size - len(tail))))
    return (tail / (np.linalg.norm(tail) + 1e-20)).astype(np.float32)


@lru_cache(maxsize=1)
def _band_shares(size: int) -> np.ndarray:
    octaves = np.log2(np.fft.rfftfreq(size, 1 / _GENERATED_RATE) + 1)
    return np.array([np.interp(octaves, np.log2(_BANDS_HZ), row) for row in np.eye(len(_BANDS_HZ))])


def _simulate(rir: str) -> np.ndarray:
    """Echoes whose density grows with the square of time, and which decay faster at high pitch.

    The seats of a room share its volume and reverberation times (RT60 from 0.15 to 0.9 s).
    """
    room = np.random.default_rng(zlib.crc32(rir.rpartition(" ")[0].encode()))
    rt60_s = 0.15 * 6 ** room.random() * room.uniform([0.8, 0.9, 0.75, 0.4], [1.4, 1.1, 1.1, 0.9])
    volume_m3 = 20 * 15 ** room.random()
    seat = np.random.default_rng(zlib.crc32(rir.encode()))
    size = to_samples(REFLECTIONS_S, _GENERATED_RATE)
    time_s = np.arange(size) / _GENERATED_RATE
    echoes_per_s = 4 * np.pi * 343**3 * (time_s + 0.008) ** 2 / volume_m3
    density = np.minimum(echoes_per_s / _GENERATED_RATE, 1)
    echoes = seat.standard_normal(size) * (seat.random(size) < density) / np.sqrt(density)
    decayed = echoes * (time_s > 0.001) * 10 ** (-3 * time_s / rt60_s[:, None])
    return np.fft.irfft((np.fft.rfft(decayed) * _band_shares(size)).sum(0), size).astype("f")


def direct_and_reflected(direct_db: float | None) -> tuple[float, float]:
    """The amplitudes of the direct sound and of unit reflections, whose powers add up to 1."""
    if direct_db is None:
        return 1.0, 0.0
    reflected = 1 / (1 + 10 ** (direct_db / 10))
    return (1 - reflected) ** 0.5, reflected**0.5
