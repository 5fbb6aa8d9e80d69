"""Make a data directory from audio files or folders and their labels, or from lhotse manifests.

Labels are RTTM files, or Audacity label tracks named as their audio but ending in .txt. They, and
any UEM files, are looked for beside the audio unless --labels says where they are.

examples: eend make-data recordings/ data/mine
          eend make-data --labels all.rttm recordings/ data/mine
          eend make-data --channels stereo_calls/ data/calls
          eend make-data ami_recordings_dev.jsonl.gz ami_supervisions_dev.jsonl.gz data/ami_dev
"""

import argparse
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from eend.cli.call_steps import add_detector, speech_finder
from eend.datadir import importing
from eend.datadir.directory import DataDir
from eend.datadir.storage import check_destination, save
from eend.datadir.validation import describe
from eend.errors import InputError
from eend.formats.audio_source import AUDIO_SUFFIXES, AudioSource, find_audio
from eend.formats.lhotse import is_manifest, read_manifests
from eend.outputs.kinds import AUDIO_COPIES
from eend.outputs.owner import claim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "audio",
        type=Path,
        nargs="+",
        metavar="AUDIO",
        help="a file, a folder, or a lhotse manifest",
    )
    parser.add_argument("destination", type=Path, metavar="DEST")
    labels = parser.add_mutually_exclusive_group().add_argument
    labels("--labels", type=Path, action="append", metavar="PATH", help="a file or folder; repeats")
    labels(
        "--channels", action="store_true", help="each channel is one speaker: detect their speech"
    )
    labels("--no-labels", action="store_true", help="list the audio alone")
    add_detector(parser)


def run(args: argparse.Namespace) -> int:
    dest = args.destination
    check_destination(dest)
    if dest.suffix.lower() in AUDIO_SUFFIXES or is_manifest(dest):
        raise InputError(f"{dest}: looks like audio or a manifest; end with the directory to write")
    has_manifest = any(map(is_manifest, [*args.audio, *(args.labels or ())]))
    data, failures = _from_manifests(args) if has_manifest else _from_files(args)
    if data.wavs:
        save(dest, data)
        print(f"{dest}: {describe(data)}{', no labels' if data.turns is None else ''}")
    return int(failures > 0)


def _from_files(args: argparse.Namespace) -> tuple[DataDir, int]:
    sources = find_audio(args.audio)
    searched = [] if args.channels or args.no_labels else args.labels or args.audio
    labels = importing.read_labels(_label_files(args, searched, sources), sources)
    decode = _channel_decoder(args) if args.channels else importing.decode_source
    return importing.import_recordings(sources, labels, lambda name: decode(sources[name]))


def _channel_decoder(args: argparse.Namespace) -> Callable[[AudioSource], importing.Decoded]:
    from eend.calls.sides import channel_turns  # scipy is slow to import

    find_speech = speech_finder(args)

    def decode(source: AudioSource) -> importing.Decoded:
        entry, (turns, duration_s) = importing.scp_entry(source), channel_turns(source, find_speech)
        return importing.Decoded(entry, duration_s, turns)

    return decode


def _from_manifests(args: argparse.Namespace) -> tuple[DataDir, int]:
    if args.channels or not all(map(is_manifest, args.audio)):
        raise InputError("manifests go with neither audio files nor --channels; give one kind")
    named = args.labels or []
    paths = [*args.audio, *filter(is_manifest, named)]
    label_paths = [path for path in named if not is_manifest(path)]
    manifests = read_manifests(paths, with_turns=not args.no_labels)
    if not manifests.sources:
        raise InputError(f"{paths[0]}: lists no recordings; name their manifest too")
    first_sources = {name: sources[0].audio for name, sources in manifests.sources.items()}
    label_files = _label_files(args, label_paths, first_sources)
    labels = importing.read_labels(label_files, manifests.sources, manifests)
    decode = partial(importing.decode_listed, manifests, args.destination)
    mixes = any(importing.needs_mixing(manifests, name) for name in manifests.sources)
    reads = [source.audio for sources in manifests.sources.values() for source in sources]
    with claim(args.destination, AUDIO_COPIES, reads) if mixes else nullcontext():
        return importing.import_recordings(manifests.sources, labels, decode)


def _label_files(
    args: argparse.Namespace, searched: list[Path], sources: dict[str, AudioSource]
) -> list[Path]:
    files = importing.find_label_files(searched, sources)
    if args.labels and searched and not files:
        raise InputError(f"{searched[0]}: no .rttm files, nor .txt files named as the audio")
    return files
