"""Check that a data directory's tables agree with each other and with the audio."""

import logging
import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path

from eend.datadir.directory import DataDir, Segment, is_unsegmented, read_data_dir, with_durations
from eend.errors import InputError, first_few
from eend.formats.lhotse import is_manifest
from eend.formats.text import normalize_id, numbered_lines
from eend.turns import Turn

logger = logging.getLogger(__name__)

NEEDS = ("speech", "labels", "audio")
MAX_OVERRUN_S = 0.5  # decoders and label tools disagree a little on where a file ends


def require(path: Path, need: str | None = None, max_speakers: int | None = None) -> DataDir:
    """A checked directory, ready for use: in one of ``speech``, every utterance has its end."""
    data = check_tables(path, need, max_speakers)
    unmeasured = {each.recording for each in data.segments.values() if each.end_s == math.inf}
    if need == "speech" and unmeasured:
        data = with_durations(data, sorted(unmeasured))
        check_times(path, data, data.durations_s)
    return data


def check_tables(path: Path, need: str | None = None, max_speakers: int | None = None) -> DataDir:
    """Read a directory, and raise the first fault that shows without opening any audio.

    ``need`` is what it must hold besides: single-speaker ``speech``, ``labels`` or ``audio``.
    """
    data = read_data_dir(path)
    _check_need(path, data, need)
    _check_ids(path, data, may_name_channels=need != "speech")
    check_times(path, data, data.durations_s)
    if max_speakers is not None:
        _check_speaker_count(path, data, max_speakers)
    return data


def _check_need(path: Path, data: DataDir, need: str | None) -> None:
    if not data.recordings or (need in ("speech", "audio") and not data.wavs):
        raise InputError(f"{path}: wav.scp is missing or empty; list the recordings there")
    if need == "labels" and data.turns is None:
        raise InputError(f"{path}: has no rttm; add the labels, for example with eend make-data")
    if need == "labels" and not any((data.turns or {}).values()):
        raise InputError(f"{path / 'rttm'}: holds no turns; add the labels")
    if need == "speech" and not data.segments and data.turns is not None:
        raise InputError(
            f"{path}: holds labelled conversations, not the utterances of single speakers; "
            "give a directory of those, such as eend segment makes"
        )
    if need == "speech" and not data.segments:
        raise InputError(
            f"{path}: has no utt2spk; say there who speaks in each utterance, "
            "or let eend segment find the speech"
        )


def _check_ids(path: Path, data: DataDir, may_name_channels: bool) -> None:
    known = set(data.recordings)
    if strays := (data.turns or {}).keys() - known:
        raise _stray_error(path / "rttm", 1, strays)
    strays = {segment.recording for segment in data.segments.values()} - known
    if strays and may_name_channels:
        strays.difference_update(*map(data.side_names, known))
    if strays and (path / "segments").exists() and not is_unsegmented(data):
        raise _stray_error(path / "segments", 1, strays)
    if strays:
        raise _stray_error(path / "utt2spk", 0, strays)
    if data.uem is not None and (unscored := known - data.uem.keys()):
        if strays := data.uem.keys() - known:  # most likely the same recordings, misnamed
            raise _stray_error(path / "uem", 0, strays)
        logger.warning("%s: has no line for %s", path / "uem", first_few(unscored))


def _stray_error(path: Path, field: int, strays: set[str]) -> InputError:
    where = _locate(path, lambda fields: fields[field] in strays)
    return InputError(
        f"{where}: wav.scp has no recording {first_few(strays)}; "
        "correct the id, or let eend fix-data drop the lines"
    )


def _check_speaker_count(path: Path, data: DataDir, most: int) -> None:
    crowded = [
        f"{name} ({len(speakers)})"
        for name, speakers in data.labelled_speakers().items()
        if len(speakers) > most
    ]
    if crowded:
        raise InputError(
            f"{path / 'rttm'}: more than {most} speakers in {first_few(crowded)}; "
            f"leave such recordings out with eend subset-data --max-speakers {most}"
        )


def check_times(path: Path, data: DataDir, durations_s: Mapping[str, float]) -> None:
    """Refuse a time in the tables that does not fit the length of its recording."""
    for name, listed_s in data.durations_s.items():
        if abs(listed_s - durations_s.get(name, listed_s)) > MAX_OVERRUN_S:
            raise InputError(
                f"{_locate_row(path / 'reco2dur', name)}: {name} lasts {durations_s[name]:.2f} s, "
                f"not {listed_s:g} s; correct the line or delete the file"
            )
    for utterance, segment in data.segments.items():
        name = segment.recording
        if segment_overruns(segment, durations_s.get(name, math.inf)):
            raise overrun_error(_locate_row(path / "segments", utterance), name, durations_s[name])
    for name, turns in (data.turns or {}).items():
        check_turns(path / "rttm", name, turns, durations_s.get(name, math.inf))


def segment_overruns(segment: Segment, duration_s: float) -> bool:
    return segment.start_s >= duration_s or duration_s + MAX_OVERRUN_S < segment.end_s < math.inf


def check_turns(path: Path, name: str, turns: Sequence[Turn], duration_s: float) -> None:
    """Refuse a turn, read from this file, that ends well after the audio."""
    last_s = duration_s + MAX_OVERRUN_S
    if all(turn.end_s <= last_s for turn in turns):
        return
    where = str(path) if is_manifest(path) else _locate(path, partial(_ends_after, last_s, name))
    raise overrun_error(where, name, duration_s)


def _ends_after(last_s: float, name: str, fields: list[str]) -> bool:
    if fields[0].upper() == "SPEAKER":
        return fields[1] == name and float(fields[3]) + float(fields[4]) > last_s
    return fields[0][0].isdigit() and float(fields[1].replace(",", ".")) > last_s


def overrun_error(where: str, name: str, duration_s: float) -> InputError:
    return InputError(
        f"{where}: runs past the end of {name}, which lasts {duration_s:.2f} s; "
        "correct the time, or check that this is the right audio"
    )


def _locate_row(path: Path, key: str) -> str:
    return _locate(path, lambda fields: fields[0] == key)


def _locate(path: Path, matches: Callable[[list[str]], bool]) -> str:
    """File and line of the first match. Reading again spares sound files the bookkeeping."""
    for number, line in numbered_lines(path):
        fields = normalize_id(line).split()
        if len(fields) > 1 and not line.startswith(("#", ";")) and matches(fields):
            return f"{path}:{number}"
    return str(path)


def describe(data: DataDir) -> str:
    """Such as ``3 recordings, 0.15 h, 212 turns``."""
    parts = [f"{len(data.recordings)} recording{'s' * (len(data.recordings) != 1)}"]
    if all(name in data.durations_s for name in data.recordings):
        total_s = sum(data.durations_s[name] for name in data.recordings)
        parts.append(f"{total_s / 3600:.1f} h" if total_s >= 3600 else f"{total_s / 60:.1f} min")
    if data.segments:
        parts.append(f"{len(data.segments)} utterances of {len(data.speakers)} speakers")
    if data.turns is not None:
        parts.append(f"{sum(map(len, data.turns.values()))} turns")
    return ", ".join(parts)
