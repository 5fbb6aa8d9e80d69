"""A Kaldi data directory, in memory and on disk."""

import math
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple, TypeVar

from eend.errors import InputError
from eend.formats.audio_source import AudioSource
from eend.formats.rttm import read_rttm, write_rttm
from eend.formats.tables import OnFault, refuse, table_rows, write_table
from eend.formats.text import normalize_id, parse_seconds, write_lines
from eend.formats.uem import read_uem, write_uem
from eend.turns import Interval, Turn

Content = TypeVar("Content")

TABLES = frozenset(
    {"wav.scp", "segments", "utt2spk", "spk2utt", "spk2lang", "rttm", "uem"}
    | {"reco2dur", "reco2num_spk", "reco2file_and_channel"}
)
CHANNEL_LETTERS = "ABCDEFGHIJKLMNOP"
UNKNOWN_SPEAKER = "unknown-"  # followed by the id of a recording whose speaker nobody named
_TURN_ROW = re.compile(r"\S+\+\d{9}\+\d{9}\s")  # repeats the rttm; see utterances_of
_CHANNELS = {
    name: number
    for number, letter in enumerate(CHANNEL_LETTERS, 1)
    for name in (letter, str(number))
}


class Segment(NamedTuple):
    """One speaker's utterance. ``end_s`` is infinite if it runs to an end not yet measured."""

    recording: str
    start_s: float
    end_s: float
    speaker: str


class Side(NamedTuple):
    """One channel, counted from 1, of a call: a row of reco2file_and_channel."""

    call: str
    channel: int


@dataclass(frozen=True)
class DataDir:
    """``turns`` and ``uem`` are None where there is no such file.

    A recording that is absent from ``turns`` is silent. Speakers in ``turns`` are local to
    their recording; those in ``segments`` are the same people throughout.
    """

    wavs: dict[str, str] = field(default_factory=dict)
    segments: dict[str, Segment] = field(default_factory=dict)
    durations_s: dict[str, float] = field(default_factory=dict)
    turns: dict[str, list[Turn]] | None = None
    uem: dict[str, list[Interval]] | None = None
    languages: dict[str, str] = field(default_factory=dict)
    sides: dict[str, Side] = field(default_factory=dict)

    @property
    def recordings(self) -> list[str]:
        """Sorted ids: those of wav.scp, or in a simulated set, which has none, of reco2dur."""
        return sorted(self.wavs or self.durations_s)

    def calls(self) -> dict[str, list[str]]:
        """The recordings of each call. One that is no side of a call is a call by itself."""
        calls: dict[str, list[str]] = {}
        for name in self.recordings:
            calls.setdefault(self.sides[name].call if name in self.sides else name, []).append(name)
        return calls

    @property
    def speakers(self) -> set[str]:
        return {segment.speaker for segment in self.segments.values()}

    def labelled_speakers(self) -> dict[str, set[str]]:
        """Who has a turn of any length in each recording."""
        turns = self.turns or {}
        return {
            name: {turn.speaker for turn in turns.get(name, ()) if turn.end_s > turn.start_s}
            for name in self.recordings
        }

    def side_names(self, recording: str) -> list[str]:
        """The ids by which utt2spk and segments may mean a recording or one channel of it."""
        channels = (f"{recording}-{letter}" for letter in CHANNEL_LETTERS)
        return [recording, *(name for name in channels if name not in self.wavs)]

    def audio(self, recording: str) -> AudioSource:
        if recording not in self.wavs:
            raise InputError(f"{recording}: not in wav.scp; add it there, or run eend fix-data")
        source = AudioSource.from_scp(recording, self.wavs[recording])
        side = self.sides.get(recording)
        # Kaldi's recipes also write the row "rec rec A" for a recording that is no side of a call.
        return replace(source, side=side.channel) if side and side != (recording, 1) else source


