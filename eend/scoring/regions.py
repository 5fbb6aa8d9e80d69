"""The stretches of a recording that are scored, and those that are left out."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from operator import itemgetter

from eend.turns import Interval, Turn, merge_intervals

# An end is a start plus a duration, so times that were meant to be equal can differ by this.
ROUNDING_S = 1e-7

_START, _END = itemgetter(0), itemgetter(1)


def extent(turns: Sequence[Turn]) -> list[Interval]:
    """From the first start to the last end, as a region."""
    if not turns:
        return []
    return [(min(map(_START, turns)), max(map(_END, turns)))]


def speaker_edges(turns: Iterable[Turn]) -> dict[str, list[float]]:
    """Each speaker's start, end, start, end..., with a speaker's overlapping turns merged."""
    speakers: dict[str, list[float]] = {}
    for start_s, end_s, speaker in sorted(turns, key=_START):
        edges_s = speakers.get(speaker)
        if edges_s is None:
            speakers[speaker] = [start_s, end_s]
        elif start_s > edges_s[-1] + ROUNDING_S:
            edges_s += start_s, end_s
        elif end_s > edges_s[-1]:
            edges_s[-1] = end_s
    return speakers


def merge_speaker_turns(turns: Iterable[Turn]) -> list[Turn]:
    """The same speech, with no empty turns and no speaker touching or overlapping themselves."""
    return [
        Turn(start_s, end_s, speaker)
        for speaker, edges_s in speaker_edges(turns).items()
        for start_s, end_s in zip(edges_s[::2], edges_s[1::2], strict=True)
        if end_s > start_s
    ]


def left_out_edges(reference: Sequence[Turn], collar_s: float, ignore_overlap: bool) -> list[float]:
    """Start, end, start, end... of what is not scored: collars and, if asked, overlap."""
    edges_s = _collar_edges(reference, collar_s) if collar_s and reference else []
    if not ignore_overlap:
        return edges_s
    collars = zip(edges_s[::2], edges_s[1::2], strict=True)
    return list(chain.from_iterable(merge_intervals([*collars, *covered_twice(reference)])))


def _collar_edges(reference: Sequence[Turn], collar_s: float) -> list[float]:
    """``collar_s`` on either side of both ends of every line, as written."""
    boundaries_s = sorted([*map(_START, reference), *map(_END, reference)])
    edges_s, width_s = [boundaries_s[0] - collar_s], 2 * collar_s
    for earlier_s, later_s in pairwise(boundaries_s):
        if later_s - earlier_s > width_s:
            edges_s += earlier_s + collar_s, later_s - collar_s
    return [*edges_s, boundaries_s[-1] + collar_s]


def covered_twice(turns: Iterable[Turn]) -> list[Interval]:
    """Where two or more lines cover the same time, be they one speaker's or not."""
    doubled = []
    covered_until_s = 0.0
    for start_s, end_s, _ in sorted(turns):
        if start_s < covered_until_s - ROUNDING_S:
            doubled.append((start_s, min(end_s, covered_until_s)))
        covered_until_s = max(covered_until_s, end_s)
    return merge_intervals(doubled)


def overlaps_themselves(turns: Iterable[Turn]) -> bool:
    """Whether any speaker starts a line before an earlier one of theirs has ended."""
    ends_s: dict[str, float] = {}
    for start_s, end_s, speaker in sorted(turn for turn in turns if turn.end_s > turn.start_s):
        if start_s < ends_s.get(speaker, 0.0) - ROUNDING_S:
            return True
        ends_s[speaker] = end_s
    return False
