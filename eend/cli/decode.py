"""Turn a folder of posteriors into one RTTM, with a model's clustering and decoding settings.

example: eend decode exp/cb.safetensors exp/test/posteriors exp/test/rttm
"""

import argparse
from pathlib import Path

from eend.cli.arguments import add_decoding, model_file
from eend.outputs.kinds import HYPOTHESIS
from eend.outputs.owner import named_output


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_decoding(parser)
    parser.add_argument("model", type=model_file, metavar="MODEL", help="a file, or 'bundled'")
    parser.add_argument("posteriors", type=Path, metavar="POSTERIORS")
    parser.add_argument("rttm", type=Path, metavar="RTTM")


def run(args: argparse.Namespace) -> None:
    from eend.formats.model_file import read_model_file
    from eend.formats.posteriors import read_posteriors_dir
    from eend.formats.rttm import write_rttm
    from eend.inference.decoding import clustered, decode, override, speaker_count

    config = read_model_file(args.model)[0]
    decoding = override(config.decoding, args.threshold, args.median)
    count = speaker_count(config.model, args.num_speakers, args.min_speakers, args.max_speakers)
    with named_output(args.rttm, HYPOTHESIS, reads=[args.model]):
        every = (
            clustered(p, [config.clustering], count)[0]
            for p in read_posteriors_dir(args.posteriors)
        )
        write_rttm(args.rttm, {one.recording: decode(one, decoding) for one in every})
