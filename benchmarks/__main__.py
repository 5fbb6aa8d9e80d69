"""Measure cb-eend beside its peers, and print a Markdown table. It runs on Linux.

Each contestant has a process of its own, and they take turns on the same cores. Real speech is
looked for in EEND_TEST_DATA; without it, rows use synthetic voices or are skipped, and say so.
The status is 1 if a row failed to run; a missed target only shows in the table.
"""

import argparse
import importlib
import os
import sys
import tempfile
import traceback
from pathlib import Path

from eend.bundled import BUNDLED_MODEL
from eend.cli.arguments import bounded, model_file

from .bench import ROOT, Bench
from .hardware import describe_hardware
from .processes import Failed, Skipped
from .sharing import Sharing
from .table import Line, markdown, markdown_row

# Each row's module in rows/. It is imported only for that row, so that a missing package costs
# no other row its result.
_DEFAULT = {
    **dict.fromkeys(["sa_step", "cb_stacked_step", "tb_step", "cb_step"], "steps"),
    **dict.fromkeys(["simulate", "score", "startup"], "tools"),
    **dict.fromkeys(["diarize_long", "diarize_minute"], "diarize"),
    **dict.fromkeys(["diarize_m4a", "diarize_short_files", "words"], "applications"),
}
_ROWS = {
    **_DEFAULT,
    "time_to_der": "time_to_der",
    **dict.fromkeys(["scale", "bank"], "scale"),
    **dict.fromkeys(["commands", "adapt", "quick_recipe"], "commands"),
    "four_hours": "diarize",
    "accuracy": "accuracy",
    **dict.fromkeys(["live", "live_four_hours"], "live"),
    **dict.fromkeys(["gpu_step", "gpu_epoch", "gpu_diarize"], "gpu"),
}


def _parser():
    parser = argparse.ArgumentParser("run.sh", description=__doc__, allow_abbrev=False)
    cores = len(os.sched_getaffinity(0))

    def add(name, kind, default, text):
        parser.add_argument(name, type=kind, default=default, help=f"{text} (%(default)s)")

    default = list(_DEFAULT)
    others = [name for name in _ROWS if name not in default]
    rows = f"by default {', '.join(default)}; on request {', '.join(others)}"
    parser.add_argument("rows", nargs="*", metavar="ROW", default=default, help=rows)
    add("--rounds", bounded(int, 1), 5, "turns for each contestant")
    add("--threads", bounded(int, 1, cores), cores, "cores for each contestant")
    add("--size", bounded(float, 0.001, 100), 1.0, "scales the inputs; 0.05 just tries a row")
    add("--model", model_file, BUNDLED_MODEL, "to diarize with")
    add("--cache", Path, ROOT / ".bench_cache", "for decoded speech and Senko's answers")
    add("--share", Path, None, "a folder through which runs started together time in turn")
    precision = "training steps: only this one, for both sides (fp32, and bf16 where it is fast)"
    parser.add_argument("--precision", choices=("fp32", "bf16"), help=precision)
    add("--der", bounded(float, 0), 10.0, "time_to_der: the validation DER to reach, in percent")
    add("--multiple", bounded(float, 0), 10.0, "time_to_der: CB stops at this times fast's time")
    add("--fast-limit", bounded(float, 1), 1800.0, "time_to_der: seconds until fast gives up")
    add("--device", str, "cuda", "gpu rows: cpu tries them without a GPU")
    add("--mixtures", bounded(int, 1), 2000, "gpu_epoch: how many to make")
    add("--stretch", bounded(float, 1), 20.0, "gpu_epoch: seconds of training to measure")
    add("--speech", Path, None, "gpu_epoch: a data directory of single speakers")
    changes = "gpu_step, gpu_epoch, time_to_der: change a setting of CB's"
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help=changes)
    return parser


def _measure(name, options, sharing, lines):
    """Adds the row's lines; returns whether it ran without a fault."""
    print(f"{name} ...", file=sys.stderr)
    try:
        row = getattr(importlib.import_module(f".rows.{_ROWS[name]}", __package__), name)
        with tempfile.TemporaryDirectory(prefix="eend-bench-") as scratch:
            for line in row(Bench(options, Path(scratch), sharing)):
                lines.append(line)
                print(markdown_row(line) if line.ours else line.note, file=sys.stderr)
    except Skipped as reason:
        lines.append(Line(name, note=f"skipped: {reason}."))
    except Exception as error:  # the other rows still get their turn
        account = str(error) if isinstance(error, Failed) else traceback.format_exc()
        print(account, file=sys.stderr)
        lines.append(Line(name, note=f"FAILED: {account.splitlines()[-1]}"))
        return False
    return True


def main():
    parser = _parser()
    options = parser.parse_intermixed_args()
    if unknown := [name for name in options.rows if name not in _ROWS]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(_ROWS)}")
    hardware, lines = describe_hardware(options.threads), []
    sharing = Sharing(options.share)
    ran = [_measure(name, options, sharing, lines) for name in options.rows]
    print(f"\n{markdown(lines)}\n\n{hardware}")
    print(f"s/s is seconds of audio a second. Races give the median of {options.rounds} rounds.")
    if options.size != 1:
        print(f"Inputs are {options.size:g} times the size that the targets are for.")
    return 0 if all(ran) else 1


sys.exit(main())
