"""Make a data directory from audio files or folders, and their labels.

Labels are RTTM files, or Audacity label tracks named as their audio but ending in .txt. They, and
any UEM files, are looked for beside the audio unless --labels says where they are.

examples: eend make-data recordings/ data/mine
          eend make-data --labels all.rttm recordings/ data/mine
          eend make-data --channels stereo_calls/ data/calls
"""

import argparse
from pathlib import Path

from eend.datadir.storage import check_destination, save
from eend.datadir.validation import describe
from eend.errors import InputError
from eend.formats.audio_source import AUDIO_SUFFIXES, find_audio


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("audio", type=Path, nargs="+", metavar="AUDIO", help="a file or a folder")
    parser.add_argument("destination", type=Path, metavar="DEST")
    labels = parser.add_mutually_exclusive_group().add_argument
    labels("--labels", type=Path, action="append", metavar="PATH", help="a file or folder; repeats")
    labels(
        "--channels", action="store_true", help="each channel is one speaker: detect their speech"
    )
    labels("--no-labels", action="store_true", help="list the audio alone")


def run(args: argparse.Namespace) -> int:
    from eend.datadir.importing import find_label_files, import_audio  # --help needs no numpy

    check_destination(args.destination)
    if args.destination.suffix.lower() in AUDIO_SUFFIXES:
        raise InputError(f"{args.destination}: looks like audio; end with the directory to write")
    sources = find_audio(args.audio)
    searched = [] if args.channels or args.no_labels else args.labels or args.audio
    label_files = find_label_files(searched, sources)
    if args.labels and not label_files:
        raise InputError(f"{args.labels[0]}: no .rttm files, nor .txt files named as the audio")
    data, failures = import_audio(sources, label_files, by_channel=args.channels)
    if data.wavs:
        save(args.destination, data)
        unlabelled = ", no labels" if data.turns is None else ""
        print(f"{args.destination}: {describe(data)}{unlabelled}")
    return int(failures > 0)
