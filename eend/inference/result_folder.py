"""A folder of results that knows what each was made from, so that a rerun can skip it."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from eend.errors import InputError, refuse_newer
from eend.formats.text import write_lines
from eend.inference.diarization import Diarization
from eend.inference.inputs import Input
from eend.outputs.kinds import Layout
from eend.outputs.owner import OutputFolder, locked
from eend.outputs.record import RECORD

VERSION = 1
_INDEX = "diarize.index"


class Origin(NamedTuple):
    """Where the audio lay, a digest of it, and a digest of all else that a result depends on."""

    location: str
    audio: str | None  # None for a pipe, which cannot be known again
    settings: str


class _Entry(NamedTuple):
    origin: Origin
    files: list[str]
    duration_s: float | None  # None while the files are being written
    turns: list[tuple[float, float, str]]


class ResultFolder:
    """Results with one suffix. Forked workers may use it, each for recordings of its own."""

    def __init__(self, folder: OutputFolder, suffix: str, overwrite: bool) -> None:
        self.path, self._folder = folder.path, folder
        self._suffix, self._overwrite = suffix, overwrite
        self._index = folder.path / RECORD / _INDEX
        self._entries = _read_index(self._index)
        write_lines(self._index, (_line(*item) for item in self._entries.items()))

    def name(self, recording: Input, speaker: str | None = None) -> str:
        return ".".join(filter(None, (str(recording.stem), speaker, self._suffix)))

    def earlier(self, recording: Input, origin: Origin) -> Diarization | None:
        """The result of an earlier run, if it is still right and its files are there."""
        entry = self._entries.get(self.name(recording))
        if self._overwrite or entry is None or entry.duration_s is None or origin.audio is None:
            return None
        is_same = (entry.origin.audio, entry.origin.settings) == (origin.audio, origin.settings)
        if not is_same or not all((self.path / name).is_file() for name in entry.files):
            return None
        source = recording.source
        return Diarization(entry.turns, source.name, entry.duration_s, source.path)

    def check(self, recording: Input, origin: Origin, names: Sequence[str]) -> None:
        """Refuse to replace somebody's labels, an edited result, or that of other audio."""
        entry = self._entries.get(self.name(recording))
        is_of_other_audio = entry is not None and (
            None in (origin.audio, entry.origin.audio)
            or (entry.origin.location != origin.location and entry.origin.audio != origin.audio)
        )
        for name in names:
            if (self.path / name).is_dir():
                raise InputError(f"{self.path / name}: is a folder; move it")
            if self._overwrite or not (self.path / name).exists():
                continue
            if not self._folder.is_intact(name):
                problem = "was edited, or not written by eend diarize"
            elif entry is not None and is_of_other_audio:
                problem = f"is the result for {entry.origin.location}"
            else:
                continue
            raise InputError(f"{self.path / name}: {problem}; add --overwrite or name a new folder")

    @contextmanager
    def storing(
        self, recording: Input, origin: Origin, result: Diarization, names: list[str]
    ) -> Iterator[None]:
        """The block writes the files ``names``. They count as finished only if it succeeds."""
        self.check(recording, origin, names)
        name = self.name(recording)
        earlier_files = self._entries[name].files if name in self._entries else []
        self._append(name, _Entry(origin, sorted({*names, *earlier_files}), None, []))
        yield
        self._folder.remove(file for file in earlier_files if file not in names)
        self._append(name, _Entry(origin, names, result.duration_s, list(result)))

    def _append(self, name: str, entry: _Entry) -> None:
        with self._index.open("ab", buffering=0) as index:  # one write, so lines never mingle
            index.write(f"{_line(name, entry)}\n".encode())


def results_in(path: Path | None) -> set[str]:
    """The real paths of a folder's results, which a rerun must not take for its inputs."""
    if path is None:
        return set()
    entries = _read_index(path / RECORD / _INDEX).values()
    return {os.path.realpath(path / name) for entry in entries for name in entry.files}


def _read_index(index: Path) -> dict[str, _Entry]:
    entries = {}
    for line in index.read_bytes().splitlines() if index.exists() else ():
        with suppress(ValueError, TypeError):  # the last line of a killed run
            version, name, origin, *rest = json.loads(line)
            refuse_newer(index, version, VERSION)
            entries[name] = _Entry(Origin(*origin), *rest)
    return entries


def _line(name: str, entry: _Entry) -> str:
    return json.dumps([VERSION, name, *entry])


@contextmanager
def open_results(
    path: Path, suffix: str, inputs: Sequence[Input], overwrite: bool
) -> Iterator[ResultFolder]:
    """Hold the folder as its only writer. It may hold other files, such as the audio itself."""
    depths = {len(each.stem.parts) - 1 for each in inputs}
    layout = Layout(tuple(f"{'*/' * depth}*.{suffix}" for depth in depths))
    if os.path.exists(path) and not path.is_dir():
        raise InputError(f"{path}: is a file; name the folder to write")
    with locked(path, "writer"):
        folder = OutputFolder(path, layout)
        folder.record.compact()
        with folder.recording():
            yield ResultFolder(folder, suffix, overwrite)
