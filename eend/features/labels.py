"""Turns as labels: a speaker is active in an output frame whose middle lies in a turn."""

from collections.abc import Iterable, Sequence

import numpy as np

from eend.frames import Clock
from eend.turns import Interval, Turn


def mark(column: np.ndarray, start_s: float, end_s: float, clock: Clock) -> None:
    column[max(0, clock.to_output_frames(start_s)) : max(0, clock.to_output_frames(end_s))] = 1


def frame_labels(
    turns: Sequence[Turn], region: Iterable[Interval] | None, num_output_frames: int, clock: Clock
) -> np.ndarray:
    """(output frames, 1 + speakers). The first column is 1 inside ``region``, where labels hold."""
    speakers = sorted({turn.speaker for turn in turns if turn.end_s > turn.start_s})
    labels = np.zeros((num_output_frames, 1 + len(speakers)), np.float32)
    columns = dict(zip(speakers, labels.T[1:], strict=True))
    for start_s, end_s, speaker in turns:
        if end_s > start_s:
            mark(columns[speaker], start_s, end_s, clock)
    for start_s, end_s in (
        [(0, num_output_frames * clock.output_frame_s)] if region is None else region
    ):
        mark(labels[:, 0], start_s, end_s, clock)
    return labels
