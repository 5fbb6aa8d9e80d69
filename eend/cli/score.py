"""Diarization and Jaccard error rates of a hypothesis, for each recording and pooled.

REF and HYP are each an RTTM, a folder of RTTMs or a data directory.

  eend score --uem all.uem --report report.html ref.rttm hyp.rttm
"""

import argparse
import json
from pathlib import Path

from eend.cli.arguments import add_collar
from eend.errors import InputError
from eend.formats.gc_pause import gc_paused
from eend.scoring.pairing import REGIONS
from eend.scoring.scorer import Settings, score
from eend.scoring.summary import as_json, text_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, metavar="REF")
    parser.add_argument("hypothesis", type=Path, metavar="HYP")
    add_collar(parser, "seconds left unscored on each side of a reference boundary")
    parser.add_argument(
        "--uem",
        type=Path,
        metavar="FILE",
        help="the times to score (default: REF/uem if it exists and --region is not given)",
    )
    parser.add_argument(
        "--ignore-overlap", action="store_true", help="leave out the reference's overlaps"
    )
    parser.add_argument(
        "--region",
        choices=REGIONS,
        help="without a UEM, score the extent of both files (union, the default) "
        "or, as md-eval and most papers do, of the reference",
    )
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--report", type=Path, metavar="FILE", help="also write an HTML page")
    parser.add_argument(
        "--history",
        type=Path,
        action="append",
        default=[],
        metavar="FILE",
        help="a training's history.jsonl, for the report's curves; may be repeated",
    )


@gc_paused()
def run(args: argparse.Namespace) -> None:
    if args.history and not args.report:
        raise InputError("--history draws curves in the report; add --report FILE")
    settings = Settings(args.collar, args.ignore_overlap, args.uem, args.region)
    scores = score(args.reference, args.hypothesis, settings)
    if args.report:
        from eend.plots.report import write_report

        write_report(args.report, scores, args.history)
    print(json.dumps(as_json(scores)) if args.json else "\n".join(text_lines(scores)))
