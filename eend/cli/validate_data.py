"""Check that a data directory's tables agree with each other and with the audio.

example: eend validate-data --need labels --max-speakers 2 data/calls
"""

import argparse
from dataclasses import replace
from pathlib import Path

from eend.cli.arguments import bounded
from eend.datadir.directory import DataDir
from eend.datadir.validation import NEEDS, check_tables, check_times, describe
from eend.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("directory", type=Path, metavar="DIR")
    parser.add_argument(
        "--need",
        choices=NEEDS,
        help="require single-speaker utterances (speech), an rttm (labels) or a wav.scp (audio)",
    )
    parser.add_argument(
        "--max-speakers", type=bounded(int, 1), metavar="N", help="in any one recording's rttm"
    )
    parser.add_argument(
        "--audio",
        choices=("skip", "open", "decode"),
        default="open",
        help="open (the default) runs commands and reads headers; decode checks every sample",
    )
    parser.add_argument("--option", metavar="NAME", help="a script's option to name in a message")
    # Kaldi's scripts pass these; features and transcripts are never required here.
    parser.add_argument("--no-feats", "--no-text", action="store_true", help=argparse.SUPPRESS)


def run(args: argparse.Namespace) -> int:
    try:
        data = check_tables(args.directory, args.need, args.max_speakers)
        if args.audio != "skip" and data.wavs:
            durations_s = _measure(data, decode=args.audio == "decode")
            check_times(args.directory, data, durations_s)
            if len(durations_s) < len(data.wavs):
                return 1
            data = replace(data, durations_s=durations_s)
    except InputError as error:
        raise InputError(f"{args.option} {error}" if args.option else error) from error
    print(f"{args.directory}: valid; {describe(data)}")
    return 0


def _measure(data: DataDir, decode: bool) -> dict[str, float]:
    from eend.datadir.audio import each_recording  # checking tables alone needs no numpy
    from eend.formats.audio import measure_audio

    return each_recording(
        data.wavs, lambda name: measure_audio(data.audio(name), decode=decode).duration_s
    )
