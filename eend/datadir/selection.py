"""Select recordings from a data directory, with all that belongs to them."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from eend.datadir.directory import UNKNOWN_SPEAKER, DataDir
from eend.errors import InputError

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
