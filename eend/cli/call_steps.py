"""What the commands for two-channel calls have in common."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from eend.allocator import reuse_freed_memory
from eend.datadir.directory import DataDir
from eend.datadir.storage import check_destination, read_extras, save
from eend.datadir.validation import check_tables, describe
from eend.outputs.kinds import AUDIO_COPIES
from eend.outputs.owner import claim

if TYPE_CHECKING:
    from eend.calls.activity import SpeechFinder


def add_detector(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--detector",
        choices=("network", "level"),
        default="network",
        help="find speech with the bundled model (default), or by its level alone",
    )


def speech_finder(args: argparse.Namespace) -> "SpeechFinder | None":
    if args.detector == "level":
        return None
    from eend.inference.diarizer import Diarizer  # torch takes seconds to import

    reuse_freed_memory()
    return Diarizer(device="cpu").find_speech


def add_directories(parser: argparse.ArgumentParser, source: str, destination: str) -> None:
    parser.add_argument("source", type=Path, metavar=source)
    parser.add_argument(
        "destination", type=Path, metavar=destination, help="gets the tables, and FLAC in audio/"
    )
    parser.add_argument(
        "--skip-bad", action="store_true", help="exit with 0 although some calls are unreadable"
    )


def convert(
    args: argparse.Namespace, need: str, step: Callable[[DataDir, Path], tuple[DataDir, int]]
) -> int:
    """Run a step from source to destination, keeping what it could make of the readable calls."""
    check_destination(args.destination)
    data = check_tables(args.source, need)
    about_speakers = {n: t for n, t in read_extras(args.source).items() if n.startswith("spk2")}
    with claim(args.destination, AUDIO_COPIES, reads=[args.source]):
        result, failures = step(data, args.destination)
        if not result.wavs:
            return 1
        save(args.destination, result, about_speakers)
    print(f"{args.destination}: {describe(result)}")
    return int(failures > 0 and not args.skip_bad)
