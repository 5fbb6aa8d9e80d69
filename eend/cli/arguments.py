"""Arguments that several commands share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from eend.bundled import BUNDLED_MODEL
from eend.limits import MAX_CLUSTERED_SPEAKERS, MAX_JOBS, SAMPLE_RATES
from eend.scoring.der import DEFAULT_COLLAR_S, MAX_COLLAR_S

Number = TypeVar("Number", int, float)


def bounded(kind: type[Number], least: float, most: float = math.inf) -> Callable[[str], Number]:
    """An argparse type for a finite number from ``least`` to ``most``."""

    def parse(text: str) -> Number:
        try:
            value = kind(text)
            if least <= value <= most and math.isfinite(value):
                return value
        except ValueError:
            pass
        what = "a whole number" if kind is int else "a number"
        span = f"of at least {least:g}" if most == math.inf else f"from {least:g} to {most:.10g}"
        raise argparse.ArgumentTypeError(f"{text!r} is not {what} {span}")

    return parse


def model_file(text: str) -> Path:
    return BUNDLED_MODEL if text == "bundled" else Path(text)


def add_config(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, help="YAML settings (default: the paper's CB-EEND)")
    parser.add_argument(
        "--set", action="append", default=[], metavar="SECTION.KEY=VALUE", help="change a setting"
    )


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", choices=("auto", "cpu", "cuda"), default="auto", help="default: CUDA if present"
    )


def add_sample_rate(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sample-rate", type=bounded(int, *SAMPLE_RATES), default=8000)


def add_collar(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--collar",
        type=bounded(float, 0, MAX_COLLAR_S),
        default=DEFAULT_COLLAR_S,
        metavar="S",
        help=f"{meaning} (default: %(default)s)",
    )


def add_decoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--threshold", type=float, help="default: the model's own")
    parser.add_argument("--median", type=int, help="filter length in frames; default: the model's")
    count = bounded(int, 1, MAX_CLUSTERED_SPEAKERS)
    parser.add_argument("--num-speakers", type=count, metavar="N", help="default: it is found")
    parser.add_argument("--min-speakers", type=count, metavar="N")
    parser.add_argument("--max-speakers", type=count, metavar="N")


def add_job(parser: argparse.ArgumentParser) -> None:
    """``args.job`` is a slice of the recordings, whose start counts jobs from 0."""

    def parse(text: str) -> slice:
        job, _, count = text.partition("/")
        num_jobs = bounded(int, 1, MAX_JOBS)(count)
        return slice(bounded(int, 1, num_jobs)(job) - 1, None, num_jobs)

    parser.add_argument(
        "--job", type=parse, default="1/1", metavar="K/N", help="do only the Kth of N shares"
    )
