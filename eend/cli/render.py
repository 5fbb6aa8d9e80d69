"""Write a simulated set's audio into its audio/ folder, and list it in wav.scp.

Features and posteriors do not need this: they are rendered straight from the plan.

example: eend render data/S1
"""

import argparse
from pathlib import Path

from eend.cli.arguments import add_job, add_sample_rate
from eend.datadir.directory import write_turn_tables
from eend.errors import InputError
from eend.formats.plan import PLAN
from eend.outputs.kinds import RENDERED_AUDIO, SIMULATED_SET
from eend.outputs.owner import OutputFolder, claim
from eend.simulation.render import render_set


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job(parser)
    add_sample_rate(parser)
    parser.add_argument("--sides", action="store_true", help="give each speaker a channel")
    parser.add_argument("directory", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    if not (args.directory / PLAN).is_file():
        raise InputError(f"{args.directory}: has no {PLAN}; name a set from eend simulate")
    OutputFolder(args.directory, SIMULATED_SET).adopt_released()  # the plan as well as the audio
    with claim(args.directory, RENDERED_AUDIO, args.directory.glob("sources/*"), args.job):
        render_set(args.directory, args.sample_rate, args.job, args.sides)
        if (args.directory / "wav.scp").exists() and not (args.directory / "segments").exists():
            write_turn_tables(args.directory)
