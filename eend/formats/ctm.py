"""NIST's CTM: a line a word, ``recording channel start duration word [confidence ...]``."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from eend.errors import InputError
from eend.formats.text import normalize_id, numbered_lines, parse_seconds
from eend.formats.transcript import Segment, Word, plain_text

_PAUSE_S = 0.5  # a longer one ends a segment
_LONGEST_SEGMENT_S = 7.0  # as long as a subtitle is usually shown


def read_ctm(path: Path) -> dict[str, list[Segment]]:
    """Each recording's segments in order of time. A segment holds words of one channel."""
    channels: dict[tuple[str, str], list[Word]] = defaultdict(list)
    for number, line in numbered_lines(path):
        if not line.startswith((";;", "#")):
            fields = line.split()
            word = _parse(fields, f"{path}:{number}")
            channels[normalize_id(fields[0]), fields[1]].append(word)
    recordings: dict[str, list[Segment]] = defaultdict(list)
    for (recording, _), words in channels.items():
        recordings[recording] += _segments(sorted(words, key=lambda word: word.start_s))
    return {name: sorted(found, key=lambda s: s.start_s) for name, found in recordings.items()}


def _parse(fields: list[str], where: str) -> Word:
    if len(fields) < 5:
        raise InputError(
            f"{where}: has {len(fields)} fields; "
            "write the recording, channel, start, duration and word, with spaces between them"
        )
    start_s, duration_s = (parse_seconds(field, where) for field in fields[2:4])
    if min(start_s, duration_s) < 0:
        raise InputError(f"{where}: the start or the duration is negative; correct it")
    if len(fields) > 5 and not _is_confidence(fields[5]):
        raise InputError(
            f"{where}: {fields[5][:40]!r} stands in the place of the confidence; "
            "give each word a line of its own"
        )
    return Word(start_s, round(start_s + duration_s, 6), f" {plain_text(fields[4])}")


def _is_confidence(field: str) -> bool:
    return field.strip("<>") == "NA" or not field.strip("0123456789.,+-eE")


def _segments(words: list[Word]) -> Iterator[Segment]:
    first = 0
    for at, word in enumerate([*words[1:], None], 1):
        if (
            word is None
            or word.start_s - words[at - 1].end_s > _PAUSE_S
            or word.start_s - words[first].start_s > _LONGEST_SEGMENT_S
        ):
            run, first = words[first:at], at
            end_s = max(each.end_s for each in run)
            yield Segment(run[0].start_s, end_s, [w.text for w in run], [w[:2] for w in run])
