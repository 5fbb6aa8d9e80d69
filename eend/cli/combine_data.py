"""Join data directories. An id may be in several only if they say the same about it.

example: eend combine-data data/all data/calls data/meetings
"""

import argparse
from pathlib import Path

from eend.datadir.combining import combine, combine_extras
from eend.datadir.storage import load, save
from eend.datadir.validation import describe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("destination", type=Path, metavar="DEST")
    parser.add_argument("sources", type=Path, nargs="+", metavar="SRC")


def run(args: argparse.Namespace) -> None:
    parts = {path: load(path) for path in args.sources}
    data = combine({path: data for path, (data, _) in parts.items()})
    extras = combine_extras({path: extras for path, (_, extras) in parts.items()})
    save(args.destination, data, extras)
    print(f"{args.destination}: {describe(data)}")
