"""On a GPU: a training step beside ESPnet's, the time of a CB epoch, and diarizing."""

import math
import signal
import subprocess
import sys
import time
from itertools import pairwise

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from eend.formats.audio_source import AudioSource
from eend.formats.settings import read_config
from eend.training.stopping import STOPPED_STATUS

from ..bench import CONF, ROOT, as_settings, our_worker, peer_worker
from ..calls import PEER_RATE, Call
from ..processes import Failed, environment, run
from ..relisting import count_hours, relist
from ..speech import find_speech, make_features
from ..table import Line, speed
from .steps import STACKED, step_line

_CONFIG = CONF / "CB.yaml"
_PAPER_HOURS, _MOST_EPOCH_S = 2450, 120
_NAME_GPU = "import sys, torch; print(torch.cuda.get_device_name(sys.argv[1]))"


def _device_name(bench):
    device = bench.options.device
    return "the CPU" if device == "cpu" else run(sys.executable, "-c", _NAME_GPU, device).strip()


def gpu_step(bench):
    options, name = bench.options, f"gpu_step on {_device_name(bench)}"
    changes = [*STACKED, f"training.precision={options.precision or 'auto'}", *options.set]
    batch_size = read_config(_CONFIG, changes).training.batch_size
    same = {"config": _CONFIG, "changes": changes, "steps": bench.sized(20)}
    same |= {"device": options.device, "batch_size": batch_size}
    theirs, eager, compiled = bench.race(
        peer_worker("step", kind="espnet", **same),
        our_worker("step", **same),
        our_worker("step", compiled=True, **same),
    )
    peer, batch = "ESPnet's Conformer, not compiled", f"Batches of {batch_size} x 50 s."
    compiling = f"Compiling and two steps took {compiled.facts['warm_up_s']:.0f} s."
    yield step_line(f"{name}, not compiled", eager, peer, theirs, None, batch)
    yield step_line(f"{name}, compiled as in a long training", compiled, peer, theirs, 2, compiling)


def gpu_diarize(bench):
    name, duration_s = f"gpu_diarize on {_device_name(bench)}", bench.sized(1800)
    call = Call("the example call", AudioSource.from_file(ROOT / "docs/example/call.flac"), [])
    audio = call.write(bench.scratch / "call.wav", PEER_RATE, duration_s)
    worker = our_worker("diarize", model=bench.model, audio=audio, device=bench.options.device)
    [timing] = bench.race(worker, rounds=min(3, bench.options.rounds))
    note = (
        f"{call.description}, repeated to {duration_s} s of 16 kHz mono WAV, to an RTTM. Loading "
        f"is not timed, nor is the first call, which took {timing.facts['warm_up_s']:.1f} s."
    )
    yield Line(name, speed(timing), our_bytes=timing.peak_bytes, note=note)


def _features(bench):
    """Compressed archives that are listed often enough to make the paper's hours."""
    options, speech = bench.options, find_speech(bench)
    count = bench.sized(options.mixtures)
    plan = speech.simulate("S1", count, options.speech or "train", bench.scratch / "S1")
    jobs = min(options.threads, count)
    feats = make_features(_CONFIG, plan, bench.scratch / "feats", jobs, "--compress")
    hours = count_hours(feats)
    times = max(1, bench.sized(_PAPER_HOURS) / hours)
    what = f"{count:,} S1 mixtures of {options.speech or speech}, {hours:,.1f} h"
    listed = relist(feats, bench.scratch / "listed", math.ceil(count * times))
    return listed, f"{what}, listed {times:.0f} times and so read from the page cache"


def _train_a_stretch(bench, feats, exp):
    """Train up to the first report, pause until the machine is quiet, and train for the stretch.

    Returns the seconds until the first report, and the time at which the stretch began.
    """
    options, started_s = bench.options, time.time()
    command = ["eend", "train", f"--device={options.device}", f"--config={_CONFIG}"]
    command += [*as_settings(options.set), f"--train={feats}", str(exp)]
    log, variables = "", environment(options.threads)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=variables) as trainer:
        try:
            while "waiting for data" not in log and (line := trainer.stderr.readline()):
                print(line, end="", file=sys.stderr)
                log += line
            start_up_s = time.time() - started_s
            trainer.send_signal(signal.SIGSTOP)
            with bench.sharing.quiet():
                trainer.send_signal(signal.SIGCONT)
                resumed_s = time.time()
                try:
                    log += trainer.communicate(timeout=options.stretch)[1]
                except subprocess.TimeoutExpired:
                    trainer.send_signal(signal.SIGUSR1)
                    log += trainer.communicate()[1]
        finally:
            trainer.kill()
    if trainer.returncode != STOPPED_STATUS:
        raise Failed(command, trainer.returncode, log)
    return start_up_s, resumed_s


def _measured(exp, since_s):
    """Steps, hours a second and the share of waiting, from the trainer's reports since then.

    Each report covers the steps since the one before, so the first, which spans the pause and has
    the batches that were loaded during it, is left out.
    """
    events = EventAccumulator(str(exp / "tensorboard")).Reload()
    speeds, waits = (
        [event for event in events.Scalars(f"step/{tag}") if event.wall_time > since_s]
        for tag in ("hours_per_second", "waiting_for_data")
    )
    if len(speeds) < 2:
        raise RuntimeError("the stretch held too few steps; raise --stretch")
    steps = speeds[-1].step - speeds[0].step
    costs = [(b.step - a.step) / b.value for a, b in pairwise(speeds)]
    waiting = sum(cost * wait.value for cost, wait in zip(costs, waits[1:], strict=True))
    return steps, steps / sum(costs), waiting / sum(costs)


def gpu_epoch(bench):
    device, (feats, what) = _device_name(bench), _features(bench)
    start_up_s, resumed_s = _train_a_stretch(bench, feats, bench.scratch / "exp")
    steps, hours_per_s, waiting = _measured(bench.scratch / "exp", resumed_s)
    epoch_s = _PAPER_HOURS / hours_per_s
    yield Line(
        f"gpu_epoch on {device}",
        f"{epoch_s:,.0f} s for {_PAPER_HOURS:,} h, extrapolated from {steps} steps",
        target=f"{_MOST_EPOCH_S} s on an H100",
        met=epoch_s <= _MOST_EPOCH_S if "H100" in device else None,
        note=f"`eend train` with CB.yaml took in {hours_per_s:.3g} h of audio a second, and waited "
        f"for data {waiting:.0%} of the time. The data is {what}. Starting, compiling and the "
        f"first 50 steps took {start_up_s:.0f} s, which the figure leaves out.",
    )
