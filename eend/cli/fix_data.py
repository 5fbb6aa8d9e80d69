"""Sort a data directory's tables, and drop repeated lines and those of unlisted recordings.

Tables that change are kept in DIR/.backup. No audio is opened.

example: eend fix-data data/calls
"""

import argparse
import logging
from pathlib import Path

from eend.datadir.directory import DataDir
from eend.datadir.selection import select
from eend.datadir.storage import load, save
from eend.datadir.validation import describe
from eend.errors import InputError, first_few

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    print(f"{args.directory}: {describe(_fix(args.directory))}")


def _fix(path: Path) -> DataDir:
    faults: list[str] = []
    found, extras = load(path, faults.append)
    fixed = select(found, found.recordings)
    lost = {
        "utterances": (set(found.segments), set(fixed.segments)),
        "turns": (set(found.turns or ()), set(fixed.turns or ())),
        "UEM lines": (set(found.uem or ()), set(fixed.uem or ())),
    }
    for what, (before, after) in lost.items():
        if before and not after:
            raise InputError(
                f"{path}: none of the {what} belongs to a recording in wav.scp "
                f"({first_few(found.wavs)}); correct the ids"
            )
        if dropped := before - after:
            logger.warning(
                "dropped %s whose recording is not in wav.scp: %s", what, first_few(dropped)
            )
    if faults:
        logger.warning("dropped %d line(s), the first at %s", len(faults), faults[0])
    save(path, fixed, extras)
    return fixed
