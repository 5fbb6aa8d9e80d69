"""Check a configuration and print it with every default filled in, or print one part of it.

example: eend config --config conf/CB.yaml --get training.epochs
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import yaml

from eend.cli.arguments import add_config, model_file
from eend.config import Config
from eend.errors import InputError
from eend.formats.settings import read_config


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    parser.add_argument("--model", type=model_file, help="take what this model file sets from it")
    parser.add_argument("--get", action="append", metavar="SECTION[.KEY]", help="may be repeated")


def chosen_config(args: argparse.Namespace, model: Path | None) -> Config:
    """That of --config and --set, with what a model file sets taken from that file."""
    config = read_config(args.config, args.set)
    if model:
        from eend.formats.model_file import with_settings_of

        config = with_settings_of(model, config)
    return config


def run(args: argparse.Namespace) -> None:
    every = json.loads(json.dumps(asdict(chosen_config(args, args.model))))
    for name in args.get or [""]:
        value = every
        for key in filter(None, name.split(".")):
            if not isinstance(value, dict) or key not in value:
                raise InputError(f"--get {name}: no such setting; leave --get out to see them all")
            value = value[key]
        print(yaml.safe_dump(value, sort_keys=False).rstrip() if isinstance(value, dict) else value)
