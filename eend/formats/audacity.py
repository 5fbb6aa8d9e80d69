"""Audacity label tracks: a line a label, ``start<TAB>end<TAB>text``. The text names the speaker."""

import logging
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from eend.errors import InputError
from eend.formats.audio_source import as_id
from eend.formats.text import numbered_lines, parse_seconds
from eend.limits import MAX_SPEAKERS_IN_RECORDING
from eend.turns import Turn

logger = logging.getLogger(__name__)

# Audacity writes the decimal mark of the user's language, and never groups digits.
_TIME = re.compile(r"[-+]?([0-9]+([.,][0-9]*)?|[.,][0-9]+)([eE][-+]?[0-9]+)?")


def read_audacity(path: Path) -> list[Turn]:
    """The turns in order of time. Spaces in a name become underscores."""
    turns = []
    points = 0
    for number, line in numbered_lines(path):
        if line.startswith(("\\", "# ")):  # a backslash starts a label's range of frequencies
            continue
        if turn := _parse(line, f"{path}:{number}"):
            turns.append(turn)
        else:
            points += 1
    if points:
        logger.warning("%s: left out %d point labels, which have no length", path, points)
    if len({turn.speaker for turn in turns}) > MAX_SPEAKERS_IN_RECORDING:
        raise InputError(
            f"{path}: past the limit of {MAX_SPEAKERS_IN_RECORDING} speakers; "
            "a label's text must be its speaker's name and nothing else"
        )
    return sorted(turns)


def _parse(line: str, where: str) -> Turn | None:
    fields = [field.strip(' "') for field in line.split("\t" if line.count("\t") > 1 else None, 2)]
    if len(fields) < 2 or not all(map(_TIME.fullmatch, fields[:2])):
        raise InputError(
            f"{where}: {line[:40]!r} is not an Audacity label; "
            "write start and end in seconds, then the speaker, with tabs between them"
        )
    start_s, end_s = (parse_seconds(field.replace(",", "."), where) for field in fields[:2])
    if not 0 <= start_s <= end_s:
        raise InputError(
            f"{where}: runs from {fields[0]} to {fields[1]} s; "
            "give a start of 0 or more, then the end (not the duration)"
        )
    if start_s == end_s:
        return None
    if not "".join(fields[2:]):
        raise InputError(f"{where}: the label has no text; type its speaker's name into it")
    speaker, _, rest = fields[2].partition("\t")
    if rest.strip('\t "'):
        raise InputError(
            f"{where}: has a fourth column, {rest[:40]!r}; keep only start, end and speaker"
        )
    return Turn(start_s, end_s, as_id(speaker.strip(' "')))


def audacity_lines(turns: Iterable[Turn]) -> Iterator[str]:
    for start_s, end_s, speaker in sorted(turns):
        yield f"{start_s:.6f}\t{end_s:.6f}\t{speaker}"
