"""Live diarizing: DER against latency, speed on one core, and four hours in one stream."""

import resource
import time

import numpy as np
import torch

from eend import Diarizer
from eend.allocator import reuse_freed_memory
from eend.scoring.der import Errors, score_recording
from eend.simulation.simulated_set import recordings

from ..accuracy_sets import RATE, SimulatedSets
from ..speech import real_speech
from ..table import Line

_LATENCIES_S = 1, 2, 5
_BLOCK = RATE // 10


def _diarizer(bench):
    reuse_freed_memory()
    torch.set_num_threads(1)
    return Diarizer(bench.model, device="cpu")


def _labelled(folder):
    return [(np.concatenate([*r.blocks()]), r.turns, r.region) for r in recordings(folder, RATE)]


def _blocks(samples):
    return np.split(samples, range(_BLOCK, len(samples), _BLOCK))


def _streamed(stream, samples):
    return [turn for block in _blocks(samples) for turn in stream.push(block)] + stream.flush()


def _der(labelled, diarize):
    errors = (score_recording(true, diarize(audio), region=uem) for audio, true, uem in labelled)
    return sum(errors, Errors()).der


def live(bench):
    diarizer, calls = _diarizer(bench), _labelled(real_speech(bench).root / "calls")
    sizes = f"--num={bench.sized(12)}", "--min-speakers=2", "--num-speakers=6", "--duration=180"
    simulated = _labelled(
        SimulatedSets(bench.scratch).simulate("live", "--set=conversations", *sizes)
    )
    for name, labelled in {"calls": calls, "2 to 6 speakers": simulated}.items():
        whole = _der(labelled, lambda audio: diarizer(audio, RATE))
        most = 6 if labelled is calls else 2 * whole
        for latency_s in _LATENCIES_S:
            der = _der(
                labelled, lambda audio, s=latency_s: _streamed(diarizer.stream(RATE, s), audio)
            )
            target = {"target": f"{most:.2f}%", "met": der <= most} if latency_s == 2 else {}
            figures = f"{der:.2f}% DER", "ours on the whole file", f"{whole:.2f}% DER"
            yield Line(f"live, {name}, {latency_s} s of latency", *figures, **target)


def live_four_hours(bench):
    """The same ten minutes of six speakers, over and over, in blocks of 0.1 s."""
    sizes = "--num=1", "--num-speakers=6", "--duration=600"
    [(samples, _, _)] = _labelled(
        SimulatedSets(bench.scratch).simulate("ten", "--set=rooms", *sizes)
    )
    stream, speeds, peaks = _diarizer(bench).stream(RATE), [], []
    for _ in range(max(2, bench.sized(24))):
        started_s = time.perf_counter()
        for block in _blocks(samples):
            stream.push(block)
        speeds.append(600 / (time.perf_counter() - started_s))
        peaks.append(1024 * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)
    speed, (first, last) = np.median(speeds), (np.median(h) for h in np.array_split(speeds, 2))
    yield Line("live, one core", f"{speed:.0f} s/s", target="50 s/s", met=bool(speed >= 50))
    yield Line(
        f"live, over {len(speeds) / 6:.1f} h",
        f"{first:.0f} s/s in the first half, {last:.0f} in the second; "
        f"peak memory grows by {(peaks[-1] - peaks[0]) / 1e6:.0f} MB",
        target="flat",
        met=bool(last > 0.8 * first and peaks[-1] - peaks[0] < 20e6),
    )
