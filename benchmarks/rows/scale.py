"""Planning, and the start of training, at a tenth of the paper's size and at all of it."""

from eend.training.stopping import STOP_FILE_VARIABLE, STOPPED_STATUS

from ..bench import CONF
from ..processes import Command
from ..relisting import count_hours, relist
from ..speech import find_speech, make_features
from ..table import duration

_CONFIG = CONF / "CB.yaml"


def _first_step(bench, feats):
    """A request to stop is waiting, so the trainer takes one step, saves and exits."""
    command = Command(
        *("eend", "train", "--device=cpu", "--config", _CONFIG, "--set=training.batch_size=8"),
        *("--train", feats, feats / "exp"),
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
        yield duration(f"scale, first step on {count:,}", _first_step(bench, listed), 30, note)
