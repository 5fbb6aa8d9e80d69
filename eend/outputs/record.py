"""A folder's record of the files that cb-eend wrote in it.

Each writer appends to a journal of its own under ``.cb-eend/``, since appending to one file from
several machines is not safe on NFS. A file is entered before it gets its name, so a killed job
never leaves a file that seems to be somebody else's.
"""

import json
import os
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from eend.errors import refuse_newer
from eend.formats.text import write_lines
from eend.outputs.digests import checksum, checksums

VERSION = 1
RECORD = ".cb-eend"


class Entry(NamedTuple):
    """One state of a file. A file that release 0.1 wrote has no checksum."""

    size: int
    mtime_ns: int
    checksum: str | None


class Record:
    """Files are named by their path below the folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.entries: dict[str, list[Entry]] = {}
        self._journal = self._new_journal()
        self._journals_read = sorted((folder / RECORD).glob("*.jsonl"))
        for journal in self._journals_read:
            for line in journal.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # the last line of a killed job
                    version, name, *entry = json.loads(line)
                    refuse_newer(journal, version, VERSION)
                    self.entries.setdefault(name, []).append(Entry(*entry))

    def add(self, name: str, content: Path) -> None:
        """Enter ``name`` as the file that ``content`` is about to become."""
        state = content.stat()
        entry = Entry(state.st_size, state.st_mtime_ns, checksum(content))
        self.entries.setdefault(name, []).append(entry)
        self._journal.parent.mkdir(exist_ok=True)
        with self._journal.open("a") as journal:
            journal.write(json.dumps([VERSION, name, *entry]) + "\n")

    def adopt(self, names: Iterable[str], is_certain: bool = True) -> None:
        """Enter files as they are now, without reading them. Uncertain ones count as changed."""
        states = {name: (self.folder / name).stat() for name in names}
        adopted = {
            name: [Entry(s.st_size if is_certain else -1, s.st_mtime_ns, None)]
            for name, s in states.items()
        }
        self.entries |= adopted
        self._write(adopted)

    def intact(self, name: str) -> Entry | None:
        """The file's entry, if the file is there and is as cb-eend wrote it."""
        path = self.folder / name
        try:
            state = path.stat()
        except FileNotFoundError:
            return None
        same_size = [entry for entry in self.entries.get(name, ()) if entry.size == state.st_size]
        for entry in reversed(same_size):
            if entry.mtime_ns == state.st_mtime_ns:
                return entry
        found = checksums([str(path)])[str(path)] if same_size else None  # a copy has a new time
        return next((entry for entry in same_size if entry.checksum == found), None)

    def compact(self) -> None:
        """Join the journals, and forget the files that are gone. Only a sole writer may."""
        # A job that was killed just before its rename left a file in the last state but one.
        self.entries = {
            name: entries[-2:]
            for name, entries in self.entries.items()
            if (self.folder / name).exists()
        }
        self._write(self.entries)
        for journal in self._journals_read:
            journal.unlink(missing_ok=True)
        self._journals_read = []

    def _new_journal(self) -> Path:
        return self.folder / RECORD / f"{time.time_ns():020d}-{os.urandom(4).hex()}.jsonl"

    def _write(self, entries: Mapping[str, list[Entry]]) -> None:
        if entries:
            rows = ([VERSION, name, *entry] for name in entries for entry in entries[name])
            write_lines(self._new_journal(), map(json.dumps, rows))
            self._journal = self._new_journal()  # journals are read in the order of their names
