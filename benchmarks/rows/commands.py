"""What users wait for besides the network: whole commands at two sizes, and the quick recipe."""

import numpy as np
import soundfile

from eend.formats.rttm import read_rttm, write_rttm

from ..bench import ROOT
from ..calls import Call
from ..processes import Command, Timing, run
from ..table import Line, duration, seconds

_EXAMPLE = ROOT / "docs/example/call.flac"
_REPEATS, _USUAL_CALLS = 4, 20
_STAGES = "data", "simulation", "features", "train", "average", "adapt", "average", "infer", "score"


def _write_calls(folder, count):
    """Copies of the example call, repeated, with a speaker on each channel and an RTTM each.

    Returns their hours.
    """
    samples, rate = soundfile.read(_EXAMPLE, dtype="float32")
    [turns] = read_rttm(_EXAMPLE.with_suffix(".rttm")).values()
    sides = np.zeros((len(samples), 2), np.float32)
    for start_s, end_s, speaker in turns:
        span = slice(round(start_s * rate), round(end_s * rate))
        sides[span, int(speaker == turns[0].speaker)] = samples[span]
    period_s = len(samples) / rate
    labels = Call("", None, turns).repeated_turns(period_s, _REPEATS)
    folder.mkdir(parents=True)
    for name in (f"call{number}" for number in range(count)):
        soundfile.write(folder / f"{name}.wav", np.tile(sides, (_REPEATS, 1)), rate)
        write_rttm(folder / f"{name}.rttm", {name: labels})
    return count * _REPEATS * period_s / 3600


def _once(bench, *words, **options):
    return bench.race(Command(*words, **options), rounds=1)[0]


def _time_commands(bench, folder):
    audio, data, sides, posteriors = (folder / name for name in ("audio", "data", "sides", "post"))
    yield "make-data", _once(bench, "eend", "make-data", audio, data)
    run("eend", "make-data", "--no-labels", audio, folder / "stereo")
    yield "segment", _once(bench, "eend", "segment", folder / "stereo", sides)
    yield "label-calls", _once(bench, "eend", "label-calls", sides, folder / "labelled")
    yield "infer", _once(bench, "eend", "infer", "--device=cpu", bench.model, data, posteriors)
    yield "tune", _once(bench, "eend", "tune", bench.model, data, posteriors, folder / "tuned")
    report = "--report", folder / "report.html", data, folder / "labelled"
    yield "score --report", _once(bench, "eend", "score", *report)


def commands(bench):
    """Time that grows in proportion to the input gives a ratio of at most 10."""
    counts = bench.sized(_USUAL_CALLS), 10 * bench.sized(_USUAL_CALLS)
    hours = [_write_calls(bench.scratch / str(count) / "audio", count) for count in counts]
    timings = (_time_commands(bench, bench.scratch / str(count)) for count in counts)
    for (name, small), (_, large) in zip(*timings, strict=True):
        yield Line(
            f"commands, `eend {name}` on {hours[1]:.2f} h",
            *(seconds(large), "ours on a tenth of that", seconds(small)),
            ratio=f"{large.cost / small.cost:.1f} times as long",
            our_bytes=large.peak_bytes,
            their_bytes=small.peak_bytes,
        )


def adapt(bench):
    for count in max(2, bench.sized(4)), max(3, bench.sized(40)):
        folder = bench.scratch / str(count)
        hours = _write_calls(folder / "audio", count)
        run("eend", "make-data", folder / "audio", folder / "data")
        command = ROOT / "steps/adapt.sh", f"--model={bench.model}", folder / "data", folder / "exp"
        yield duration(f"adapt, `steps/adapt.sh` on {hours:.2f} h", _once(bench, *command), None)


def quick_recipe(bench):
    """What `make run` does. A stage's time includes checking the stages before it."""
    recipe = ROOT / "egs/simu/run.sh", f"--dir={bench.scratch}"
    for stage, name in enumerate(_STAGES):
        timing = _once(bench, *recipe, f"--stage={stage}", f"--stop-stage={stage}")
        yield duration(f"quick_recipe, stage {stage} ({name})", timing, None)
    whole = Timing()
    for number in range(bench.options.rounds):
        timing = _once(bench, recipe[0], f"--dir={bench.scratch}/whole{number}")
        whole.add(timing.cost, timing.peak_bytes)
    note = f"the runs took {min(whole.costs):.0f} to {max(whole.costs):.0f} s."
    yield duration("quick_recipe, in one run", whole, 90, note)
