"""A short digest of an input's content. Where it lies, and when it was written, do not count."""

import hashlib
import json
import os
from pathlib import Path

from eend.errors import InputError
from eend.formats.tables import read_table
from eend.outputs.digests import MISSING, checksums
from eend.outputs.references import audio_words, files_of

_LENGTH = 20
_RELEASED_LENGTH = 16
_RELEASED_LARGEST_READ = 16 << 20


def fingerprint(path: Path) -> str:
    """Of a file, or of a data directory or simulated set with the audio that it draws on."""
    if not path.exists():
        raise InputError(f"{path}: no such file or directory; check the path")
    return digest({str(file.relative_to(path)): file_digest(file) for file in files_of(path)})


def file_digest(file: Path) -> str:
    """A wav.scp stands for the audio that it names, and for its commands' other words."""
    if file.name != "wav.scp":
        return checksums([str(file)])[str(file)]
    entries = audio_words(file)
    found = checksums(word for words in entries.values() for word in words)
    return digest(
        {
            name: [word if found[word] == MISSING else found[word] for word in words]
            for name, words in entries.items()
        }
    )


def listing_digest(folder: Path) -> str:
    """Of the names of all files below a corpus's folder, which may be absent."""
    found = os.walk(folder, followlinks=True)
    return digest({os.path.relpath(below, folder): sorted(names) for below, _, names in found})


def digest(content: object) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:_LENGTH]


def is_from_release(recorded: str) -> bool:
    return len(recorded) == _RELEASED_LENGTH


def released_fingerprint(path: Path) -> str:
    """What release 0.1 stored in checkpoints and stamps. It knew audio by size and time."""
    sha = hashlib.sha256()
    files = sorted([*path.iterdir(), *path.glob("sources/*/wav.scp")]) if path.is_dir() else [path]
    for file in files:
        if file is not path and (file.name.startswith(".") or not file.is_file()):
            continue
        small = file.stat().st_size <= _RELEASED_LARGEST_READ or file.suffix == ".safetensors"
        sha.update(file.read_bytes() if small else _size_and_time(file))
        sha.update(b"" if file is path else os.fsencode(file.name))
        if file.name == "wav.scp":
            for entry in read_table(file).values():
                for word in entry.split() if entry.endswith("|") else [entry]:
                    sha.update(_size_and_time(word.strip("'\"")))
    return sha.hexdigest()[:_RELEASED_LENGTH]


def _size_and_time(path: Path | str) -> bytes:
    if not os.path.isfile(path):
        return b""
    status = os.stat(path)
    return f"{status.st_size} {status.st_mtime_ns}".encode()