def read_data_dir(path: Path, on_fault: OnFault = refuse) -> DataDir:
    """Read the tables, each checked by itself. No audio is opened.

    A line that can be dropped without guessing goes to ``on_fault``.
    """
    if not path.is_dir():
        raise InputError(f"{path}: no such directory; name a data directory (see eend make-data)")
    if not any((path / name).exists() for name in ("wav.scp", "reco2dur", "rttm")):
        raise InputError(f"{path}: has no wav.scp; make a data directory with eend make-data")

    def column(
        name: str, parse: Callable[[str, str], Content], skip: re.Pattern[str] | None = None
    ) -> dict[str, Content]:
        rows = table_rows(path / name, on_fault, skip) if os.path.lexists(path / name) else ()
        prefix = f"{path / name}:"
        return {key: parse(text, f"{prefix}{number}") for number, key, text in rows}

    durations_s = column("reco2dur", _parse_duration)
    speakers = column("utt2spk", _parse_speaker, _TURN_ROW)
    segments = _read_segments(path / "segments", speakers, on_fault)
    return DataDir(
        wavs=column("wav.scp", lambda text, _: text),
        segments=_close_ends(segments, durations_s),
        durations_s=durations_s,
        turns=read_rttm(path / "rttm") if os.path.lexists(path / "rttm") else None,
        uem=read_uem(path / "uem") if os.path.lexists(path / "uem") else None,
        languages=column("spk2lang", lambda text, _: text),
        sides=column("reco2file_and_channel", _parse_side),
    )


def _parse_duration(text: str, where: str) -> float:
    if (duration_s := parse_seconds(text, where)) <= 0:
        raise InputError(f"{where}: a length of {text} s; correct or remove the line")
    return duration_s


def _parse_speaker(text: str, where: str) -> str:
    if len(text.split()) > 1:
        raise InputError(f"{where}: expected 'UTTERANCE SPEAKER'; write ids without spaces")
    return normalize_id(text)


def _parse_side(text: str, where: str) -> Side:
    fields = text.split()
    if len(fields) != 2 or fields[1].upper() not in _CHANNELS:
        raise InputError(f"{where}: expected 'RECORDING CALL CHANNEL'; write the channel as A or B")
    return Side(normalize_id(fields[0]), _CHANNELS[fields[1].upper()])


def _read_segments(path: Path, speakers: dict[str, str], on_fault: OnFault) -> dict[str, Segment]:
    rows = list(table_rows(path, on_fault, _TURN_ROW)) if os.path.lexists(path) else []
    is_empty = path.is_file() and not path.stat().st_size  # as when a detector found no speech
    if not rows and not is_empty:
        return {name: Segment(name, 0.0, math.inf, speaker) for name, speaker in speakers.items()}
    if rows and not any(utterance in speakers for _, utterance, _ in rows):
        raise InputError(
            f"{path}: no utterance has a speaker; write 'UTTERANCE SPEAKER' in utt2spk"
        )
    segments = {}
    for number, utterance, text in rows:
        where = f"{path}:{number}"
        recording, start_s, end_s = _parse_span(text, where)
        if utterance not in speakers:
            on_fault(f"{where}: {utterance} has no speaker in utt2spk")
        elif start_s == end_s:
            on_fault(f"{where}: {utterance} has no length")
        else:
            segments[utterance] = Segment(recording, start_s, end_s, speakers[utterance])
    return segments


def _parse_span(text: str, where: str) -> tuple[str, float, float]:
    fields = text.split()
    if len(fields) != 3:
        raise InputError(
            f"{where}: expected 'UTTERANCE RECORDING START END'; write ids without spaces"
        )
    start_s, end_s = parse_seconds(fields[1], where), parse_seconds(fields[2], where)
    if end_s == -1:
        end_s = math.inf
    if not 0 <= start_s <= end_s:
        raise InputError(
            f"{where}: runs from {fields[1]} to {fields[2]} s; give a start of 0 or more and a "
            "later end, or -1 for the end of the recording"
        )
    return normalize_id(fields[0]), start_s, end_s


def _close_ends(
    segments: Mapping[str, Segment], durations_s: Mapping[str, float]
) -> dict[str, Segment]:
    return {
        utterance: segment._replace(end_s=durations_s.get(segment.recording, math.inf))
        if segment.end_s == math.inf
        else segment
        for utterance, segment in segments.items()
    }


