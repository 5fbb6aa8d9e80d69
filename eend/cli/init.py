"""Lay out a recipe, with steps/, utils/ and the manual, in a new folder.

example: eend init simu my-recipe && my-recipe/run.sh
"""

import argparse
from pathlib import Path

from eend.bundled.recipe import RECIPES, lay_out_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("recipe", choices=RECIPES)
    parser.add_argument("dest", type=Path, metavar="DIR")


def run(args: argparse.Namespace) -> None:
    lay_out_recipe(args.recipe, args.dest)
    print(f"{args.dest / 'run.sh'} is ready; its --help lists the options")
