"""Copy a data directory, decoding its commands and lossy files once into DEST/audio.

Simulation reads each source many times, and plain files are far quicker to read. WAV, FLAC and
SPHERE files stay where they are. Every length is measured.

example: eend unpack-data --need speech data/mine data/train
"""

import argparse
from pathlib import Path

from eend.cli.arguments import add_sample_rate, bounded
from eend.datadir.unpack import unpack
from eend.datadir.validation import NEEDS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--need", choices=NEEDS, default="audio")
    add_sample_rate(parser)
    parser.add_argument("--threads", type=bounded(int, 1, 1024), default=1)
    parser.add_argument("source", type=Path, metavar="SRC")
    parser.add_argument("dest", type=Path, metavar="DEST")


def run(args: argparse.Namespace) -> None:
    unpack(args.source, args.dest, args.need, args.sample_rate, args.threads)
