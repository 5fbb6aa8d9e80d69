"""Generate synthetic voices (train, dev, test), noises and rooms, as data directories.

example: eend synthesize data/synthetic
"""

import argparse
from pathlib import Path

from eend.cli.arguments import bounded
from eend.outputs.kinds import AUDIO_COPIES
from eend.outputs.owner import claim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--num-speakers", type=bounded(int, 4, 100_000), default=200)
    parser.add_argument("--seed", type=bounded(int, 0), default=0)
    parser.add_argument("dest", type=Path, metavar="DEST")


def run(args: argparse.Namespace) -> None:
    from eend.corpora.synthetic import write_synthetic_corpus

    with claim(args.dest, AUDIO_COPIES):
        write_synthetic_corpus(args.dest, args.num_speakers, args.seed)
