"""Write a file so that readers see the old one or the whole new one, never a part."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

before_replacing: list[Callable[[Path, Path], None]] = []
"""Each is called with the path and its finished scratch file. ``outputs.claim`` adds to these."""


@contextmanager
def atomic_path(path: Path) -> Iterator[Path]:
    """Yield a scratch path, which replaces ``path`` or its link's target if the block succeeds."""
    if path.exists() and not path.is_file():  # /dev/stdout or a pipe cannot be replaced
        yield path
        return
    target = Path(os.path.realpath(path))
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{target.name}.{os.getpid()}.tmp")
    try:
        yield scratch
        for notify in before_replacing:
            notify(path, scratch)
        os.replace(scratch, target)
    except OSError as error:
        if error.errno and str(error.filename or scratch) == str(scratch):
            error.filename = str(path)  # a full disk names no file, and the scratch means nothing
        raise
    finally:
        scratch.unlink(missing_ok=True)


def file_stem(recording: str) -> str:
    """A recording's id as part of a file name: distinct for each id, and with no folder in it."""
    return recording.replace("%", "%25").replace("/", "%2F")
