"""Find the clustering and decoding settings with the least DER on validation data.

The model is written again with them. Never give this the data that you will report on.

example: eend tune exp/cb.safetensors data/dev exp/dev/posteriors exp/final.safetensors
"""

import argparse
import math
from pathlib import Path

from eend.cli.arguments import add_collar, model_file
from eend.datadir.validation import require
from eend.errors import InputError, first_few
from eend.outputs.kinds import MODEL
from eend.outputs.owner import check_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_collar(parser, "of the DER that is minimised")
    parser.add_argument("--half", action="store_true", help="store the weights in 16 bits")
    parser.add_argument("model", type=model_file, metavar="MODEL", help="a file, or 'bundled'")
    parser.add_argument("data", type=Path, metavar="DATA", help="labelled validation data")
    parser.add_argument("posteriors", type=Path, metavar="POSTERIORS", help="the model's, of DATA")
    parser.add_argument("tuned", type=Path, metavar="TUNED_MODEL")


def run(args: argparse.Namespace) -> None:
    from eend.formats.model_file import read_model_file, write_model_file
    from eend.formats.posteriors import read_posteriors_dir
    from eend.inference.tuning import tune

    check_output(args.tuned, MODEL, reads=[args.model, args.data])
    config, weights = read_model_file(args.model)
    data, every = require(args.data, "labels"), list(read_posteriors_dir(args.posteriors))
    if odd := {one.recording for one in every} ^ set(data.recordings):
        raise InputError(
            f"{args.posteriors}: differs from {args.data} in {first_few(odd)}; infer again"
        )
    best, der, untuned_der = tune(every, data.turns or {}, data.uem or {}, config, args.collar)
    if math.isnan(der):
        raise InputError(f"{args.data}: nothing to score; tune on data that has speech")
    if args.half:
        weights = {name: weight.astype("float16") for name, weight in weights.items()}
    write_model_file(args.tuned, best, weights)
    chosen = f"threshold {best.decoding.threshold}, median {best.decoding.median}"
    if config.model.output == "embedding":
        chosen += f", shortest pause {best.decoding.min_pause_s} s"
        chosen += f", clustering threshold {best.clustering.threshold}"
    print(f"{args.tuned}: {chosen}; DER on {args.data} {der:.2f}%, untuned {untuned_der:.2f}%")