def with_durations(data: DataDir, recordings: Iterable[str] | None = None) -> DataDir:
    """Measure those recordings (default: all) that reco2dur lacked, and close their segments."""
    from eend.formats.audio import measure_audio  # the table tools start without numpy

    durations_s = data.durations_s | {
        recording: measure_audio(data.audio(recording)).duration_s
        for recording in (data.wavs if recordings is None else recordings)
        if recording not in data.durations_s
    }
    return replace(data, durations_s=durations_s, segments=_close_ends(data.segments, durations_s))


def write_data_dir(path: Path, data: DataDir) -> None:
    """Write the tables, and remove those of an earlier content. Other files are left alone."""
    path.mkdir(parents=True, exist_ok=True)
    for name, table in _tables(data).items():
        if table:
            write_table(path / name, table)
        else:
            (path / name).unlink(missing_ok=True)
    _write_or_remove(path / "rttm", write_rttm, data.turns)
    _write_or_remove(path / "uem", write_uem, data.uem)


def _write_or_remove(
    path: Path, write: Callable[[Path, Content], None], content: Content | None
) -> None:
    if content is None:
        path.unlink(missing_ok=True)
    else:
        write(path, content)


def utterances_of(data: DataDir) -> dict[str, Segment]:
    """The utterances as they are written: the directory's own, or else one for each turn.

    Kaldi's tools, lhotse and other EEND code read labels from segments and utt2spk, not the rttm.
    A turn's speaker is ``RECORDING+NAME``, since names are local to a recording. Its id adds the
    start and end in ms. A plus sorts before letters, digits and "-", so ids sort by speaker too.
    """
    if data.segments or data.turns is None:
        return data.segments
    segments = {}
    for recording, turns in data.turns.items():
        duration_s = data.durations_s.get(recording, math.inf)
        for start_s, end_s, name in turns:
            start_ms, end_ms = (
                round(start_s * 1000),
                int(min(round(end_s * 1000), duration_s * 1000)),
            )
            if start_ms < end_ms:
                speaker = f"{recording}+{name}"
                segment = Segment(recording, start_ms / 1000, end_ms / 1000, speaker)
                segments[f"{speaker}+{start_ms:09d}+{end_ms:09d}"] = segment
    return segments


def write_turn_tables(path: Path) -> None:
    """Add the tables of ``utterances_of`` to a directory that has an rttm, with segments last."""
    tables = _tables(read_data_dir(path))
    write_lines(path / "text", sorted(tables["segments"]))
    for name in ("spk2utt", "utt2spk", "segments"):
        write_table(path / name, tables[name])


def _tables(data: DataDir) -> dict[str, Mapping[str, object]]:
    data = replace(data, segments=utterances_of(data))
    utterances: dict[str, list[str]] = {}
    for utterance in sorted(data.segments):
        utterances.setdefault(data.segments[utterance].speaker, []).append(utterance)
    spans = {} if is_unsegmented(data) else data.segments
    labelled = {} if data.turns is None else data.labelled_speakers()
    return {
        "wav.scp": data.wavs,
        "segments": {
            utterance: f"{recording} {_seconds(start_s)} {_seconds(end_s)}"
            for utterance, (recording, start_s, end_s, _) in spans.items()
        },
        "utt2spk": {utterance: segment.speaker for utterance, segment in data.segments.items()},
        "spk2utt": {speaker: " ".join(names) for speaker, names in utterances.items()},
        "reco2dur": {name: _seconds(length_s) for name, length_s in data.durations_s.items()},
        "reco2num_spk": {name: len(speakers) for name, speakers in labelled.items()},
        "spk2lang": data.languages,
        "reco2file_and_channel": {
            name: f"{call} {CHANNEL_LETTERS[channel - 1]}"
            for name, (call, channel) in data.sides.items()
        },
    }


def is_unsegmented(data: DataDir) -> bool:
    """Whether each utterance is a whole recording of the same id, which utt2spk alone can say."""
    return all(
        segment[:3] == (utterance, 0.0, data.durations_s.get(utterance, math.inf))
        for utterance, segment in data.segments.items()
    )


def _seconds(time_s: float) -> str:
    return "-1" if time_s == math.inf else f"{time_s:.6f}".rstrip("0").rstrip(".")
