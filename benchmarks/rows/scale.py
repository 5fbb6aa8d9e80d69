"""Before training: planning and starting at the paper's size, and preparing speech."""

from eend.training.stopping import STOP_FILE_VARIABLE, STOPPED_STATUS

from ..bench import CONF
from ..processes import Command
from ..relisting import count_hours, relist
from ..speech import find_speech, make_features
from ..table import duration

_CONFIG = CONF / "CB.yaml"


def _first_step(bench, *arguments):
    """A request to stop is waiting, so the trainer takes one step, saves and exits."""
    command = Command(
        *("eend", "train", "--device=cpu", *arguments),
        variables={STOP_FILE_VARIABLE: str(bench.scratch)},
        statuses=(0, STOPPED_STATUS),
    )
    return bench.race(command, rounds=1)[0]


def scale(bench):
    speech, counts = find_speech(bench), [bench.sized(10_000), bench.sized(100_000)]
    for count in counts:
        command = speech.simulate_command("S1", count, "train", bench.scratch / f"S1_{count}")
        [timing] = bench.race(Command(*command), rounds=1)
        yield duration(f"scale, planning {count:,} mixtures of {speech}", timing, 60)
    num_real = bench.sized(300)
    plan = speech.simulate("S1", num_real, "train", bench.scratch / "S1")
    feats = make_features(_CONFIG, plan, bench.scratch / "feats", 1)
    for count in counts:
        listed = relist(feats, bench.scratch / f"feats_{count}", count)
        note = (
            f"{count_hours(listed):,.0f} h, which are {num_real} recordings listed under many ids. "
            "The whole process: starting, one CB step of 8 x 50 s, and saving."
        )
        options = "--config", _CONFIG, "--set=training.batch_size=8", "--train", listed
        timing = _first_step(bench, *options, listed / "exp")
        yield duration(f"scale, first step on {count:,}", timing, 30, note)


def bank(bench):
    """Until the first step of ``fast`` is saved: without prepared speech, and then with it."""
    speech = find_speech(bench)
    options = "--config", CONF / "fast.yaml", "--speech", speech.part("train"), *speech.sounds()
    for state in ("preparing", "reading the prepared"):
        timing = _first_step(
            bench, *options, "--bank", bench.scratch / "bank", bench.scratch / state
        )
        yield duration(f"bank, first step, {state} {speech}", timing, None)
