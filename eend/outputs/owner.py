"""Every command asks here before it writes, so that no file of a user's is lost.

    check_output(args.report, REPORT, reads=[args.reference])   # a file that the user named
    with claim(args.dest, FEATURES, reads=[args.source]):       # files in a folder
        ...

Under a claim, each file of the layout that is written through ``atomic_path`` is entered in the
folder's record. Only recorded files are replaced or removed, and one that has changed since it
was written is moved to ``.backup``.
"""

import errno
import fcntl
import glob
import itertools
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path, PurePath

from eend.errors import InputError, first_few
from eend.formats.atomic import before_replacing
from eend.formats.audio_source import AUDIO_SUFFIXES, AudioSource
from eend.outputs.kinds import FileKind, Layout
from eend.outputs.record import RECORD, Record
from eend.outputs.references import files_read, is_data_dir

logger = logging.getLogger(__name__)

Inputs = Iterable[Path | AudioSource | None]
"""Files, data directories (with the audio that they list), and recordings."""

WHOLE = slice(0, None, 1)
_GRACE_S = 1.0  # for a writer that is just ending


class BusyError(InputError):
    """Another process is writing the same outputs."""


def check_output(path: Path, kind: FileKind, reads: Inputs = ()) -> None:
    """Refuse to write a named file over an input, or over a file of another kind."""
    if path.is_dir():
        raise InputError(f"{path}: is a folder; name the file to write")
    if path.is_file() and path.stat().st_size:
        refuse_inputs([path], reads)
        if not kind.recognises(path):
            raise InputError(
                f"{path}: exists and is not {kind.description}; move it, or name another file"
            )


@contextmanager
def named_output(path: Path, kind: FileKind, reads: Inputs = ()) -> Iterator[None]:
    """``check_output``; and in a folder with a record, a user's edits to the file are kept."""
    if not (path.parent / RECORD).is_dir():
        check_output(path, kind, reads)
        yield
        return
    folder = OutputFolder(path.parent, Layout((glob.escape(path.name),)))
    if path.name in folder.record.entries and not is_data_dir(path.parent):
        refuse_inputs([path], reads)
    else:
        check_output(path, kind, reads)
        folder.record.adopt(name for name in folder.names() if path.is_file())
    with folder.recording():
        yield


def refuse_inputs(outputs: Iterable[Path], reads: Inputs) -> None:
    """Refuse an output that is, under any name, an input or a file that an input refers to."""
    existing = {_inode(path): path for path in outputs if path.is_file()}
    writes_audio = any(map(_is_audio, existing.values()))
    for file in files_read(reads) if existing else ():
        if _is_audio(file) and not writes_audio:
            continue  # spares each job a look at every file of a corpus
        if os.path.isfile(file) and (path := existing.get(_inode(file))):
            raise InputError(f"{path}: is an input too; name another destination")


def _is_audio(path: str | Path) -> bool:
    return os.path.splitext(path)[1].lower() in AUDIO_SUFFIXES


def _inode(path: str | Path) -> tuple[int, int]:
    state = os.stat(path)
    return state.st_dev, state.st_ino


