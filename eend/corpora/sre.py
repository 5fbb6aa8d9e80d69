"""NIST SRE 2004 to 2008, whose speakers are named by the list in OpenSLR 15."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from eend.corpora.files import FileIndex
from eend.corpora.openslr import fetch
from eend.corpora.telephone import SideSpeaker, calls_directory
from eend.datadir.directory import DataDir
from eend.errors import InputError
from eend.formats.text import numbered_lines

_LIST = "speaker_list"


def download_speaker_list(mirror: str, key: Path) -> None:
    if not key.is_file():
        fetch(mirror, f"15/{_LIST}.tgz", [_LIST], key)


def _side_speakers(corpus: str, table: Path) -> Iterator[SideSpeaker]:
    for number, line in numbered_lines(table):
        fields = line.lower().split()
        if len(fields) != 5 or fields[4] not in ("a", "b"):
            raise InputError(
                f"{table}:{number}: expected 'SPEAKER SEX CORPUS FILE A|B'; "
                f"use the {_LIST} of OpenSLR 15"
            )
        speaker, sex, year, stem, side = fields
        if year == corpus:
            yield SideSpeaker(stem, side.upper(), f"sre_{speaker}_{sex}")


def prepare_sre(corpus: str, roots: Sequence[Path], key: Path) -> DataDir:
    """One year, such as sre2005, from its releases alone: other years reuse its file names."""
    table = key / _LIST if key.is_dir() else key
    if not table.is_file():
        raise InputError(f"{table}: no such file; name the {_LIST} with --key, or add --download")
    return calls_directory(_side_speakers(corpus, table), table, FileIndex(roots), f"{corpus}_")
