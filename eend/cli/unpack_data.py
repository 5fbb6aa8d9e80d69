"""Copy a data directory, decoding its commands and lossy files once into DEST/audio.

Simulation reads each source many times, and plain files are far quicker to read. WAV, FLAC and
SPHERE files stay where they are. Every length is measured.

example: eend unpack-data --need speech data/mine data/train
"""

import argparse
from dataclasses import replace
from pathlib import Path

from eend.cli.arguments import add_sample_rate, bounded
from eend.datadir.audio import unpack
from eend.datadir.directory import with_durations
from eend.datadir.storage import check_destination, save
from eend.datadir.validation import NEEDS, check_tables, check_times
from eend.outputs.kinds import AUDIO_COPIES
from eend.outputs.owner import claim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--need", choices=NEEDS, default="audio")
    add_sample_rate(parser)
    parser.add_argument("--threads", type=bounded(int, 1, 1024), default=1)
    parser.add_argument("source", type=Path, metavar="SRC")
    parser.add_argument("dest", type=Path, metavar="DEST")


def run(args: argparse.Namespace) -> None:
    check_destination(args.dest)
    data = check_tables(args.source, args.need)
    with claim(args.dest, AUDIO_COPIES, reads=[args.source]):
        wavs, durations_s = unpack(data, args.dest, args.sample_rate, args.threads)
        check_times(args.source, data, durations_s)
        save(args.dest, with_durations(replace(data, wavs=wavs, durations_s=durations_s)))
