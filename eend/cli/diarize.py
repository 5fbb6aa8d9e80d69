"""Say who spoke when, or with a transcript who said what.

AUDIO is any number of audio and video files, folders and data directories, or - for standard
input. The results go to standard output, or with --out-dir into a file for each recording.

examples: eend diarize call.m4a
          eend diarize --transcript call.json call.m4a
          eend diarize --out-dir results --summary results.csv calls/
          arecord -q -f S16_LE -r 16000 | eend diarize --live -
"""

import argparse
import logging
import os
import sys
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eend.allocator import reuse_freed_memory
from eend.bundled import BUNDLED_MODEL
from eend.cli.arguments import add_decoding, add_device, bounded, model_file
from eend.errors import InputError
from eend.formats.spreadsheet import write_csv
from eend.inference.batch import Batch, Diarize, run_batch
from eend.inference.channels import diarize_channels
from eend.inference.diarization import FORMATS_WITHOUT_WORDS, SUFFIXES
from eend.inference.inputs import find_inputs
from eend.inference.result_folder import results_in
from eend.inference.summary import HEADER, SUMMARY, summary_lines
from eend.inference.transcripts import Transcripts
from eend.outputs.owner import check_output

if TYPE_CHECKING:
    from eend.inference.diarizer import Diarizer

logger = logging.getLogger(__name__)

# These say what to read, where to write and how fast. A change in any other option, or in a file
# that it names, makes earlier results out of date.
_NOT_SETTINGS = (
    *("argv", "audio", "transcript", "format", "out_dir", "speaker_audio", "summary"),
    *("overwrite", "nj", "device", "live", "latency"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", type=model_file, default=BUNDLED_MODEL, help="a model file from the recipe")
    add("--transcript", type=Path, metavar="FILE", help="Whisper JSON, SRT, VTT, CTM; or a folder")
    add("--format", choices=SUFFIXES, help="default: rttm, or txt with --transcript")
    add("--out-dir", type=Path, metavar="DIR", help="mirrors the input; a rerun does what is new")
    add("--overwrite", action="store_true", help="redo all, and replace files that are in the way")
    add("--summary", type=Path, metavar="FILE", help="a CSV row for each recording and speaker")
    add("--speaker-audio", type=Path, metavar="DIR", help="write a FLAC file for each speaker")
    channels = parser.add_mutually_exclusive_group().add_argument
    channels("--channel", type=bounded(int, 1), help="use only this channel, counted from 1")
    channels("--per-channel", action="store_true", help="each channel holds one speaker")
    add("--nj", type=bounded(int, 1, 1024), help="recordings at once (default: one for each core)")
    add("--live", action="store_true", help="read WAV from a pipe, and print each line at once")
    add("--latency", type=float, metavar="S", help="of --live, in seconds (default: 2)")
    add_decoding(parser)
    add_device(parser)
    add("audio", type=Path, nargs="+", metavar="AUDIO")


def _diarizer(args: argparse.Namespace) -> "Diarizer":
    from eend.inference.diarizer import Diarizer  # torch takes seconds to import

    return Diarizer(args.model, device=args.device, threshold=args.threshold, median=args.median)


def _counts(args: argparse.Namespace) -> dict[str, Any]:
    return {name: vars(args)[name] for name in ("num_speakers", "min_speakers", "max_speakers")}


def _load(args: argparse.Namespace) -> tuple[Diarize, bool]:
    """The function that diarizes, and whether a forked process may call it."""
    if args.per_channel:
        return diarize_channels, True
    diarizer = _diarizer(args)
    count = diarizer.speaker_count(*_counts(args).values())
    return partial(
        diarizer.diarize, channel=args.channel, count=count
    ), diarizer.device.type == "cpu"


def _batch(args: argparse.Namespace) -> Batch:
    kind = args.format or ("txt" if args.transcript else "rttm")
    if args.transcript and kind in FORMATS_WITHOUT_WORDS:
        raise InputError(f"{kind} has no place for words; choose txt, srt, vtt, json or csv")
    inputs = find_inputs(args.audio, left_out=results_in(args.speaker_audio))
    if kind not in ("rttm", "json", "csv") and len(inputs) > 1 and not args.out_dir:
        raise InputError(f"the {kind} format does not name its recording; add --out-dir")
    transcripts = args.transcript and Transcripts(args.transcript, inputs, results_in(args.out_dir))
    return Batch(
        inputs,
        kind,
        settings={name: value for name, value in vars(args).items() if name not in _NOT_SETTINGS},
        transcripts=transcripts,
        channel=args.channel,
        out_dir=args.out_dir,
        speaker_audio_dir=args.speaker_audio,
        overwrite=args.overwrite,
        num_workers=args.nj,
    )


def _run_live(args: argparse.Namespace) -> int:
    from eend.inference.live import DEFAULT_LATENCY_S, diarize_pipe

    unsuited = "transcript", "out_dir", "summary", "speaker_audio", "per_channel"
    if given := [name for name in unsuited if vars(args)[name]]:
        raise InputError(f"--{given[0].replace('_', '-')} does not go with --live; leave one out")
    if len(args.audio) > 1 or args.format not in (None, "rttm", "json", "csv", "txt", "audacity"):
        raise InputError("--live takes one input, and prints rttm, json, csv, txt or audacity")
    latency_s = DEFAULT_LATENCY_S if args.latency is None else args.latency
    start = partial(_diarizer(args).stream, latency_s=latency_s, **_counts(args))
    for number, pieces in enumerate(diarize_pipe(args.audio[0], start, args.channel)):
        lines = islice(pieces.lines(args.format or "rttm"), number and args.format == "csv", None)
        sys.stdout.writelines(f"{line}\n" for line in lines)
        sys.stdout.flush()
    return 0


def run(args: argparse.Namespace) -> int:
    reuse_freed_memory()
    if args.live:
        return _run_live(args)
    if args.latency is not None:
        raise InputError("--latency goes with --live; add that, or leave it out")
    if args.per_channel and any(_counts(args).values()):
        raise InputError("--per-channel takes each channel for one speaker; leave the number out")
    batch = _batch(args)
    if args.summary:
        check_output(args.summary, SUMMARY, batch.files_read())
        if os.path.realpath(args.summary) in map(os.path.realpath, batch.result_paths()):
            raise InputError(f"{args.summary}: is a recording's result too; name another file")
    status, summary, header_lines = 0, [HEADER], 0
    with closing(run_batch(batch, partial(_load, args))) as outcomes:
        for (source, _), outcome in zip(batch.inputs, outcomes, strict=True):
            summary += summary_lines(source, outcome) if args.summary else ()
            if isinstance(outcome, InputError):
                logger.error("%s", outcome)
                status = 1
            elif not args.out_dir:
                lines = islice(outcome.lines(batch.format), header_lines, None)
                sys.stdout.writelines(f"{line}\n" for line in lines)
                sys.stdout.flush()
                header_lines = int(batch.format == "csv")  # which is printed only once
    if args.summary:
        write_csv(args.summary, summary)
    return status
