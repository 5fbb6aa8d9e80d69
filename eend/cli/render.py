"""Write a simulated set's audio into its audio/ folder, and list it in wav.scp.

Features and posteriors do not need this: they are rendered straight from the plan.

example: eend render data/S1
"""

import argparse
from pathlib import Path

from eend.cli.arguments import add_job, add_sample_rate
from eend.simulation.render import render_set


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job(parser)
    add_sample_rate(parser)
    parser.add_argument("--sides", action="store_true", help="give each speaker a channel")
    parser.add_argument("directory", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    render_set(args.directory, args.sample_rate, args.job, args.sides)
