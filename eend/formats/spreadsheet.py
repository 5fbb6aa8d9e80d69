"""CSV that is safe to open in a spreadsheet."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path

from eend.formats.text import write_lines

_FORMULA_STARTS = ("=", "+", "-", "@")


def csv_line(*cells: str | float | None) -> str:
    """Text is quoted, and gets an apostrophe if a spreadsheet would take it for a formula."""
    line = io.StringIO()
    writer = csv.writer(line, quoting=csv.QUOTE_NONNUMERIC, lineterminator="")
    writer.writerow(_as_text(cell) if isinstance(cell, str) else cell for cell in cells)
    return line.getvalue()


def _as_text(cell: str) -> str:
    text = cell.encode(errors="backslashreplace").decode()  # a file's name may be any bytes
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def write_csv(path: Path, lines: Iterable[str]) -> None:
    """A file that is not ASCII gets a byte-order mark, without which Excel garbles it."""
    text = "\n".join(lines)
    write_lines(path, [text if text.isascii() else f"\ufeff{text}"])
