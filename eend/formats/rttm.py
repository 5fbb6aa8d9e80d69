"""RTTM: a line a turn, ``SPEAKER recording channel start duration <NA> <NA> speaker <NA> <NA>``."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path

from eend.errors import InputError
from eend.formats.text import normalize_id, numbered_lines, parse_seconds, write_lines
from eend.limits import MAX_RECORDING_S, MAX_SPEAKERS_IN_RECORDING
from eend.turns import Turn

logger = logging.getLogger(__name__)

COMMENT_MARKS = (";", "#")
_LAYOUT = "SPEAKER recording 1 start duration <NA> <NA> speaker <NA> <NA>"
_OTHER_TYPES = re.compile(
    "SPKR-INFO|SEGMENT|NOSCORE|NO_RT_METADATA|LEXEME|NON-LEX|NON-SPEECH|FILLER|EDIT|IP|SU|CB|A/P"
)
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?\*?", re.IGNORECASE)
_ABSENT = {"<NA>", "NA", "N/A", "<N/A>", "NAN", "NONE", "-"}

ByChannel = dict[str, list[Turn]]


def read_rttm(path: Path) -> dict[str, list[Turn]]:
    """Each recording's turns in order of time, whatever their channel."""
    return {
        recording: sorted(chain.from_iterable(channels.values()))
        for recording, channels in read_rttm_channels(path).items()
    }


def read_rttm_channels(path: Path) -> dict[str, ByChannel]:
    """Each recording's turns on each channel, as written."""
    reader = _Reader(path)
    # Lines differ mostly in their times, so the other fields are checked once for each spelling.
    known: dict[tuple[str, ...], tuple[list[Turn], str]] = {}
    new_turn = tuple.__new__  # takes half the time of Turn(...)
    for number, line in numbered_lines(path):
        try:
            kind, recording, channel, start, duration, rest = line.split(None, 5)
            turns, speaker = known[kind, recording, channel, rest]
        except (ValueError, KeyError):
            if not reader.is_turn(line, number):
                continue
            turns, speaker = known[kind, recording, channel, rest] = reader.place(line, number)
        try:
            start_s = float(start)
            end_s = start_s + float(duration)
        except ValueError:
            start_s = end_s = -1.0
        if not 0.0 <= start_s <= end_s <= MAX_RECORDING_S:
            raise _time_error(start, duration, f"{path}:{number}")
        turns.append(new_turn(Turn, (start_s, end_s, speaker)))
    if reader.has_noscore:
        logger.warning("%s: NOSCORE lines have no effect; leave those times out of a UEM", path)
    return reader.recordings


class _Reader:
    """Checks everything on a line but its times, and keeps the lists that turns go into."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.recordings: dict[str, ByChannel] = {}
        self.speakers: dict[str, set[str]] = defaultdict(set)
        self.numbers_after: dict[tuple[str, str], str] = {}
        self.has_noscore = False

    def is_turn(self, line: str, number: int) -> bool:
        kind = line.split(None, 1)[0].upper()
        self.has_noscore |= kind == "NOSCORE"
        if kind == "SPEAKER":
            return True
        if line.startswith(COMMENT_MARKS) or _OTHER_TYPES.fullmatch(kind):
            return False
        raise InputError(
            f"{self.path}:{number}: {line[:40]!r} is not an RTTM line; "
            f"write, with spaces between the fields: {_LAYOUT}"
        )

    def place(self, line: str, number: int) -> tuple[list[Turn], str]:
        """The list that this line's turn belongs in, and its speaker."""
        fields = without_comment(line.split(), 8)
        if fault := _layout_fault(fields):
            raise InputError(f"{self.path}:{number}: {fault}; write {_LAYOUT}")
        recording, channel, speaker = normalize_id(fields[1]), fields[2], normalize_id(fields[7])
        if len(fields) > 8 and self._ends_a_name(recording, speaker, fields[8]):
            raise InputError(
                f"{self.path}:{number}: the speaker '{speaker} {fields[8]}' has a space in its "
                f"name; write {speaker}_{fields[8]}, or give a confidence a decimal point"
            )
        self.speakers[recording].add(speaker)
        if len(self.speakers[recording]) > MAX_SPEAKERS_IN_RECORDING:
            raise InputError(
                f"{self.path}:{number}: {recording} is past the limit of "
                f"{MAX_SPEAKERS_IN_RECORDING} speakers; field 8 must name a speaker, not a turn"
            )
        return self.recordings.setdefault(recording, {}).setdefault(channel, []), speaker

    def _ends_a_name(self, recording: str, speaker: str, field: str) -> bool:
        """Whether the field after the speaker is the 2 of "Speaker 2", and not a confidence."""
        if not field.isdecimal():
            return False
        first = self.numbers_after.setdefault((recording, speaker), field)
        return field not in ("0", "1") or field != first or speaker.lower() in ("speaker", "spk")


def without_comment(fields: list[str], required: int) -> list[str]:
    """Drop a comment that follows the required fields."""
    for index in range(required, len(fields)):
        if fields[index].startswith(COMMENT_MARKS):
            return fields[:index]
    return fields


def _layout_fault(fields: list[str]) -> str | None:
    if len(fields) < 8:
        return f"only {len(fields)} fields, and the speaker is the 8th"
    if len(fields) > 10:
        return f"{len(fields)} fields, not 8 to 10 (names cannot hold spaces)"
    if fields[5] != "<NA>" and _NUMBER.fullmatch(fields[5]):
        return "a number follows the duration (a recording's name cannot hold spaces)"
    for field in fields[8:]:
        if field.upper() not in _ABSENT and not _NUMBER.fullmatch(field):
            return f"{field[:40]!r} follows the speaker (names cannot hold spaces)"
    return None


def _time_error(start: str, duration: str, where: str) -> InputError:
    if parse_seconds(start, where) < 0:
        return InputError(f"{where}: the start, {start}, is negative; times count from 0")
    if parse_seconds(duration, where) < 0:
        return InputError(f"{where}: the duration, {duration}, is negative; write end minus start")
    return InputError(
        f"{where}: the turn ends past the limit of {MAX_RECORDING_S / 3600:g} hours; "
        "give times in seconds from the start of the recording"
    )


def rttm_lines(recording: str, turns: Iterable[Turn]) -> Iterator[str]:
    """The turns in order of time, to the millisecond. Turns that touch still do when read back."""
    ordered = sorted(turns)
    for name in {recording, *(turn.speaker for turn in ordered)}:
        if name.split() != [name]:
            raise InputError(
                f"{name!r}: names in an RTTM cannot be empty or hold spaces; rename it"
            )
    for start_s, end_s, speaker in ordered:
        start_ms = round(start_s * 1000)
        duration_ms = round(end_s * 1000) - start_ms
        yield (
            f"SPEAKER {recording} 1 {start_ms / 1000:.3f} {duration_ms / 1000:.3f} "
            f"<NA> <NA> {speaker} <NA> <NA>"
        )


def write_rttm(path: Path, turns: Mapping[str, Iterable[Turn]]) -> None:
    write_lines(path, chain.from_iterable(rttm_lines(name, turns[name]) for name in sorted(turns)))
