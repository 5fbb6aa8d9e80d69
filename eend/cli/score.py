"""Diarization and Jaccard error rates of a hypothesis, for each recording and pooled.

REF and HYP are each an RTTM, a folder of RTTMs or a data directory. Several hypotheses are shown
side by side, with a paired bootstrap interval for each difference in DER.

examples:
  eend score --uem all.uem --report report.html ref.rttm hyp.rttm
  eend score --by-num-speakers data/test exp/sa/test/rttm exp/cb/test/rttm
"""

import argparse
import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from eend.cli.arguments import add_collar
from eend.errors import InputError
from eend.formats.text import write_lines
from eend.scoring import summary
from eend.scoring.pairing import REGIONS
from eend.scoring.scorer import Scores, Settings, score_systems


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("reference", type=Path, metavar="REF")
    parser.add_argument("hypotheses", type=Path, nargs="+", metavar="HYP")
    add_collar(parser, "seconds left unscored on each side of a reference boundary")
    parser.add_argument(
        "--uem",
        type=Path,
        metavar="PATH",
        help="the times to score: a UEM or a folder of them "
        "(default: REF/uem if it exists and --region is not given)",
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
    parser.add_argument(
        "--by-num-speakers",
        action="store_true",
        help="add a table with a row for each number of reference speakers",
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


def run(args: argparse.Namespace) -> None:
    if args.history and not args.report:
        raise InputError("--history draws curves in the report; add --report FILE")
    if args.report:
        from eend.outputs.kinds import REPORT
        from eend.outputs.owner import check_output

        inputs = [args.reference, *args.hypotheses, args.uem, *args.history]
        check_output(args.report, REPORT, inputs)
    settings = Settings(args.collar, args.ignore_overlap, args.uem, args.region)
    with _collected_warnings() as warnings:
        systems = score_systems(args.reference, args.hypotheses, settings)
    if len(systems) == 1 and not args.report:
        _print_alone(systems[0], args)
        return
    from eend.scoring.comparison import compare  # numpy is slow to import

    comparison = compare(systems)
    if args.report:
        from eend.plots.report import report_page

        write_lines(args.report, [report_page(comparison, args.history, warnings)])
    if len(systems) == 1:
        _print_alone(systems[0], args)
    elif args.json:
        print(json.dumps(summary.comparison_json(comparison)))
    else:
        print("\n".join(summary.comparison_lines(comparison, args.by_num_speakers)))


def _print_alone(scores: Scores, args: argparse.Namespace) -> None:
    if args.json:
        print(json.dumps(summary.as_json(scores)))
    else:
        print("\n".join(summary.text_lines(scores, args.by_num_speakers)))


@contextmanager
def _collected_warnings() -> Iterator[list[str]]:
    """What the scorer and its readers log, for the report. It still goes to standard error."""
    messages: list[str] = []

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            messages.append(record.getMessage())

    logger, collector = logging.getLogger("eend"), Collector(logging.WARNING)
    logger.addHandler(collector)
    try:
        yield messages
    finally:
        logger.removeHandler(collector)
