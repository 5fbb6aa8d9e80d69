"""Select recordings from a data directory, with their segments, turns and other tables.

A recording must pass every option that is given. With N, that many of those are drawn.

Labelled conversations are always kept whole: without one of its turns, a speaker's speech would
count as silence.

examples: eend subset-data --max-speakers 2 data/meetings data/pairs
          eend subset-data data/train 100 data/train_100
"""

import argparse
import logging
import math
import random
from collections.abc import Iterator
from pathlib import Path

from eend.cli.arguments import bounded
from eend.datadir import selection
from eend.datadir.directory import DataDir, utterances_of
from eend.datadir.storage import load, save
from eend.datadir.validation import describe
from eend.errors import InputError, first_few
from eend.formats.tables import read_ids

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("source", type=Path, metavar="SRC")
    add("count", type=bounded(int, 1), nargs="?", metavar="N", help="how many recordings")
    add("destination", type=Path, metavar="DEST")
    add("--reco-list", type=Path, metavar="FILE", help="keep the recordings whose ids start a line")
    add("--utt-list", type=Path, metavar="FILE", help="keep the utterances whose ids start a line")
    add("--exclude-list", type=Path, metavar="FILE", help="leave out these recordings")
    add("--spk-list", type=Path, metavar="FILE", help="keep the recordings of these speakers")
    add("--min-speakers", type=bounded(int, 0), metavar="N", help="in a recording")
    add("--max-speakers", type=bounded(int, 0), metavar="N", help="in a recording")
    add(
        "--main-speakers",
        type=bounded(int, 1),
        metavar="N",
        help="keep the N who talk most in each recording, and take the others' time out of the UEM",
    )
    add("--known-speakers", action="store_true", help="leave out sides whose speaker has no name")
    add(
        "--utterances",
        action="store_true",
        help="as in Kaldi, N and --spk-list select utterances, in a directory of them with no rttm",
    )
    order = parser.add_mutually_exclusive_group()
    order.add_argument("--first", action="store_true", help="the first N by id")
    order.add_argument("--last", action="store_true", help="the last N by id")
    order.add_argument("--seed", type=int, default=0, help="of the random draw (default 0)")


def run(args: argparse.Namespace) -> None:
    data, extras = load(args.source)
    kept = set(data.recordings)
    if args.main_speakers:
        data, crowded = selection.keep_main_speakers(data, args.main_speakers)
        kept -= {name for name in crowded if data.uem and not data.uem[name]}
        if crowded:
            report = "more than %d speakers in %d: %s; the others' time is left out"
            logger.info(report, args.main_speakers, len(crowded), first_few(crowded, 10))
    for option, passing in _filters(data, args):
        if not kept & passing:
            raise InputError(f"{args.source}: {option} leaves no recording; loosen it")
        if dropped := kept - passing:
            logger.info("%s left out %d: %s", option, len(dropped), first_few(dropped, 10))
        kept &= passing
    subset = _draw(selection.select(data, sorted(kept)), args)
    save(args.destination, subset, extras)
    print(f"{args.destination}: {describe(subset)}")


def _filters(data: DataDir, args: argparse.Namespace) -> Iterator[tuple[str, set[str]]]:
    if args.reco_list:
        yield "--reco-list", _listed(args.reco_list, set(data.wavs))
    if args.utt_list:
        if not (utterances := utterances_of(data)):
            raise InputError(f"{args.source}: has no utterances; list recordings with --reco-list")
        listed = _listed(args.utt_list, set(utterances)) & utterances.keys()
        yield "--utt-list", selection.recordings_of(data, (utterances[name] for name in listed))
    if args.exclude_list:
        yield "--exclude-list", data.wavs.keys() - _listed(args.exclude_list, set(data.wavs))
    if args.spk_list:
        speakers = selection.named_speakers(data)
        wanted = _listed(args.spk_list, set().union(*speakers.values()))
        yield "--spk-list", {name for name in speakers if speakers[name] & wanted}
    if args.min_speakers is not None:
        yield "--min-speakers", selection.with_speaker_count(data, args.min_speakers, math.inf)
    if args.max_speakers is not None:
        yield "--max-speakers", selection.with_speaker_count(data, 0, args.max_speakers)
    if args.known_speakers:
        yield "--known-speakers", selection.with_known_speakers(data)


def _listed(path: Path, known: set[str]) -> set[str]:
    ids = read_ids(path)
    if strays := ids - known:
        logger.warning("%s: not in the data directory: %s", path, first_few(strays))
    return ids


def _draw(data: DataDir, args: argparse.Namespace) -> DataDir:
    """From the recordings that passed, the utterances that were asked for, and then N."""
    divisible = data.turns is None and bool(data.segments)
    if divisible and args.utt_list:
        data = selection.select_utterances(data, read_ids(args.utt_list))
    if divisible and args.utterances:
        speakers = read_ids(args.spk_list) if args.spk_list else data.speakers
        names = sorted(name for name, each in data.segments.items() if each.speaker in speakers)
        if args.spk_list or args.count:
            if not names:
                raise InputError(f"{args.source}: no utterance is in both lists; loosen one")
            return selection.select_utterances(data, _take(names, "utterances", args))
    if data.turns is not None and (args.utt_list or (args.utterances and args.count)):
        logger.info("%s: has an rttm, so whole recordings are selected", args.source)
    return selection.select(data, _take(data.recordings, "recordings", args))


def _take(names: list[str], what: str, args: argparse.Namespace) -> list[str]:
    if args.count is None:
        if args.first or args.last:
            raise InputError("--first and --last need a number; write SRC N DEST")
        return names
    if args.count > len(names):
        raise InputError(f"{args.source}: has only {len(names)} such {what}; ask for fewer")
    if args.first or args.last:
        return names[: args.count] if args.first else names[-args.count :]
    return random.Random(args.seed).sample(names, args.count)
