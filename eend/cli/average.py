"""Average the weights of a training's last epochs into one model file.

Given a configuration, the model takes its decoding and clustering settings, which may change after
training.

example: eend average --last 10 exp/cb exp/cb.safetensors
"""

import argparse
from dataclasses import replace
from pathlib import Path

from eend.cli.arguments import add_config, bounded
from eend.formats.settings import read_config
from eend.outputs.kinds import MODEL
from eend.outputs.owner import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--last", type=bounded(int, 1), default=10, help="epochs (default: 10)")
    parser.add_argument("directory", type=Path, metavar="EXP")
    parser.add_argument("model", type=Path, metavar="MODEL")


def run(args: argparse.Namespace) -> None:
    from eend.formats.model_file import write_model_file
    from eend.training.experiment import Experiment, average_epochs, last_epochs

    experiment = Experiment(args.directory)
    epochs = last_epochs(experiment, args.last)
    check_output(args.model, MODEL, reads=map(experiment.epoch_model, range(1, epochs.stop)))
    model, weights = average_epochs(experiment, epochs)
    if args.config or args.set:
        config = read_config(args.config, args.set)
        model = replace(model, decoding=config.decoding, clustering=config.clustering)
    write_model_file(args.model, model, weights)
    print(f"{args.model}: the mean of epochs {epochs[0]} to {epochs[-1]}")
