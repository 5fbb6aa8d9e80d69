"""Jaccard error rate, as the DIHARD challenges' dscore computes it."""

from bisect import bisect_right

from eend.scoring.alignment import Alignment
from eend.scoring.assignment import best_pairs

_STEP_S = 0.01
_ROUNDER = 1.5 * 2**52  # floats this large are whole, so adding it rounds, faster than round()


def jaccard_errors(alignment: Alignment) -> list[float]:
    """One minus intersection over union, for each reference speaker who talks in the region.

    Collars and overlap are scored, and the mapping is the one that suits this measure best.
    """
    if not alignment.region:
        return []
    tallies = alignment.tallies(_ticks(alignment))
    reference_ticks = [0.0] * len(alignment.reference_speakers)
    hypothesis_ticks = [0.0] * len(alignment.hypothesis_speakers)
    for rows, columns, _, length in tallies:
        for row in rows:
            reference_ticks[row] += length
        for column in columns:
            hypothesis_ticks[column] += length
    jaccard = [
        [
            both and both / (labelled + found - both)
            for both, found in zip(row, hypothesis_ticks, strict=True)
        ]
        for row, labelled in zip(alignment.together(tallies), reference_ticks, strict=True)
    ]
    matched = {row: jaccard[row][column] for row, column in best_pairs(jaccard)}
    return [1 - matched.get(row, 0.0) for row, labelled in enumerate(reference_ticks) if labelled]


def _ticks(alignment: Alignment) -> list[float]:
    """For each time, the first whole 10 ms step that starts at or after it."""
    ticks = [
        near if (near := time_s * 100.0 + _ROUNDER - _ROUNDER) * _STEP_S >= time_s else near + 1.0
        for time_s in alignment.times_s
    ]
    last = int(alignment.region[-1][1] / _STEP_S)
    kept = bisect_right(ticks, last)
    return ticks[:kept] + [last] * (len(ticks) - kept)
