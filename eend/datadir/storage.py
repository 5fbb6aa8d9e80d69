"""What the tools need to rewrite a directory: its other tables, and a backup of what changes."""

import filecmp
import logging
import os
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

from eend.datadir.directory import TABLES, DataDir, read_data_dir, utterances_of, write_data_dir
from eend.errors import InputError, first_few
from eend.formats.tables import OnFault, refuse
from eend.formats.text import normalize_id, numbered_lines, write_lines
from eend.outputs.owner import locked, new_backup_folder

logger = logging.getLogger(__name__)

_KALDI_TABLE = re.compile(r"text|(feats|vad|cmvn)\.scp|(utt|reco|spk)2\w+")

Extras = dict[str, dict[str, str]]
"""Tables that this project does not interpret, such as text: by file name, each id's line."""


def load(path: Path, on_fault: OnFault = refuse) -> tuple[DataDir, Extras]:
    """A directory that lists audio, with the tables to be carried along."""
    data = read_data_dir(path, on_fault)
    if not data.wavs:
        raise InputError(f"{path}: wav.scp is missing or empty; list the recordings there")
    return data, read_extras(path)


def read_extras(path: Path) -> Extras:
    return {name: _lines_by_id(path / name) for name in _table_names(path) - TABLES}


def _lines_by_id(path: Path) -> dict[str, str]:
    lines = {}
    for _, line in numbered_lines(path):
        written = line.split(maxsplit=1)[0]
        key = normalize_id(written)
        lines[key] = key + line[len(written) :]
    return lines


def _table_names(path: Path) -> set[str]:
    names = (file.name for file in path.iterdir() if file.is_file())
    return {name for name in names if name in TABLES or _KALDI_TABLE.fullmatch(name)}


def check_destination(path: Path) -> None:
    if os.path.lexists(path) and not path.is_dir():
        raise InputError(f"{path}: is a file; name the directory to write")
    if folders := [name for name in TABLES if (path / name).is_dir()]:
        raise InputError(
            f"{path / min(folders)}: is a folder where a table belongs; name another destination"
        )


def save(path: Path, data: DataDir, extras: Mapping[str, Mapping[str, str]] | None = None) -> None:
    """Make these the only tables in ``path``. Those that change or go are kept in .backup/N."""
    check_destination(path)
    with (
        locked(path, "tables", wait=True),
        tempfile.TemporaryDirectory(dir=path, prefix=".new") as folder,
    ):
        staged = Path(folder)
        write_data_dir(staged, data)
        _write_extras(staged, data, extras or {})
        new, old = _table_names(staged), _table_names(path)
        same = set(filecmp.cmpfiles(path, staged, new & old, shallow=False)[0])
        _back_up(path, old - same)
        for name in sorted(new - same):  # wav.scp, which makes it a data directory, comes last
            os.replace(staged / name, path / name)


def _write_extras(path: Path, data: DataDir, extras: Mapping[str, Mapping[str, str]]) -> None:
    utterances = utterances_of(data)
    transcripts = extras.get("text", {})
    if utterances and not data.segments and transcripts.keys().isdisjoint(data.wavs):
        # lhotse reads no segments without a line of text for each, which may hold no words.
        extras = {**extras, "text": {name: transcripts.get(name, name) for name in utterances}}
    speakers = {segment.speaker for segment in utterances.values()}
    others = data.wavs.keys() | utterances.keys()
    for name, lines in extras.items():
        ids = speakers if name.startswith(("spk2", "cmvn")) else others
        # Even an empty table is written: combining keeps only those that every part has.
        write_lines(path / name, (lines[key] for key in sorted(ids & lines.keys())))


def _back_up(path: Path, names: set[str]) -> None:
    if not names:
        return
    backup = new_backup_folder(path)
    for name in sorted(names, reverse=True):
        os.replace(path / name, backup / name)
    logger.info("kept the earlier %s in %s", first_few(names), backup)
