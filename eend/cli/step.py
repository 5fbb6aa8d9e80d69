"""Hold a step's results while its script runs, and say whether they are up to date.

steps/common.sh runs this beside each step. It prints three fields, each ended by a NUL: "true" if
there is work to do, the real destination, and a note for the user. If it then reads the line
"done", it stamps the results as finished.

example: echo done | eend step simulated --value beta=2 --input speech=data/train data/S1
"""

import argparse
import os
import sys
from pathlib import Path

from eend.cli.arguments import add_config, model_file
from eend.cli.config import chosen_config
from eend.outputs.results import RESULT_KINDS, Results
from eend.outputs.stamp import Sources, section_values
from eend.outputs.step import Step


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("kind", choices=RESULT_KINDS)
    add("--value", action="append", default=[], metavar="NAME=TEXT", help="a setting")
    add("--input", action="append", default=[], metavar="NAME=PATH", help="known by its content")
    add("--listing", action="append", default=[], type=Path, help="known by its files' names")
    add("--model", type=model_file, help="an input too: a file, or 'bundled'")
    add("--section", action="append", default=[], help="settings from the configuration")
    add_config(parser)
    add("--settings-of", type=model_file, metavar="MODEL", help="take the sections from this model")
    add("--log", action="append", default=[], metavar="NAME", help="it writes DEST/NAME[.N].log")
    add("--store", type=Path, metavar="DIR", help="keep the results here, and make DEST a link")
    add("--check-only", action="store_true", help="fail if there is work to do")
    add("dest", type=Path, metavar="DEST")


def _sources(args: argparse.Namespace) -> Sources:
    pairs = (item.partition("=") for item in args.value)
    values = {name: " ".join(text.split()) for name, _, text in pairs}
    values |= section_values(chosen_config(args, args.settings_of), args.section)
    inputs = {"model": [args.model]} if args.model else {}
    for name, _, path in (item.partition("=") for item in args.input):
        if path:
            inputs.setdefault(name, []).append(Path(path))
    return Sources(values, inputs, tuple(args.listing))


def run(args: argparse.Namespace) -> None:
    step = Step(Results(args.kind, args.dest), _sources(args), args.log, args.check_only)
    if args.store:
        step.share_in(args.store)
    with step.held():
        fields = str(step.has_work).lower(), str(step.results.path), step.note
        sys.stdout.buffer.write(b"".join(os.fsencode(field) + b"\0" for field in fields))
        sys.stdout.flush()
        if sys.stdin.readline() == "done\n":
            step.finish()
