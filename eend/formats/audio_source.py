"""Where a recording's bytes come from: a file, a stream, or a command in a wav.scp."""

import io
import os
import re
import signal
import stat
import subprocess
import tempfile
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import IO

from eend.errors import InputError
from eend.formats.text import normalize_id

MAX_PIPED_BYTES = 4 << 30  # what a WAV header can count

# What is picked up from a folder. A file that is named itself is read whatever its suffix.
_SOUND = (
    ".wav .flac .mp3 .mp2 .mpga .ogg .oga .opus .spx .sph .nist .aif .aiff .aifc .au .caf .w64 "
    ".rf64 .m4a .m4b .aac .wma .amr .awb .3ga .gsm .g722 .weba .mka .ac3 .eac3 .dts .ape .wv .tta "
    ".dss .qcp .ra .voc"
)
_VIDEO = (
    ".mp4 .m4v .mov .mkv .webm .avi .wmv .asf .flv .3gp .3g2 .mpg .mpeg .ts .mts .m2ts .vob .ogv "
    ".mxf .rm"
)
AUDIO_SUFFIXES = frozenset(f"{_SOUND} {_VIDEO}".split())


@dataclass(frozen=True)
class AudioSource:
    """The recording ``name``, found in the file or printed by the command ``location``.

    With a ``stream``, the bytes come from that, and ``location`` only describes it. ``side``
    is the channel, counted from 1, that holds this recording if the audio has several.
    """

    name: str
    location: str
    is_command: bool = False
    side: int | None = None
    stream: IO[bytes] | None = field(default=None, compare=False)

    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "AudioSource":
        """A file, whatever its name looks like."""
        return cls(as_id(Path(path).stem), os.fspath(path))

    @classmethod
    def from_stream(cls, stream: IO[bytes]) -> "AudioSource":
        """A file object, under the name of its file if it has one."""
        if isinstance(name := getattr(stream, "name", None), str):
            return cls(as_id(Path(name).stem.strip("<>")), name, stream=stream)
        return cls("audio", "a file object", stream=stream)

    @classmethod
    def from_scp(cls, recording: str, entry: str) -> "AudioSource":
        """An entry of wav.scp: a command if it ends in ``|``, otherwise a path."""
        if entry.endswith("|"):
            return cls(recording, entry[:-1].strip(), is_command=True)
        quoted = re.fullmatch(r"""(["'])(.+)\1""", entry)
        return cls(recording, os.path.expanduser(quoted[2] if quoted else entry))

    @property
    def path(self) -> str | None:
        return self.location if self.stream is None and not self.is_command else None

    def __str__(self) -> str:
        shown = self.location if self.location.isprintable() else ascii(self.location)
        return f"{self.name} ({shown}{' |' if self.is_command else ''})"

    def error(self, problem: str) -> InputError:
        return InputError(f"{self}: {problem}")


def as_id(name: str) -> str:
    """``name`` as one field of a table: no white space, and no comment sign at its start."""
    printable = "".join(letter if letter.isprintable() else " " for letter in normalize_id(name))
    return re.sub(r"^[#;]", "_", "_".join(printable.split())) or "_"


def find_files(paths: Iterable[str | os.PathLike[str]], suffixes: Collection[str]) -> list[Path]:
    """The named files, and those with such a suffix below the named folders; each once."""
    found: dict[str, Path] = {}
    for path in map(Path, paths):
        for file in _files_below(path, suffixes) if path.is_dir() else [path]:
            found.setdefault(os.path.abspath(file), file)
    return list(found.values())


