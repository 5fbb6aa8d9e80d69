"""A labelled set's size, its overlap, and how long its silences and overlaps last."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from eend.errors import InputError
from eend.formats.tables import table_rows
from eend.formats.text import parse_seconds
from eend.scoring.labels import Labels, read_labels
from eend.scoring.pairing import all_channels
from eend.scoring.regions import ROUNDING_S, covered_twice, merge_speaker_turns
from eend.scoring.turn_taking import speech_and_overlap_s
from eend.turns import Turn, merge_intervals

EVENTS = ("silences", "overlaps")


@dataclass(frozen=True)
class SetStats:
    """``lengths_s`` has, for each of ``EVENTS``, the length of every one in the set."""

    name: str
    num_recordings: int
    speakers_per_recording: float
    duration_s: float
    speech_s: float
    overlap_s: float
    lengths_s: dict[str, np.ndarray]

    @property
    def overlap_percent(self) -> float:
        """The share of the speech in which two or more speakers talk."""
        return 100 * self.overlap_s / self.speech_s if self.speech_s else math.nan


def measure_set(path: Path) -> SetStats:
    """``path`` is an RTTM, a folder of RTTMs or a data directory. No audio is opened."""
    labels = read_labels(path)
    if not any(labels.recordings.values()):
        raise InputError(f"{path}: has no SPEAKER lines to measure; check the path")
    durations_s = _known_durations_s(labels)
    totals, silences_s, overlaps_s = [], [], []
    for recording, channels in labels.recordings.items():
        turns = merge_speaker_turns(all_channels(channels))
        duration_s = durations_s.get(recording) or max((turn.end_s for turn in turns), default=0)
        num_speakers = len({turn.speaker for turn in turns})
        totals.append(
            (num_speakers / len(labels.recordings), duration_s, *speech_and_overlap_s(turns))
        )
        silences_s += _silences_s(turns)
        overlaps_s += [end_s - start_s for start_s, end_s in covered_twice(turns)]
    speakers, duration_s, speech_s, overlap_s = np.sum(totals, axis=0).tolist()
    lengths_s = dict(zip(EVENTS, map(np.array, (silences_s, overlaps_s)), strict=True))
    return SetStats(str(path), len(totals), speakers, duration_s, speech_s, overlap_s, lengths_s)


def _known_durations_s(labels: Labels) -> dict[str, float]:
    path = labels.table("reco2dur")
    rows = table_rows(path) if path else ()
    return {name: parse_seconds(value, f"{path}:{number}") for number, name, value in rows}


def _silences_s(turns: Sequence[Turn]) -> list[float]:
    """The gaps in which nobody talks, between the first speech and the last."""
    speech = merge_intervals([turn[:2] for turn in turns], ROUNDING_S)
    return [later[0] - earlier[1] for earlier, later in pairwise(speech)]


def with_target(sets: Sequence[SetStats], target: SetStats | None) -> list[SetStats]:
    """The sets to show: the target comes last, named as such."""
    return [*sets, replace(target, name=f"{target.name} (target)")] if target else list(sets)


def distance_s(stats: SetStats, target: SetStats, event: str) -> float:
    """The earth mover's distance between two sets' lengths; NaN if either has no such event."""
    from scipy.stats import wasserstein_distance

    lengths_s, target_s = stats.lengths_s[event], target.lengths_s[event]
    return (
        float(wasserstein_distance(lengths_s, target_s))
        if lengths_s.size and target_s.size
        else math.nan
    )
