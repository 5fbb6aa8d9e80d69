"""One recording as lanes and errors, for a picture or the report to draw."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from eend.plots.style import ERROR_COLOURS, series_colour
from eend.scoring.alignment import Alignment
from eend.scoring.der import align, count_errors, map_and_count
from eend.scoring.pairing import Pair
from eend.scoring.regions import ROUNDING_S, merge_speaker_turns
from eend.scoring.scorer import Settings
from eend.turns import Interval, Turn, merge_intervals


class Lane(NamedTuple):
    label: str
    colour: str
    intervals: list[Interval]


class ErrorSpan(NamedTuple):
    """A stretch of one kind of error, with those on each side who talk without their partner."""

    start_s: float
    end_s: float
    kind: str
    reference_speakers: list[str]
    hypothesis_speakers: list[str]


class Timeline(NamedTuple):
    """``unscored`` is the part of the region that collars and the overlap rule take out."""

    reference: list[Lane]
    hypothesis: list[Lane]
    errors: list[ErrorSpan]
    unscored: list[Interval]

    def groups(self) -> dict[str, list[Lane]]:
        """The lanes under their titles, with a lane for each kind of error."""
        errors = [
            Lane(kind, colour, merge_intervals(e[:2] for e in self.errors if e.kind == kind))
            for kind, colour in ERROR_COLOURS.items()
        ]
        return {"Reference": self.reference, "Hypothesis": self.hypothesis, "Errors": errors}


def speaker_lanes(turns: Iterable[Turn]) -> list[Lane]:
    """A lane a speaker, in order of name."""
    speakers: dict[str, list[Interval]] = {}
    for start_s, end_s, speaker in merge_speaker_turns(turns):
        speakers.setdefault(speaker, []).append((start_s, end_s))
    return [
        Lane(speaker, series_colour(index), speakers[speaker])
        for index, speaker in enumerate(sorted(speakers))
    ]


def compared_timeline(pair: Pair, settings: Settings) -> Timeline:
    """Speakers whom DER maps together share a colour."""
    alignment = align(*pair[1:], settings.collar_s, settings.ignore_overlap)
    mapping = map_and_count(alignment)[0]
    reference = speaker_lanes(pair.reference)
    hypothesis = _matched(speaker_lanes(pair.hypothesis), reference, alignment.named(mapping))
    unscored = [interval for interval, (_, _, is_scored, _) in alignment.pieces() if not is_scored]
    errors = _error_spans(alignment, mapping)
    return Timeline(reference, hypothesis, errors, merge_intervals(unscored, ROUNDING_S))


def _matched(
    hypothesis: Sequence[Lane], reference: Sequence[Lane], names: Mapping[str, str]
) -> list[Lane]:
    """The mapped speakers in the reference's order and colours, then the rest in new colours."""
    waiting = {lane.label: lane for lane in hypothesis}
    mapped = [
        waiting.pop(names[lane.label])._replace(colour=lane.colour)
        for lane in reference
        if lane.label in names
    ]
    colours = map(series_colour, count(len(reference)))
    return mapped + [lane._replace(colour=next(colours)) for lane in waiting.values()]


def _error_spans(alignment: Alignment, mapping: Mapping[int, int]) -> list[ErrorSpan]:
    """In order of start. Neighbouring pieces with the same kind and speakers are joined."""
    spans: dict[str, list[ErrorSpan]] = {kind: [] for kind in ERROR_COLOURS}
    for (start_s, end_s), tally in alignment.pieces():
        errors = count_errors([tally], mapping)
        if errors.error_s <= ROUNDING_S:
            continue
        rows, columns, _, _ = tally
        partners = {mapping.get(row) for row in rows}
        speakers = (
            [alignment.reference_speakers[r] for r in rows if mapping.get(r) not in columns],
            [alignment.hypothesis_speakers[c] for c in columns if c not in partners],
        )
        times_s = errors.missed_s, errors.false_alarm_s, errors.confusion_s
        for (kind, found), time_s in zip(spans.items(), times_s, strict=True):
            if not time_s:
                continue
            if found and start_s - found[-1].end_s <= ROUNDING_S and found[-1][3:] == speakers:
                found[-1] = found[-1]._replace(end_s=end_s)
            else:
                found.append(ErrorSpan(start_s, end_s, kind, *speakers))
    return sorted(span for found in spans.values() for span in found)
