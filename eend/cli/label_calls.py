"""Mix the sides that eend segment wrote into mono calls, labelled by each side's speech.

example: eend label-calls --min-utt-len 1.5 data/sides data/R1
"""

import argparse
from functools import partial

from eend.cli.arguments import bounded
from eend.cli.call_steps import add_directories, convert


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_directories(parser, "SIDES", "DEST")
    parser.add_argument(
        "--min-utt-len",
        type=bounded(float, 0),
        default=0.0,
        metavar="SECONDS",
        help="shorter speech stays audible but gets no label (default 0)",
    )


def run(args: argparse.Namespace) -> int:
    from eend.calls.mixing import label_calls  # --help needs no numpy

    return convert(args, "speech", partial(label_calls, min_length_s=args.min_utt_len))
