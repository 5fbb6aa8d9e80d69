"""Train a model, or with --init adapt one. Run it again to resume.

On SIGUSR1 or SIGTERM it saves and exits with status 75.

examples:
  eend train --config conf/CB.yaml --train feats/S1 --train feats/R2 --valid feats/dev exp/cb
  eend train --config conf/fast.yaml --speech data/train --noise data/noise --valid feats/dev exp/f
  eend train --config conf/CB.yaml --init exp/cb.safetensors --train feats/adapt exp/adapted
"""

import argparse
import logging
import os
from pathlib import Path

from eend.allocator import reuse_freed_memory
from eend.cli.arguments import add_config, add_device, bounded, model_file
from eend.errors import InputError
from eend.formats.settings import read_config
from eend.training.stopping import STOPPED_STATUS, StopRequest, on_stop_signal

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_config(parser)
    add_device(parser)
    add = parser.add_argument
    data = parser.add_mutually_exclusive_group(required=True)
    data.add_argument(
        "--train", type=Path, action="append", metavar="FEATS", help="may be repeated"
    )
    data.add_argument("--speech", type=Path, metavar="DATA", help="simulate from these speakers")
    add("--noise", type=Path, metavar="DATA", help="for --speech")
    add("--music", type=Path, metavar="DATA", help="for --speech")
    add("--rirs", type=Path, metavar="DATA", help="for --speech")
    add("--turns", type=Path, action="append", default=[], metavar="RTTM", help="for --speech")
    add("--bank", type=Path, metavar="DIR", help="for --speech: keep it here once it is prepared")
    add("--valid", type=Path, action="append", default=[], metavar="FEATS", help="may be repeated")
    add("--init", type=model_file, metavar="MODEL", help="adapt this model file, or 'bundled'")
    add("--processes", type=bounded(int, 1, 64), default=1, help="on each node; one a GPU")
    add("--nodes", type=bounded(int, 1, 1024), default=1)
    add("--check", action="store_true", help="only exit with 0 if finished, 3 if there is work")
    add("directory", type=Path, metavar="EXP")


def run(args: argparse.Namespace) -> int:
    if args.train and (args.noise or args.music or args.rirs or args.turns or args.bank):
        raise InputError(
            "--noise, --music, --rirs, --turns and --bank go with --speech; leave them out"
        )
    reuse_freed_memory()
    os.environ.setdefault("TORCHDYNAMO_SUPPRESS_ERRORS", "1")  # what fails to compile runs eagerly
    stop = StopRequest()
    with on_stop_signal(stop.make):  # ahead of the slow imports
        status = _train(args, stop)
    if status == STOPPED_STATUS:
        logger.info("stopped on request; run the same command to go on")
    return status


def _train(args: argparse.Namespace, stop: StopRequest) -> int:
    config = read_config(args.config, args.set)
    from eend.training.experiment import Experiment
    from eend.training.job import Job
    from eend.training.online.data import OnlineData

    simulated = OnlineData(
        args.speech, args.noise, args.rirs, tuple(args.turns), args.music, args.bank
    )
    data = tuple(args.train) if args.train else simulated
    job = Job(config, data, tuple(args.valid), args.init)
    experiment = Experiment(args.directory)
    if args.check:
        return 0 if experiment.is_finished(job) else 3
    from eend.training.loader import dead_worker_as_input_error
    from eend.training.process_group import (
        check_devices,
        join_process_group,
        launch,
        under_torchrun,
    )
    from eend.training.trainer import train

    if under_torchrun() or args.processes * args.nodes == 1:
        with join_process_group(args.device) as group, dead_worker_as_input_error():
            finished = train(job, experiment, group, stop)
        if under_torchrun():
            # All is saved and closed. If Python shut down in the usual way, a Gloo thread that
            # is still freeing its last tensor could abort the process, and so fail the job.
            os._exit(0)
        return 0 if finished else STOPPED_STATUS
    check_devices(args.device, args.processes)
    if experiment.is_finished(job):  # this finds bad input once, not in every process
        return 0
    status = launch(args.argv, args.processes, args.nodes, stop)
    if status and not stop:
        return status
    return 0 if experiment.is_finished(job) else STOPPED_STATUS
