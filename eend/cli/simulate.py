"""Plan simulated recordings and write their labels. No audio is written; see eend render.

sets:
  S0, S1         the paper's mixtures, of utterances of 1.5 s or more
  S2             the same, of all utterances
  conversations  turn-taking as in the RTTMs given with --turns
  similar        conversations of similar voices, at one level, on one channel and codec

example: eend simulate --set S1 --num 100000 --noise data/noise --rirs data/rirs data/train data/S1
"""

import argparse
from pathlib import Path

from eend.cli.arguments import bounded
from eend.datadir.directory import DataDir
from eend.datadir.validation import require
from eend.errors import InputError
from eend.formats.audio_source import as_id
from eend.limits import MAX_MODEL_SPEAKERS, MAX_SIMULATED_HOURS, MAX_SIMULATED_RECORDINGS
from eend.simulation.planner import MIN_UTTERANCE_S, Planner, Recipe
from eend.simulation.simulated_set import write_simulated_set
from eend.simulation.timing import Habits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--set", choices=MIN_UTTERANCE_S, default="S1")
    size = parser.add_mutually_exclusive_group().add_argument
    size("--num", type=bounded(int, 1, MAX_SIMULATED_RECORDINGS), default=500, help="recordings")
    size("--hours", type=bounded(float, 0.001, MAX_SIMULATED_HOURS), help="in place of --num")
    add("--num-speakers", type=bounded(int, 1, MAX_MODEL_SPEAKERS), default=2)
    add(
        "--beta", type=bounded(float, 0, 300), default=2.0, help="a mixture's mean pause in seconds"
    )
    add("--min-utt-len", type=bounded(float, 0), help="seconds; default: the set's own")
    add(
        "--duration", type=bounded(float, 1, 4 * 3600), default=60.0, help="of a conversation, in s"
    )
    add(
        "--reverberation",
        type=bounded(float, 0, 1),
        help="chance; default: 0.5, in conversations 0.1",
    )
    add("--noise", type=Path, help="data directory of noises")
    add("--rirs", type=Path, help="data directory of room responses")
    add("--turns", type=Path, action="append", default=[], help="RTTM of real conversations")
    add("--seed", type=bounded(int, 0), default=0)
    add("speech", type=Path, metavar="SPEECH", help="data directory of single speakers")
    add("dest", type=Path, metavar="DEST", help="its name starts each id, and is part of the seed")


def run(args: argparse.Namespace) -> None:
    if args.num * args.duration > MAX_SIMULATED_HOURS * 3600:
        raise InputError(
            f"over the limit of {MAX_SIMULATED_HOURS} hours; lower --num or --duration"
        )
    recipe = Recipe(
        *(args.set, args.num_speakers, args.beta, args.min_utt_len),
        *(args.duration, args.reverberation, args.seed),
    )
    noise, rirs = (
        require(path, "audio") if path else DataDir() for path in (args.noise, args.rirs)
    )
    speech = require(args.speech, "speech")
    planner = Planner(
        recipe, speech, noise.recordings, rirs.recordings, Habits.estimate(args.turns)
    )
    sources = {"speech": speech, "noise": noise, "rirs": rirs}
    size = (MAX_SIMULATED_RECORDINGS, args.hours) if args.hours else (args.num,)
    planned = planner.plan_set(as_id(args.dest.resolve().name), *size)
    print(f"{args.dest}: {write_simulated_set(args.dest, planned, sources)}")
