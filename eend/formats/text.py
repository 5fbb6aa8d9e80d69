"""Text files: read in the encodings that editors save, and written as UTF-8."""

import math
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from eend.errors import InputError
from eend.formats.atomic import atomic_path
from eend.limits import MAX_RECORDING_S

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # in order of preference


def read_text(path: Path) -> str:
    """The file's text, without a byte-order mark and with every line ending as ``\\n``."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from error
    # Most files are ASCII, and for those a command starts without importing the library.
    text = content.decode() if content.isascii() else _decode(content)
    if text is None or "\0" in text:
        raise InputError(
            f"{path}: not text in UTF-8, Windows-1252, or UTF-16 with a byte-order mark; "
            "save the file as UTF-8"
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _decode(content: bytes) -> str | None:
    from charset_normalizer import from_bytes

    # The library's own ranking is made for prose: it takes some short UTF-8 tables for cp1252.
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=math.inf)
    best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    return None if best is None else str(best)


def normalize_id(name: str) -> str:
    """An id in Unicode's composed form. macOS spells the é of a file name as e and an accent."""
    return unicodedata.normalize("NFC", name)


def numbered_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, stripped, with its number counted from 1."""
    # Files joined by cat carry their byte-order marks along.
    for number, line in enumerate(read_text(path).replace("\ufeff", "").split("\n"), 1):
        if stripped := line.strip():
            yield number, stripped


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with atomic_path(path) as scratch, scratch.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)


def parse_seconds(text: str, where: str) -> float:
    """A finite time, which may be negative; ``where`` starts the message if it is none."""
    try:
        seconds = float(text)
    except ValueError:
        seconds = math.nan
    if abs(seconds) <= MAX_RECORDING_S:
        return seconds
    if math.isfinite(seconds):
        raise InputError(
            f"{where}: {text[:40]} s is past the limit of {MAX_RECORDING_S / 3600:g} hours; "
            "give times in seconds from the start of the recording"
        )
    raise InputError(f"{where}: {text[:40]!r} is not a time; write seconds, such as 12.5")
