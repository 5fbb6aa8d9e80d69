"""Draw one recording's turns, with its reference, posteriors and waveform if they are given.

example: eend plot --reference ref.rttm --audio call.wav --end 30 hyp.rttm call.png
"""

import argparse
from pathlib import Path

from eend.cli.arguments import add_collar, bounded
from eend.errors import InputError
from eend.limits import MAX_RECORDING_S


def add_arguments(parser: argparse.ArgumentParser) -> None:
    seconds = bounded(float, 0, MAX_RECORDING_S)
    parser.add_argument(
        "hypothesis", type=Path, metavar="HYP", help="an RTTM, a folder of them or a data directory"
    )
    parser.add_argument("picture", type=Path, metavar="PICTURE", help="a .png, .svg or .pdf")
    parser.add_argument("--reference", type=Path, metavar="REF", help="adds it, and the errors")
    parser.add_argument("--posteriors", type=Path, metavar="FILE", help="from eend infer")
    parser.add_argument("--audio", type=Path, metavar="FILE", help="adds the waveform")
    parser.add_argument("--recording", metavar="ID", help="which one, if HYP holds several")
    parser.add_argument("--start", type=seconds, default=0.0, metavar="S", help="first second")
    parser.add_argument("--end", type=seconds, metavar="S", help="last second")
    add_collar(parser, "draw no errors this near a reference boundary")


def run(args: argparse.Namespace) -> None:
    from eend.formats.audio_source import AudioSource
    from eend.formats.posteriors import read_posteriors
    from eend.outputs.kinds import PICTURE
    from eend.outputs.owner import check_output
    from eend.plots.recording import plot_recording
    from eend.plots.selection import read_lanes

    inputs = [args.hypothesis, args.reference, args.posteriors, args.audio]
    check_output(args.picture, PICTURE, inputs)
    posteriors = read_posteriors(args.posteriors) if args.posteriors else None
    audio = AudioSource.from_file(args.audio) if args.audio else None
    if posteriors and args.recording not in (None, posteriors.recording):
        raise InputError(
            f"{args.posteriors}: is of {posteriors.recording}, not {args.recording}; give its file"
        )
    recording, hint = args.recording, args.audio.stem if args.audio else None
    if posteriors:
        recording = hint = posteriors.recording
    groups = read_lanes(args.hypothesis, args.reference, recording, hint, args.collar)
    plot_recording(
        args.picture, groups, posteriors=posteriors, audio=audio, start_s=args.start, end_s=args.end
    )
