"""The ``eend`` command: one module a subcommand, imported only when it is called.

Each module has ``add_arguments(parser)`` and ``run(args)``; its docstring is its help.
"""

import argparse
import errno
import gc
import importlib
import io
import logging
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from eend import __version__
from eend.errors import InputError

_GROUPS = {
    "everyday commands": {
        "diarize": "say who spoke when, or who said what, in audio and video",
        "score": "DER and JER of hypotheses against a reference",
        "plot": "draw one recording's turns and posteriors",
        "make-data": "make a data directory from audio and labels",
        "init": "lay out a recipe in a folder of your own",
    },
    "for preparing data": {
        "prepare": "make data directories from a known corpus",
        "stats": "hours, overlap and turn-taking of labelled sets",
        "validate-data": "check a data directory",
        "fix-data": "sort a data directory and drop what does not belong",
        "subset-data": "select recordings from a data directory",
        "combine-data": "join data directories",
        "split-data": "divide a data directory",
        "segment": "find the speech on each channel of calls",
        "label-calls": "turn two-channel calls into labelled conversations",
    },
    "for writing recipes (run.sh and steps/ call these for you)": {
        "synthesize": "generate a small corpus of synthetic voices",
        "unpack-data": "decode pipes and lossy audio once, into plain files",
        "simulate": "plan simulated mixtures or conversations",
        "render": "write a simulated set's audio",
        "make-feats": "compute features and frame labels",
        "train": "train or adapt a model",
        "average": "average the last epochs' weights",
        "infer": "compute posteriors",
        "tune": "choose the clustering and decoding settings on validation data",
        "decode": "turn posteriors into an RTTM",
        "config": "print a configuration with every default filled in",
        "step": "lock a step's results, and say whether they are up to date",
    },
}
COMMANDS = [name for group in _GROUPS.values() for name in group]
_REMEDIES: dict[int | None, str] = {
    errno.EFBIG: "; raise the limit (ulimit -f)",
    errno.ENOSPC: "; free some, or write to another disk",
    errno.EDQUOT: "; free some space, or write to another disk",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message}; see {self.prog} --help\n")


def _choose_command(argv: Sequence[str]) -> str:
    parser = _Parser(
        prog="eend",
        description="Speaker diarization by end-to-end neural networks.",
        epilog="\n".join(
            f"{title}:\n" + "".join(f"  {name:15}{job}\n" for name, job in group.items())
            for title, group in _GROUPS.items()
        ),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"cb-eend {__version__}")
    parser.add_argument("command", choices=COMMANDS, metavar="COMMAND", help="one of those below")
    return str(parser.parse_args(argv[:1] or ["--help"]).command)


def main(argv: Sequence[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    name = _choose_command(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    command = importlib.import_module(f"eend.cli.{name.replace('-', '_')}")
    parser = _Parser(
        prog=f"eend {name}",
        description=command.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    command.add_arguments(parser)
    args = parser.parse_args(argv[1:], argparse.Namespace(argv=argv))
    logging.basicConfig(format=f"eend {name}: %(message)s", force=True)
    logging.getLogger("eend").setLevel(logging.INFO)
    try:
        status = command.run(args)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except InputError as error:
        print(f"eend {name}: {error}", file=sys.stderr)
        return 1
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        remedy = _REMEDIES.get(error.errno, "")
        print(f"eend {name}: {where}{error.strerror or error}{remedy}", file=sys.stderr)
        return 1
    return int(status or 0)


def run_and_exit() -> NoReturn:
    """The console script. Collecting among torch's objects would add a third to a short run."""
    gc.set_threshold(500_000)
    status = main()
    gc.freeze()
    sys.exit(status)
