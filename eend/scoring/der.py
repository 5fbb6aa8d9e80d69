"""Diarization error rate, in continuous time, by the rules of NIST's md-eval."""

import math
from collections.abc import Iterable, Mapping, Sequence
from operator import add
from typing import NamedTuple

from eend.scoring.alignment import Alignment, Tally
from eend.scoring.assignment import best_pairs
from eend.scoring.regions import ROUNDING_S, extent, left_out_edges
from eend.turns import Interval, Turn

DEFAULT_COLLAR_S = 0.25
MAX_COLLAR_S = 60.0  # a larger one was meant as milliseconds


class Errors(NamedTuple):
    """Seconds of speaker time. They add up, so a set's rate is that of the sum."""

    scored_s: float = 0.0
    missed_s: float = 0.0
    false_alarm_s: float = 0.0
    confusion_s: float = 0.0

    def __add__(self, other: "Errors") -> "Errors":  # type: ignore[override]
        return Errors(*map(add, self, other))

    @property
    def error_s(self) -> float:
        return self.missed_s + self.false_alarm_s + self.confusion_s

    @property
    def der(self) -> float:
        return self.percent(self.error_s)

    def percent(self, time_s: float) -> float:
        """``time_s`` as a share of the scored time; NaN if no speech was scored."""
        return 100 * time_s / self.scored_s if self.scored_s > ROUNDING_S else math.nan


def score_recording(
    reference: Sequence[Turn],
    hypothesis: Sequence[Turn],
    *,
    collar_s: float = DEFAULT_COLLAR_S,
    region: Sequence[Interval] | None = None,
    ignore_overlap: bool = False,
) -> Errors:
    """Score one recording. With no ``region``, everything that either side labels counts."""
    if region is None:
        region = extent([*reference, *hypothesis])
    return map_and_count(align(reference, hypothesis, region, collar_s, ignore_overlap))[1]


def align(
    reference: Sequence[Turn],
    hypothesis: Sequence[Turn],
    region: Sequence[Interval],
    collar_s: float,
    ignore_overlap: bool,
) -> Alignment:
    left_out = left_out_edges(reference, collar_s, ignore_overlap)
    return Alignment(reference, hypothesis, region, left_out)


def map_and_count(alignment: Alignment) -> tuple[dict[int, int], Errors]:
    """The best hypothesis speaker for each reference speaker, and the errors that remain.

    The mapping is chosen on the whole region, collars and overlap included.
    """
    tallies = alignment.tallies_s
    mapping = dict(best_pairs(alignment.together(tallies)))
    return mapping, count_errors(tallies, mapping)


def count_errors(tallies: Iterable[Tally], mapping: Mapping[int, int]) -> Errors:
    scored_s = missed_s = false_alarm_s = confusion_s = 0.0
    for reference, hypothesis, is_scored, time_s in tallies:
        if not is_scored:
            continue
        talking, found = len(reference), len(hypothesis)
        scored_s += talking * time_s
        if talking > found:
            missed_s += (talking - found) * time_s
            confused = found
        else:
            false_alarm_s += (found - talking) * time_s
            confused = talking
        for speaker in reference:
            confused -= mapping.get(speaker) in hypothesis
        confusion_s += confused * time_s
    return Errors(scored_s, missed_s, false_alarm_s, confusion_s)
