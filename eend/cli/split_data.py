"""Divide a data directory by recording: into parts for jobs, or into two sets.

eend split-data SRC N writes SRC/splitN/1 to N and prints N, lowered if there are fewer recordings.
eend split-data --hold-out FRACTION SRC TRAIN HELD draws that share of the recordings into HELD.

examples: nj=$(eend split-data data/calls 40)
          eend split-data --hold-out 0.1 --by-speaker data/all data/train data/valid
"""

import argparse
from pathlib import Path

from eend.cli.arguments import bounded
from eend.datadir.splitting import hold_out, split_evenly
from eend.datadir.storage import check_destination, load, save
from eend.datadir.validation import describe
from eend.errors import InputError
from eend.limits import MAX_JOBS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SRC")
    add("targets", nargs="+", metavar="N | TRAIN HELD")
    add("--out-dir", type=Path, metavar="DIR", help="write the parts here, not in SRC/splitN")
    add("--hold-out", type=bounded(float, 0.0001, 0.9999), metavar="FRACTION")
    add("--by-speaker", action="store_true", help="put no speaker in both TRAIN and HELD")
    add("--seed", type=int, default=0, help="of the held-out draw (default 0)")
    add("--per-reco", action="store_true", help=argparse.SUPPRESS)  # Kaldi's name for our only way


def run(args: argparse.Namespace) -> None:
    if args.hold_out is None and len(args.targets) == 1 and not args.by_speaker:
        _split_for_jobs(args)
    elif args.hold_out is not None and len(args.targets) == 2 and not args.out_dir:
        _hold_out(args)
    else:
        raise InputError("give either SRC N, or --hold-out FRACTION SRC TRAIN HELD")


def _split_for_jobs(args: argparse.Namespace) -> None:
    try:
        most = bounded(int, 1, MAX_JOBS)(args.targets[0])
    except argparse.ArgumentTypeError as error:
        raise InputError(f"N: {error}") from error
    data, extras = load(args.source)
    parts = split_evenly(data, most)
    folder = args.out_dir or args.source / f"split{len(parts)}"
    for number, part in enumerate(parts, 1):
        save(folder / str(number), part, extras)
    print(len(parts))


def _hold_out(args: argparse.Namespace) -> None:
    paths = [Path(target) for target in args.targets]
    if len({path.resolve() for path in [args.source, *paths]}) < 3:
        raise InputError("SRC, TRAIN and HELD must be three different directories")
    for path in paths:
        check_destination(path)
    data, extras = load(args.source)
    parts = hold_out(data, args.hold_out, args.by_speaker, args.seed)
    for path, part in zip(paths, parts, strict=True):
        save(path, part, extras)
        print(f"{path}: {describe(part)}")
