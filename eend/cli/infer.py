"""Write the posteriors of a data directory or a simulated set, an HDF5 file a recording.

example: eend infer exp/cb.safetensors data/test exp/test/posteriors
"""

import argparse
from pathlib import Path

from eend.allocator import reuse_freed_memory
from eend.cli.arguments import add_device, add_job, model_file
from eend.formats.atomic import file_stem
from eend.outputs.kinds import POSTERIORS
from eend.outputs.owner import OutputFolder, claim


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_job(parser)
    add_device(parser)
    parser.add_argument("--resume", action="store_true", help="keep the files that are there")
    parser.add_argument("model", type=model_file, metavar="MODEL", help="a file, or 'bundled'")
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("dest", type=Path, metavar="POSTERIORS")


def run(args: argparse.Namespace) -> int:
    reuse_freed_memory()
    with claim(args.dest, POSTERIORS, [args.model, args.data], args.job) as folder:
        return _infer(args, folder)


def _infer(args: argparse.Namespace, folder: OutputFolder) -> int:
    from eend.formats.posteriors import write_posteriors
    from eend.inference.diarizer import Diarizer
    from eend.inference.workers import each_posteriors
    from eend.simulation.simulated_set import recordings

    def name(recording: str) -> str:
        return f"{file_stem(recording)}.h5"

    diarizer = Diarizer(args.model, device=args.device)
    listed = recordings(args.data, diarizer.sample_rate, args.job)
    wanted = (each for each in listed if not (args.resume and folder.is_intact(name(each.name))))
    status = 0
    for posteriors in each_posteriors(diarizer, wanted):
        if posteriors is None:
            status = 1
        else:
            write_posteriors(args.dest / name(posteriors.recording), posteriors)
    return status
