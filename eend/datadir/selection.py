"""Select recordings, utterances or speakers from a data directory, with all that is theirs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TypeVar

from eend.datadir.directory import UNKNOWN_SPEAKER, DataDir, Segment, with_durations
from eend.errors import InputError
from eend.turns import Interval, merge_intervals

Value = TypeVar("Value")


def partition(data: DataDir, groups: Iterable[Iterable[str]]) -> list[DataDir]:
    """A directory for each group of recordings, with all that belongs to them."""
    utterances = _utterances_by_recording(data)
    parts = []
    for group in map(list, groups):
        names = [name for recording in group for name in data.side_names(recording)]
        segments = _pick(data.segments, (u for name in names for u in utterances.get(name, ())))
        parts.append(
            DataDir(
                wavs=_pick(data.wavs, group),
                segments=segments,
                durations_s=_pick(data.durations_s, group),
                turns=None if data.turns is None else _pick(data.turns, group),
                uem=None if data.uem is None else _pick(data.uem, group),
                languages=_pick(data.languages, {each.speaker for each in segments.values()}),
                sides=_pick(data.sides, group),
            )
        )
    return parts


def select(data: DataDir, recordings: Iterable[str]) -> DataDir:
    return partition(data, [recordings])[0]


def recordings_of(data: DataDir, segments: Iterable[Segment]) -> set[str]:
    """The recordings that these utterances lie in, or on a side of."""
    named = {segment.recording for segment in segments}
    return {name for name in data.recordings if not named.isdisjoint(data.side_names(name))}


def select_utterances(data: DataDir, utterances: Iterable[str]) -> DataDir:
    segments = _pick(data.segments, utterances)
    return select(replace(data, segments=segments), sorted(recordings_of(data, segments.values())))


def _pick(table: Mapping[str, Value], keys: Iterable[str]) -> dict[str, Value]:
    return {key: table[key] for key in keys if key in table}


def _utterances_by_recording(data: DataDir) -> dict[str, list[str]]:
    utterances: dict[str, list[str]] = {}
    for utterance, segment in data.segments.items():
        utterances.setdefault(segment.recording, []).append(utterance)
    return utterances


def named_speakers(data: DataDir) -> dict[str, set[str]]:
    """Who speaks in each recording by utt2spk, or if there is none, by the RTTM."""
    if not data.segments:
        return data.labelled_speakers()
    by_side: dict[str, set[str]] = {}
    for segment in data.segments.values():
        by_side.setdefault(segment.recording, set()).add(segment.speaker)
    return {
        recording: {who for side in data.side_names(recording) for who in by_side.get(side, ())}
        for recording in data.recordings
    }


def with_speaker_count(data: DataDir, least: int, most: float) -> set[str]:
    if data.turns is None and not data.segments:
        raise InputError("speakers cannot be counted without an rttm or a utt2spk; add one")
    speakers = named_speakers(data) if data.turns is None else data.labelled_speakers()
    return {name for name, who in speakers.items() if least <= len(who) <= most}


def with_known_speakers(data: DataDir) -> set[str]:
    return {
        name
        for name, speakers in named_speakers(data).items()
        if speakers and not any(speaker.startswith(UNKNOWN_SPEAKER) for speaker in speakers)
    }


def keep_main_speakers(data: DataDir, count: int) -> tuple[DataDir, list[str]]:
    """Keep those who talk most in each recording; the others' time leaves the UEM.

    Also returns the recordings that changed. One with no time left has an empty region.
    """
    crowded = [name for name, who in data.labelled_speakers().items() if len(who) > count]
    if not crowded:
        return data, []
    data = with_durations(data)
    turns = dict(data.turns or {})
    uem = {name: [(0.0, data.durations_s[name])] for name in data.recordings} | (data.uem or {})
    for name in crowded:
        talked_ms: Counter[str] = Counter()
        for start_s, end_s, speaker in turns[name]:
            talked_ms[speaker] += round(1000 * (end_s - start_s))
        main = {speaker for speaker, _ in talked_ms.most_common(count)}
        others = merge_intervals(turn[:2] for turn in turns[name] if turn.speaker not in main)
        turns[name] = [turn for turn in turns[name] if turn.speaker in main]
        uem[name] = [piece for region in uem[name] for piece in _without(region, others)]
    return replace(data, turns=turns, uem=uem), crowded


def _without(region: Interval, holes: Iterable[Interval]) -> Iterator[Interval]:
    start_s, end_s = region
    for from_s, until_s in [*holes, (end_s, end_s)]:
        if start_s < min(from_s, end_s):
            yield start_s, min(from_s, end_s)
        start_s = max(start_s, until_s)
