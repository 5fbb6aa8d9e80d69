"""Switchboard-2 phases I to III and Switchboard Cellular 1 and 2, which share their speakers."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from eend.corpora.files import FileIndex
from eend.corpora.telephone import SideSpeaker, calls_directory
from eend.datadir.directory import DataDir
from eend.errors import InputError
from eend.formats.text import numbered_lines


class _Layout(NamedTuple):
    table: str
    speaker_column: int  # side A's, counted from 0; side B's is the next
    stem_prefix: str = ""
    stem_table: str | None = None  # has two lines a call, in the order of ``table``


_LAYOUTS = {
    "swbd2-phase1": _Layout("callstat.tbl", 2),
    "swbd2-phase2": _Layout("callstat.tbl", 2, stem_table="callinfo.tbl"),
    "swbd2-phase3": _Layout("callstat.tbl", 3, "sw_"),
    "swbd-cellular1": _Layout("swb_callstats.tbl", 1, "sw_"),
    "swbd-cellular2": _Layout("swb_callstats.tbl", 1, "sw_"),
}
_BAD_AUDIO = {"sw_40019", "sw_40022", "sw_45024"}
_REMEDY = "name the top folder of the corpus, with its documentation"


def _rows(table: Path) -> list[tuple[int, list[str]]]:
    lines = {number: line for number, line in numbered_lines(table) if not line.startswith("#")}
    try:
        rows = [[field.strip() for field in next(csv.reader([line]))] for line in lines.values()]
    except csv.Error as error:
        raise InputError(f"{table}: {error}; restore the table from the LDC's release") from error
    return [(number, fields) for number, fields in zip(lines, rows, strict=True) if any(fields)]


def _side_speakers(layout: _Layout, table: Path, files: FileIndex) -> Iterator[SideSpeaker]:
    rows = named = _rows(table)
    if layout.stem_table:
        stem_table = files.require(layout.stem_table, _REMEDY)
        named = _rows(stem_table)[1::2]
        if len(named) != len(rows):
            raise InputError(
                f"{stem_table}: needs two lines for each of the {len(rows)} calls in {table}, "
                f"and has them for {len(named)}; restore both from the LDC's release"
            )
    column = layout.speaker_column
    for (number, fields), (_, names) in zip(rows, named, strict=True):
        speakers = fields[column : column + 2]
        if not re.fullmatch(r"\w+,\w+", ",".join(speakers)):
            raise InputError(
                f"{table}:{number}: expected commas between fields, and speakers in fields "
                f"{column + 1} and {column + 2}; restore the table from the LDC's release"
            )
        stem = layout.stem_prefix + PurePosixPath(names[0]).stem
        if stem not in _BAD_AUDIO:
            yield SideSpeaker(stem, "A", f"sw_{speakers[0]}")
            yield SideSpeaker(stem, "B", f"sw_{speakers[1]}")


def prepare_switchboard(corpus: str, roots: Sequence[Path]) -> DataDir:
    files, layout = FileIndex(roots), _LAYOUTS[corpus]
    table = files.require(layout.table, _REMEDY)
    return calls_directory(_side_speakers(layout, table, files), table, files)
