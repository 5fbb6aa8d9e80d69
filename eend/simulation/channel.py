"""Frequency responses of microphones and lines, in dB at a fixed set of frequencies."""

from random import Random
from typing import Any

import numpy as np

ArrayOrTensor = Any  # this package does not import torch

# Evenly spaced up to 1 kHz and geometrically above, as the mel scale is.
KNOTS_HZ = np.concatenate([np.arange(0, 1000, 62.5), np.geomspace(1000, 8000, 32)])
_SPEECH_BAND = (KNOTS_HZ >= 200) & (KNOTS_HZ <= 3000)
_OCTAVES = np.log2(np.maximum(KNOTS_HZ, 60) / 500)
_ORDERS = np.arange(1, 13)[:, None]
_RIPPLES = np.cos(np.pi * _ORDERS * np.linspace(0, 1, len(KNOTS_HZ))) / _ORDERS**0.5


def log_uniform(rng: Random, least: float, most: float) -> float:
    return float(least * (most / least) ** rng.random())


def interpolation(frequencies_hz: np.ndarray) -> np.ndarray:
    """The (knots, frequencies) matrix that takes a response to other frequencies."""
    rows = [np.interp(frequencies_hz, KNOTS_HZ, row) for row in np.eye(len(KNOTS_HZ))]
    return np.array(rows, np.float32)


def low_pass_db(frequencies_hz: ArrayOrTensor, top_hz: float | ArrayOrTensor) -> ArrayOrTensor:
    """As steep as a resampler: flat up to 93% of ``top_hz``, and 90 dB down from there on."""
    return -90 * ((frequencies_hz / top_hz - 0.93) / 0.07).clip(0, 1) ** 2


def _at_unit_gain(gain_db: np.ndarray) -> np.ndarray:
    return gain_db - gain_db[_SPEECH_BAND].mean()


def colour_db(rng: Random, most_db: float) -> np.ndarray:
    """A smooth random response."""
    spread_db = rng.uniform(0, most_db) * 3**0.5
    return _at_unit_gain(np.dot([rng.uniform(-spread_db, spread_db) for _ in _ORDERS], _RIPPLES))


def microphone_db(rng: Random, telephone: bool) -> np.ndarray:
    """A microphone's colour and band limits, or a telephone's."""
    gain_db = colour_db(rng, 4.5)
    if telephone or rng.random() < 0.4:
        bottom_hz = rng.uniform(80, 350) if telephone else log_uniform(rng, 40, 250)
        gain_db -= 10 * np.log10(1 + (bottom_hz / (KNOTS_HZ + 20)) ** rng.choice((4, 8, 12)))
    if telephone:
        gain_db += low_pass_db(KNOTS_HZ, rng.uniform(3400, 4400))
    elif rng.random() < 0.35:
        gain_db += low_pass_db(KNOTS_HZ, rng.uniform(5000, 8500))
    return gain_db


def noise_colour_db(rng: Random) -> np.ndarray:
    """From white noise to the rumble of ventilation."""
    return _at_unit_gain(colour_db(rng, 3.0) + rng.uniform(-7, 1) * _OCTAVES)
