"""The recordings in the files, folders and data directories that a user names."""

import os
import sys
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

from eend.datadir.validation import require
from eend.errors import InputError
from eend.formats.atomic import file_stem
from eend.formats.audio_source import AudioSource, as_id, find_audio_files

STDIN = Path("-")


class Input(NamedTuple):
    """``stem`` is where its results go below an output folder, without their suffix."""

    source: AudioSource
    stem: PurePath


def find_inputs(paths: Sequence[Path], left_out: Collection[str] = ()) -> list[Input]:
    """Each recording once, with an id and a stem that no other has.

    Stems mirror the folders below the one that holds all of ``paths``. Files whose real paths are
    in ``left_out`` are not picked up from folders.
    """
    if STDIN in paths:
        if len(paths) > 1 or sys.stdin is None or sys.stdin.isatty():
            raise InputError("-: stands for one recording on standard input; pipe it in, alone")
        return [Input(AudioSource("stdin", "-", stream=sys.stdin.buffer), PurePath("stdin"))]
    root = os.path.commonpath([os.path.abspath(p if p.is_dir() else p.parent) for p in paths])
    found: dict[str, tuple[AudioSource, PurePath, str]] = {}
    for path in dict.fromkeys(paths):
        for source, folder, full_name in _recordings(path, left_out):
            place = PurePath(os.path.relpath(folder, root))
            found.setdefault(str(place / full_name), (source, place, full_name))
    entries = list(found.values())
    stems = _distinct(
        [str(place / file_stem(source.name)) for source, place, _ in entries],
        [str(place / file_stem(as_id(full_name))) for _, place, full_name in entries],
    )
    ids = _distinct([source.name for source, *_ in entries], [as_id(stem) for stem in stems])
    return [
        Input(replace(source, name=name), PurePath(stem))
        for (source, *_), name, stem in zip(entries, ids, stems, strict=True)
    ]


def _recordings(path: Path, left_out: Collection[str]) -> Iterator[tuple[AudioSource, Path, str]]:
    """Each with its folder and its name there. Only a named folder's wav.scp gives commands."""
    if (path / "wav.scp").is_file():
        data = require(path, "audio")
        yield from ((data.audio(name), path, file_stem(name)) for name in data.recordings)
        return
    for file in find_audio_files(path):
        if file == path or not left_out or os.path.realpath(file) not in left_out:
            yield AudioSource.from_file(file), file.parent, file.name


def _distinct(short_names: Sequence[str], long_names: Sequence[str]) -> list[str]:
    """A short name that is shared gives way to the long one, which is numbered if need be.

    Case does not count, since some file systems ignore it.
    """
    counts = Counter(name.casefold() for name in short_names)
    taken = {name for name, count in counts.items() if count == 1}
    names = []
    for short, long in zip(short_names, long_names, strict=True):
        name, number = short, 1
        if counts[short.casefold()] > 1:
            name = long
            while name.casefold() in taken:
                number += 1
                name = f"{long}-{number}"
            taken.add(name.casefold())
        names.append(name)
    return names