def _files_below(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Links to folders are followed, and each folder is listed once, by its real path if it can."""
    files, seen, folders = [], set(), deque([folder])
    while folders:
        current = folders.pop()
        if (real := current.resolve()) in seen:
            continue
        seen.add(real)
        for entry in sorted(os.scandir(current), key=lambda entry: entry.name):
            if entry.name.startswith(".") or entry.name == "lost+found":
                continue
            if not entry.is_symlink() and entry.is_dir():
                folders.append(Path(entry))
            elif entry.is_symlink() and os.path.isdir(entry):
                if Path(entry).resolve() not in real.parents:  # which would lead out of the folder
                    folders.appendleft(Path(entry))
            elif os.path.splitext(entry.name)[1].lower() in suffixes:
                files.append(Path(entry))
    return sorted(files)


def find_audio_files(path: str | os.PathLike[str]) -> list[Path]:
    """A file itself, or the audio and video below a folder, which must hold some."""
    if not (files := find_files([path], AUDIO_SUFFIXES)):
        raise InputError(f"{path}: no audio files here; name a folder of wav, flac, mp3, ...")
    return files


def find_audio(paths: Iterable[str | os.PathLike[str]]) -> dict[str, AudioSource]:
    """The recordings in files and folders, by id. A missing file fails only when it is read."""
    sources: dict[str, AudioSource] = {}
    for file in chain.from_iterable(map(find_audio_files, paths)):
        source = AudioSource.from_file(file)
        first = sources.setdefault(source.name, source)
        if os.path.abspath(first.location) != os.path.abspath(source.location):
            raise source.error(f"{first.location} has the same recording id; rename one")
    return sources


@contextmanager
def open_bytes(source: AudioSource) -> Iterator[IO[bytes]]:
    """The source as a seekable file. What comes down a pipe is kept in a temporary one."""
    if source.is_command and source.stream is None:
        with tempfile.TemporaryFile() as kept:
            _run(source, kept)
            yield kept
        return
    with _open_file(source) if source.stream is None else nullcontext(source.stream) as file:
        if getattr(file, "closed", False) or isinstance(file, io.TextIOBase):
            raise source.error("the file is closed or in text mode; open it with mode 'rb'")
        if hasattr(file, "seekable") and file.seekable():
            file.seek(0)
        # Other objects, such as gzip's, may have a descriptor that holds other bytes than theirs.
        is_direct = type(getattr(file, "raw", file)) is io.FileIO
        if is_direct and stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            position = os.lseek(file.fileno(), 0, os.SEEK_CUR)
            try:
                yield file
            finally:  # the decoders move the descriptor behind the back of the file's buffer
                os.lseek(file.fileno(), position, os.SEEK_SET)
            return
        with tempfile.TemporaryFile() as kept:
            _keep(source, file, kept)
            yield kept


def _open_file(source: AudioSource) -> IO[bytes]:
    try:
        return open(source.location, "rb")
    except OSError as error:
        remedy = "check the path"
        if not os.path.isabs(source.location):
            remedy += f", which starts at {os.getcwd()}"
        raise source.error(f"{error.strerror}; {remedy}") from error


def _keep(source: AudioSource, pipe: IO[bytes], kept: IO[bytes]) -> None:
    while piece := pipe.read(1 << 20):
        kept.write(piece)
        if kept.tell() > MAX_PIPED_BYTES:
            raise source.error(
                f"over {MAX_PIPED_BYTES >> 30} GiB came down the pipe; save it as a FLAC file"
            )
    kept.flush()


def _run(source: AudioSource, kept: IO[bytes]) -> None:
    # Without pipefail, a failure early in a pipeline would pass for a short recording.
    command = ["bash", "-o", "pipefail", "-c", source.location]
    with tempfile.TemporaryFile() as complaints:
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=complaints
        ) as process:
            assert process.stdout is not None
            _keep(source, process.stdout, kept)
        # A stage that wants only the start, such as sox's trim, ends the one before it by SIGPIPE.
        if process.returncode not in (0, 128 + signal.SIGPIPE):
            complaints.seek(max(0, complaints.seek(0, os.SEEK_END) - 300))
            said = complaints.read().decode(errors="replace").strip().splitlines()
            raise source.error(
                f"the command failed with status {process.returncode}"
                f"{f' ({said[-1]})' if said else ''}; correct its line in wav.scp"
            )
