"""Systems side by side, with how far their DERs depend on which recordings are in the set."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from eend.scoring.regions import ROUNDING_S
from eend.scoring.scorer import Scores

NUM_DRAWS = 2000

Bounds = tuple[float, float]


class Difference(NamedTuple):
    """``der`` is the system's DER minus the baseline's, in points, so below zero is better.

    The two counts are of the recordings in which the system has less or more error.
    """

    system: str
    baseline: str
    der: float
    interval: Bounds | None
    num_better: int
    num_worse: int


class Comparison(NamedTuple):
    """``intervals`` has each system's DER interval. A single recording gives no intervals."""

    systems: Sequence[Scores]
    intervals: list[Bounds | None]
    differences: list[Difference]


def compare(systems: Sequence[Scores]) -> Comparison:
    """Set each system against every earlier one. All must have been scored on one reference."""
    errors = [[f.errors for f in system.by_recording().values()] for system in systems]
    error_s = np.array([[each.error_s for each in row] for row in errors])
    scored_s = np.array([[each.scored_s for each in row] for row in errors])
    ders = bootstrap_ders(error_s, scored_s)
    differences = [
        Difference(
            systems[later].name,
            systems[earlier].name,
            systems[later].pooled.errors.der - systems[earlier].pooled.errors.der,
            _middle_95(ders[later] - ders[earlier]),
            int((error_s[later] < error_s[earlier] - ROUNDING_S).sum()),
            int((error_s[later] > error_s[earlier] + ROUNDING_S).sum()),
        )
        for earlier, later in combinations(range(len(systems)), 2)
    ]
    return Comparison(systems, [_middle_95(row) for row in ders], differences)


def bootstrap_ders(error_s: np.ndarray, scored_s: np.ndarray) -> np.ndarray:
    """Pooled DERs (systems, draws) of resampled sets, from seconds (systems, recordings).

    The bootstrap is paired: in a draw, every system gets the same recordings. With fewer than two
    scored recordings there are no draws.
    """
    num_systems, num_recordings = error_s.shape
    if np.count_nonzero(scored_s[0] > ROUNDING_S) < 2:
        return np.empty((num_systems, 0))
    generator = np.random.default_rng(0)
    ders = []
    for _ in range(NUM_DRAWS):
        drawn = generator.integers(num_recordings, size=num_recordings)
        counts = np.bincount(drawn, minlength=num_recordings)
        if (totals_s := scored_s @ counts).min() > ROUNDING_S:
            ders.append(100 * (error_s @ counts) / totals_s)
    return np.transpose(ders)


def _middle_95(draws: np.ndarray) -> Bounds | None:
    if not len(draws):
        return None
    low, high = np.percentile(draws, [2.5, 97.5])
    return float(low), float(high)