class OutputFolder:
    """The files of one layout in one folder. Making this object writes nothing."""

    def __init__(self, path: Path, layout: Layout) -> None:
        if os.path.exists(path) and not path.is_dir():
            raise InputError(f"{path}: is a file; name the directory to write")
        self.path, self.layout = path, layout
        self._present = self.names()  # first, since another job records a file before it appears
        self.record = Record(path)
        self._backup: Path | None = None

    def names(self) -> list[str]:
        """What is there now under the layout's names, whoever wrote it."""
        found = {file for pattern in self.layout.patterns for file in self.path.glob(pattern)}
        return sorted(
            str(file.relative_to(self.path))
            for file in found
            if file.exists() and not file.name.startswith(".")
        )

    def check(self, reads: Inputs = ()) -> list[str]:
        """Refuse whatever is in the way. Returns the files that release 0.1 left unrecorded."""
        inputs, names = list(reads), self._present
        for source in inputs:
            if isinstance(source, Path) and os.path.realpath(source) == os.path.realpath(self.path):
                raise InputError(f"{self.path}: is the source too; name another destination")
        unknown = [name for name in names if name not in self.record.entries]
        if foreign := [name for name in unknown if not self._is_from_release(name)]:
            raise InputError(
                f"{self.path}: holds {first_few(foreign)}, which cb-eend has no record of writing; "
                "move them away, or name another folder"
            )
        refuse_inputs((self.path / name for name in names), inputs)
        return unknown

    def adopt_released(self) -> None:
        """Enter in the record the files that release 0.1 wrote, and pass over the rest."""
        self.record.adopt(list(filter(self._is_from_release, self._present)))

    def _is_from_release(self, name: str) -> bool:
        file = self.path / name
        if self.record.entries or not file.is_file():
            return False
        return self.layout.is_from_release(self.path, file)

    def is_intact(self, name: str) -> bool:
        return bool(self.record.intact(name))

    def remove(self, names: Iterable[str]) -> None:
        for name in names:
            self._back_up_if_changed(name)
            (self.path / name).unlink(missing_ok=True)

    def clear(self) -> None:
        """Remove the earlier results."""
        self.remove(self.names())

    def _back_up_if_changed(self, name: str) -> None:
        if not (self.path / name).is_file() or self.is_intact(name):
            return
        if self._backup is None:
            self._backup = new_backup_folder(self.path)
            logger.info("%s had been changed; it is kept in %s", self.path / name, self._backup)
        (self._backup / name).parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileNotFoundError):  # another job has just moved it
            os.replace(self.path / name, self._backup / name)

    def _enter(self, path: Path, scratch: Path) -> None:
        for folder in (os.path.abspath(self.path), os.path.realpath(self.path)):
            name = PurePath(os.path.relpath(path, folder))
            if any(_matches(name, pattern) for pattern in self.layout.patterns):
                self._back_up_if_changed(str(name))
                self.record.add(str(name), scratch)
                return

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Enter in the record what this process writes under the layout's names."""
        before_replacing.append(self._enter)
        try:
            yield
        finally:
            before_replacing.remove(self._enter)

    def _remove_scratch_files(self) -> None:
        for pattern in map(PurePath, self.layout.patterns):
            for scratch in self.path.glob(str(pattern.with_name(f".{pattern.name}.[0-9]*.tmp"))):
                scratch.unlink()


def _matches(name: PurePath, pattern: str) -> bool:
    return len(name.parts) == pattern.count("/") + 1 and name.match(pattern)


def new_backup_folder(folder: Path) -> Path:
    for number in itertools.count(1):
        with suppress(FileExistsError):
            (folder / ".backup" / str(number)).mkdir(parents=True)
            break
    return folder / ".backup" / str(number)


@contextmanager
def claim(
    path: Path, layout: Layout, reads: Inputs = (), share: slice = WHOLE
) -> Iterator[OutputFolder]:
    """Hold a folder as its only writer, or as one of the jobs that each write a ``share``."""
    inputs = list(reads)
    if not (path / RECORD).is_dir():
        OutputFolder(path, layout).check(inputs)  # so that a refusal leaves no trace
    with locked(path, "writer", share):
        folder = OutputFolder(path, layout)
        folder.record.adopt(folder.check(inputs))
        if share.step == 1:
            folder.record.compact()
            folder._remove_scratch_files()
        with folder.recording():
            yield folder


@contextmanager
def locked(folder: Path, name: str, share: slice = WHOLE, wait: bool = False) -> Iterator[None]:
    """Hold a named lock of a folder. Jobs lock a byte each, and a sole writer locks them all."""
    Path(os.path.realpath(folder), RECORD).mkdir(parents=True, exist_ok=True)
    length, start = (0, 0) if share.step == 1 else (1, share.start)
    deadline_s = time.monotonic() + _GRACE_S
    with (folder / RECORD / f"{name}.lock").open("a") as lock:
        while True:
            try:
                fcntl.lockf(lock, fcntl.LOCK_EX | fcntl.LOCK_NB, length, start)
                break
            except OSError as error:
                if error.errno not in (errno.EACCES, errno.EAGAIN):
                    break  # some cluster file systems have no locks
            if not wait and time.monotonic() > deadline_s:
                raise BusyError(
                    f"{folder}: another job is writing here; wait for it, or name another folder"
                )
            time.sleep(0.2)
        yield
