"""Random microphones, lines and rooms, as gains and echoes of mel power."""

from collections.abc import Sequence
from random import Random

import numpy as np

from eend.features.mel import LogMel

ROOM_FRAMES = 50
_RIPPLES = 8


def log_uniform(rng: Random, least: float, most: float) -> float:
    return float(least * (most / least) ** rng.random())


class Channels:
    def __init__(self, mel: LogMel, responses: Sequence[np.ndarray]) -> None:
        self.centres_hz = mel.centres_hz
        order = np.arange(1, _RIPPLES + 1)[:, None]
        self.ripples = np.cos(np.pi * order * np.linspace(0, 1, len(mel.centres_hz))) / order**0.5
        self._decays = [_decay(response, mel.clock.shift_samples) for response in responses]

    def colour_db(self, rng: Random, most_db: float) -> np.ndarray:
        spread_db = rng.uniform(0, most_db)
        return np.dot([rng.gauss(0, spread_db) for _ in range(_RIPPLES)], self.ripples)

    def line_db(self, rng: Random, top_hz: float = np.inf) -> np.ndarray:
        """A microphone's colour, often in the telephone band. Nothing above ``top_hz`` passes."""
        gain_db = self.colour_db(rng, 5.0)
        if rng.random() < 0.6:
            steepness = rng.choice((4, 8, 12))
            gain_db -= 10 * np.log10(1 + (rng.uniform(80, 350) / self.centres_hz) ** steepness)
            top_hz = min(top_hz, rng.uniform(3100, 4000))
        return gain_db - (100 * np.maximum(self.centres_hz / top_hz - 0.95, 0)).clip(max=7.5) ** 2

    def room(self, rng: Random, chance: float) -> np.ndarray | None:
        """The power that is left after each frame: a measured decay, made shorter and fainter."""
        if not self._decays or rng.random() >= chance:
            return None
        decay = rng.choice(self._decays)
        places = np.arange(ROOM_FRAMES - 1) * log_uniform(rng, 1, 6)
        tail = np.interp(places, np.arange(len(decay)), decay, right=0)
        echo = np.append(1, tail * log_uniform(rng, 0.03, 2) / (tail.sum() + 1e-20))
        return echo / echo.sum()


def _decay(response: np.ndarray, shift_samples: int) -> np.ndarray:
    """The energy in each frame after that of the direct sound."""
    tail = response[np.abs(response).argmax() + shift_samples // 2 :]
    padded = np.pad(tail, (0, shift_samples - len(tail) % shift_samples))
    return np.square(padded).reshape(-1, shift_samples).sum(1)
