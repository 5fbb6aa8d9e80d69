"""Plan simulated recordings and write their labels. No audio is written; see eend render.

sets:
  S0, S1         the paper's mixtures, of utterances of 1.5 s or more
  S2             the same, of all utterances
  conversations  turn-taking as in the RTTMs given with --turns
  similar        conversations of similar voices, at one level, on one channel and codec
  rooms          conversations in a small simulated room, with one distant microphone
  varied         what simulating while training hears, under the online settings of --config

example: eend simulate --set S1 --num 100000 --noise data/noise --rirs data/rirs data/train data/S1
"""

import argparse
from dataclasses import replace
from pathlib import Path

from eend.cli.arguments import bounded
from eend.datadir.directory import DataDir
from eend.datadir.validation import require
from eend.errors import InputError
from eend.formats.audio_source import as_id
from eend.limits import MAX_SIMULATED_HOURS, MAX_SIMULATED_RECORDINGS, MAX_SIMULATED_SPEAKERS
from eend.outputs.kinds import SIMULATED_SET
from eend.outputs.owner import claim
from eend.simulation.inventory import Inventory
from eend.simulation.sampler import SETS, Preset, SceneSampler
from eend.simulation.simulated_set import write_simulated_set
from eend.simulation.speakers import collect_speakers
from eend.simulation.timing import TurnTakingStats


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--set", choices=SETS, default="S1")
    size = parser.add_mutually_exclusive_group().add_argument
    size("--num", type=bounded(int, 1, MAX_SIMULATED_RECORDINGS), default=500, help="recordings")
    size("--hours", type=bounded(float, 0.001, MAX_SIMULATED_HOURS), help="in place of --num")
    add("--num-speakers", type=bounded(int, 1, MAX_SIMULATED_SPEAKERS), default=2)
    add("--min-speakers", type=bounded(int, 1), help="draw the number from this to --num-speakers")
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
    add("--music", type=Path, help="data directory of music, for the varied set")
    add("--rirs", type=Path, help="data directory of room responses")
    add("--turns", type=Path, action="append", default=[], help="RTTM of real conversations")
    add("--seed", type=bounded(int, 0), default=0)
    add("--config", type=Path, metavar="YAML", help="for the varied set")
    add("speech", type=Path, metavar="SPEECH", help="data directory of single speakers")
    add("dest", type=Path, metavar="DEST", help="its name starts each id, and is part of the seed")


def run(args: argparse.Namespace) -> None:
    if args.num * args.duration > MAX_SIMULATED_HOURS * 3600:
        raise InputError(
            f"over the limit of {MAX_SIMULATED_HOURS} hours; lower --num or --duration"
        )
    if (args.min_speakers or 1) > args.num_speakers:
        raise InputError("--min-speakers is more than --num-speakers; raise the latter")
    preset = Preset(args.set, args.num_speakers, args.min_speakers, args.beta, args.duration)
    preset = replace(preset, reverberation=args.reverberation, seed=args.seed)
    if args.set == "varied":
        from eend.formats.settings import read_config

        preset = replace(preset, online=read_config(args.config).online)
    paths = {"noise": args.noise, "music": args.music, "rirs": args.rirs}
    sources = {kind: require(path, "audio") if path else DataDir() for kind, path in paths.items()}
    sources["speech"] = require(args.speech, "speech")
    least_s = preset.min_utterance_s if args.min_utt_len is None else args.min_utt_len
    speakers = collect_speakers(sources["speech"], least_s)
    inventory = Inventory(speakers, sources["noise"].recordings, sources["rirs"].recordings)
    if preset.has_acoustics or args.set == "similar":
        inventory = inventory.with_voices(sources["speech"])
    if preset.has_acoustics:
        inventory = inventory.with_sounds(sources)
    sampler = SceneSampler(preset, inventory, TurnTakingStats.estimate(args.turns))
    size = (MAX_SIMULATED_RECORDINGS, args.hours) if args.hours else (args.num,)
    planned = sampler.draw_set(as_id(args.dest.resolve().name), *size)
    reads = [args.speech, *paths.values(), *args.turns]
    with claim(args.dest, SIMULATED_SET, reads) as folder:
        folder.clear()
        print(f"{args.dest}: {write_simulated_set(args.dest, planned, sources)}")
