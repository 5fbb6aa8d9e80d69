"""Find the speech on each channel of calls, and write a single-speaker recording for each side.

CALLS/wav.scp lists two-channel calls, whose sides become CALL-A and CALL-B, or lists sides that
reco2file_and_channel pairs up; any other mono recording is one speaker's. Rows of utt2spk name the
speakers of sides. If CALLS has segments, they are kept in place of the detector's.

example: eend segment data/calls data/sides
"""

import argparse
from functools import partial

from eend.cli.call_steps import add_detector, add_directories, convert, speech_finder


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_directories(parser, "CALLS", "SIDES")
    add_detector(parser)


def run(args: argparse.Namespace) -> int:
    from eend.calls.sides import segment_calls  # scipy is slow to import

    return convert(args, "audio", partial(segment_calls, find_speech=speech_finder(args)))
