"""How people take turns: the statistics of Landini et al., arXiv:2204.00890."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from eend.scoring.regions import ROUNDING_S, merge_speaker_turns
from eend.turns import Turn


@dataclass(frozen=True)
class TurnTaking:
    """The length of each event of each kind. How often a kind occurs is its array's size."""

    same_speaker_pauses_s: np.ndarray
    change_pauses_s: np.ndarray
    overlaps_s: np.ndarray
    backchannels_s: np.ndarray


_SAME_SPEAKER_PAUSE, _CHANGE_PAUSE, _OVERLAP, _BACKCHANNEL = range(4)


def estimate_turn_taking(recordings: Iterable[Sequence[Turn]]) -> TurnTaking:
    """Class every turn but a recording's first by how it follows the speech before it."""
    lengths_s: list[list[float]] = [[], [], [], []]
    for turns in recordings:
        for kind, length_s in _transitions(turns):
            lengths_s[kind].append(length_s)
    return TurnTaking(*(np.array(lengths, dtype=np.float64) for lengths in lengths_s))


def _transitions(turns: Sequence[Turn]) -> Iterator[tuple[int, float]]:
    # Of two turns that start together, the longer holds the floor.
    ordered = sorted(merge_speaker_turns(turns), key=lambda turn: (turn.start_s, -turn.end_s))
    holder, held_until_s = None, 0.0
    for start_s, end_s, speaker in ordered:
        gap_s = start_s - held_until_s
        if holder is not None:
            if end_s <= held_until_s + ROUNDING_S:
                yield _BACKCHANNEL, end_s - start_s
                continue
            if gap_s < -ROUNDING_S:
                yield _OVERLAP, -gap_s
            else:
                yield _SAME_SPEAKER_PAUSE if speaker == holder else _CHANGE_PAUSE, max(gap_s, 0.0)
        holder, held_until_s = speaker, end_s


def speech_and_overlap_s(turns: Iterable[Turn]) -> tuple[float, float]:
    """The time in which anybody talks, and the time in which two or more speakers do."""
    speech_s = overlap_s = 0.0
    # The latest end so far, whose it is, and the latest end of anybody else.
    leader, last_s, second_s = None, 0.0, 0.0
    for start_s, end_s, speaker in sorted(turns):
        if speaker != leader:
            shared_until_s = min(end_s, last_s)
            if shared_until_s > second_s:
                if shared_until_s > start_s:
                    overlap_s += shared_until_s - max(start_s, second_s)
                second_s = shared_until_s
        if end_s > last_s:
            speech_s += end_s - max(start_s, last_s)
            leader, last_s = speaker, end_s
    return speech_s, overlap_s
