"""Checksums of whole files, cached so that a corpus is read only once."""

import os
import time
import zlib
from collections.abc import Collection, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

MISSING = "missing"
_SETTLED_NS = 2 * 10**9  # a younger file could change again without a change in its times
_NUM_THREADS = 8


def checksum(path: str | Path) -> str:
    """The size and the CRC-32 of a file."""
    crc = 0
    with open(path, "rb", buffering=0) as file:
        while block := file.read(1 << 20):
            crc = zlib.crc32(block, crc)
        return f"{file.tell()}-{crc:08x}"


def checksums(paths: Iterable[str]) -> dict[str, str]:
    """The checksum of each path, or ``MISSING`` where there is no file to read."""
    found = dict.fromkeys(paths, MISSING)
    states = {path: os.stat(path) for path in found if os.path.isfile(path)}
    keys = {
        path: (os.fsencode(os.path.abspath(path)), f"{s.st_size} {s.st_mtime_ns} {s.st_ctime_ns}")
        for path, s in states.items()
    }
    cached = _ask_cache("SELECT checksum FROM files WHERE path = ? AND state = ?", keys.values())
    found.update((path, row[0]) for path, row in zip(keys, cached, strict=False) if row)
    if unread := [path for path in keys if found[path] == MISSING]:
        settled_ns = time.time_ns() - _SETTLED_NS
        with ThreadPoolExecutor(_NUM_THREADS) as pool:
            found.update(zip(unread, pool.map(_checksum_or_missing, unread), strict=True))
        rows = [(*keys[p], found[p]) for p in unread if states[p].st_ctime_ns < settled_ns]
        _ask_cache("REPLACE INTO files VALUES (?, ?, ?)", rows)
    return found


def _checksum_or_missing(path: str) -> str:
    try:
        return checksum(path)
    except OSError:
        return MISSING  # whoever decodes the file reports why it cannot be read


def _ask_cache(statement: str, rows: Collection[Sequence[object]]) -> list[Any]:
    """The answer for each row. The cache only saves time, so one that fails answers nothing."""
    folder = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "cb-eend")
    if not rows:
        return []
    with suppress(ImportError, OSError):  # a Python built from source may lack SQLite
        import sqlite3

        folder.mkdir(parents=True, exist_ok=True)
        with (
            suppress(sqlite3.Error),
            closing(sqlite3.connect(folder / "checksums.sqlite")) as cache,
            cache,
        ):
            cache.execute("PRAGMA synchronous = OFF")
            cache.execute("CREATE TABLE IF NOT EXISTS files (path PRIMARY KEY, state, checksum)")
            return [cache.execute(statement, row).fetchone() for row in rows]
    return []
