"""Hours, overlap ratio, and the lengths of silences and overlaps of labelled sets.

Each set is an RTTM, a folder of RTTMs or a data directory.

  eend stats --target data/calls --plot turns.png data/mixtures data/conversations
"""

import argparse
import json
from pathlib import Path

from eend.outputs.kinds import PICTURE
from eend.outputs.owner import check_output
from eend.scoring.set_stats import measure_set
from eend.scoring.stats_summary import as_json, text_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sets", type=Path, nargs="+", metavar="SET")
    parser.add_argument(
        "--target", type=Path, metavar="SET", help="give the earth mover's distance to this set"
    )
    parser.add_argument(
        "--plot", type=Path, metavar="FILE", help="draw the distributions (.png, .svg or .pdf)"
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(args: argparse.Namespace) -> None:
    if args.plot:
        check_output(args.plot, PICTURE, [*args.sets, args.target])
    sets = [measure_set(path) for path in args.sets]
    target = measure_set(args.target) if args.target else None
    print(json.dumps(as_json(sets, target)) if args.json else "\n".join(text_lines(sets, target)))
    if args.plot:
        from eend.plots.charts import plot_distributions

        plot_distributions(args.plot, sets, target)
