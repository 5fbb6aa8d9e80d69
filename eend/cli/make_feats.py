"""Compute log-mel features and frame labels of a labelled data directory or a simulated set.

With --job K/N, run every share and then once more with --merge N.

example: eend make-feats --config conf/CB.yaml data/S1 feats/S1
"""

import argparse
from pathlib import Path

from eend.allocator import reuse_freed_memory
from eend.cli.arguments import add_config, add_job, bounded, model_file
from eend.cli.config import chosen_config
from eend.features.directory import merge_parts, read_part
from eend.limits import MAX_JOBS
from eend.outputs.kinds import FEATURES
from eend.outputs.owner import WHOLE, claim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--model", type=model_file, help="compute this model's features instead")
    add_job(parser)
    parser.add_argument(
        "--merge", type=bounded(int, 1, MAX_JOBS), metavar="N", help="join N shares"
    )
    parser.add_argument("--compress", action="store_true", help="a byte a value, not four")
    parser.add_argument("--resume", action="store_true", help="keep this share if it is finished")
    parser.add_argument("source", type=Path, metavar="DATA")
    parser.add_argument("dest", type=Path, metavar="FEATS")


def run(args: argparse.Namespace) -> None:
    reuse_freed_memory()
    config = chosen_config(args, args.model).features
    share = WHOLE if args.merge else args.job
    with claim(args.dest, FEATURES, [args.source], share) as folder:
        if not args.merge and not (args.resume and read_part(folder, share, config)):
            from eend.features.extraction import extract  # merging needs no torch

            extract(args.source, folder, share, config, args.compress)
        if share.step == 1:
            hours = merge_parts(folder, args.merge or 1, config)
            print(f"{args.dest}: {hours:.2f} hours of {config.num_bins} log-mel bins")
