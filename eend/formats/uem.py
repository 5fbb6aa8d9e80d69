"""UEM: a line for each stretch to be scored, ``recording channel start end``."""

from collections.abc import Iterable, Mapping
from itertools import chain
from pathlib import Path

from eend.errors import InputError
from eend.formats.rttm import COMMENT_MARKS, without_comment
from eend.formats.text import normalize_id, numbered_lines, parse_seconds, write_lines
from eend.turns import Interval, merge_intervals


def read_uem(path: Path) -> dict[str, list[Interval]]:
    """Each recording's stretches, sorted and merged, whatever their channel."""
    return {
        recording: merge_intervals(chain.from_iterable(channels.values()))
        for recording, channels in read_uem_channels(path).items()
    }


def read_uem_channels(path: Path) -> dict[str, dict[str, list[Interval]]]:
    """Each recording's stretches on each channel, from a file or from a folder's ``*.uem``."""
    recordings: dict[str, dict[str, list[Interval]]] = {}
    for file in _uem_files(path):
        for number, line in numbered_lines(file):
            if not line.startswith(COMMENT_MARKS):
                recording, channel, stretch = _parse(line, f"{file}:{number}")
                recordings.setdefault(recording, {}).setdefault(channel, []).append(stretch)
    return recordings


def _uem_files(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path]
    if (path / "uem").is_file():
        return [path / "uem"]
    if files := sorted(path.glob("[!.]*.[uU][eE][mM]")):
        return files
    raise InputError(f"{path}: holds no file named uem or *.uem; give a UEM or a folder of them")


def _parse(line: str, where: str) -> tuple[str, str, Interval]:
    fields = without_comment(line.split(), 4)
    if len(fields) != 4:
        raise InputError(
            f"{where}: {line[:40]!r} is not a UEM line; "
            "write four fields with spaces between them: recording 1 start end"
        )
    recording, channel, start, end = fields
    start_s, end_s = parse_seconds(start, where), parse_seconds(end, where)
    if not 0 <= start_s <= end_s:
        raise InputError(
            f"{where}: {start} to {end} is no stretch of time; "
            "write a start of 0 or more, then the end (not the duration)"
        )
    return normalize_id(recording), channel, (start_s, end_s)


def write_uem(path: Path, regions: Mapping[str, Iterable[Interval]]) -> None:
    lines = (
        f"{recording} 1 {start_s:.3f} {end_s:.3f}"
        for recording in sorted(regions)
        for start_s, end_s in sorted(regions[recording])
    )
    write_lines(path, lines)
