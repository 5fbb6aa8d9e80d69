"""SRT and WebVTT subtitles."""

import html
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from eend.errors import InputError
from eend.formats.text import parse_seconds, read_text
from eend.formats.transcript import Segment, make_segment

_TIME = r"(?:(\d{1,4}):)?([0-5]?\d):([0-5]?\d(?:[.,]\d{1,9})?)"
_TIMING = re.compile(rf"{_TIME}\s*-->\s*{_TIME}(?:\s.*)?")
_MEANT_AS_TIMING = re.compile(r"-?[\d:.,]+\s*-->|-?\d+:[:\d]+[.,]\d+\W+\d+:\d")
# Only known tags are markup, so that a word such as <unk> stays.
_MARKUP = re.compile(
    r"</?(?:[ibusvc]|font|ruby|rt|lang)(?:[ .][^<>]*)?>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE
)
_VTT_COMMENT = re.compile(r"\n\n(?:NOTE|STYLE|REGION)(?=\s)(?:.|\n(?!\n))*")


def read_subtitles(path: Path) -> list[Segment]:
    """The cues in the order of the file, without their markup."""
    text = "\n".join(line.strip() for line in read_text(path).replace("\ufeff", "").split("\n"))
    is_vtt = text.lstrip().startswith("WEBVTT")
    if is_vtt:
        text = _VTT_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), text)
    lines = text.split("\n")
    timings = [at for at, line in enumerate(lines) if _MEANT_AS_TIMING.match(line)]
    if not timings:
        if text.strip() and not is_vtt:
            raise InputError(f"{path}: has no times, so is not SRT or VTT; check the file")
        return []
    is_numbered = any(line.isdecimal() for line in lines[: timings[0]])
    segments = []
    for at, following in zip(timings, [*timings[1:], None], strict=True):
        cue = lines[at + 1 : following]
        if following is not None:
            cue = _without_next_identifier(cue, is_numbered, is_vtt)
        words = _MARKUP.sub("", " ".join(cue).replace("<v ", " <v "))
        where = f"{path}:{at + 1}"
        start_s, end_s = _parse_timing(lines[at], where)
        segments.append(
            make_segment(where, start_s, end_s, html.unescape(words) if is_vtt else words)
        )
    return segments


def _without_next_identifier(lines: list[str], is_numbered: bool, is_vtt: bool) -> list[str]:
    """The lines up to the next timing may end in that cue's number, or in WebVTT in its name."""
    if len(lines) > 1 and not lines[-2] and lines[-1] and (is_vtt or lines[-1].isdecimal()):
        return lines[:-1]
    filled = list(filter(None, lines))
    return filled[:-1] if is_numbered and filled and filled[-1].isdecimal() else filled


def _parse_timing(line: str, where: str) -> tuple[float, float]:
    if not (timing := _TIMING.fullmatch(line)):
        raise InputError(
            f"{where}: {line[:60]!r} is not a cue's times; write 00:00:01,500 --> 00:00:03,000"
        )
    start_s, end_s = (
        round(3600 * int(hours or 0) + 60 * int(minutes) + float(seconds.replace(",", ".")), 3)
        for hours, minutes, seconds in (timing.groups()[:3], timing.groups()[3:])
    )
    return start_s, parse_seconds(str(end_s), where)


def clock_time(seconds: float, decimal_mark: str = ".") -> str:
    """Such as ``01:02:03.450``."""
    minutes, ms = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02d}:{minutes % 60:02d}:{ms // 1000:02d}{decimal_mark}{ms % 1000:03d}"


def srt_lines(cues: Iterable[tuple[float, float, str]]) -> Iterator[str]:
    for number, (start_s, end_s, text) in enumerate(cues, 1):
        yield from (str(number), f"{clock_time(start_s, ',')} --> {clock_time(end_s, ',')}")
        yield from (text, "")


def vtt_lines(cues: Iterable[tuple[float, float, str]]) -> Iterator[str]:
    yield from ("WEBVTT", "")
    for start_s, end_s, text in cues:
        yield f"{clock_time(start_s)} --> {clock_time(end_s)}"
        yield from (html.escape(text, quote=False), "")
