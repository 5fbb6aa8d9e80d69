"""Wall time until a validation DER: ``fast`` beside the paper's CB, on the same conversations.

The target is for whole processes, with their validation and their preparation of the speech, which
neither finds kept. Both train in the same precision. The time in training steps alone is shown too.
"""

import json
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from typing import NamedTuple

from eend.formats.settings import read_config
from eend.training.stopping import STOP_FILE_VARIABLE, STOPPED_STATUS

from ..bench import CONF, as_settings, our_worker
from ..processes import Command
from ..speech import make_features, real_speech
from ..table import Line

_FAST_EPOCH_STEPS = 25
_CB_BATCH_S = 8 * 50  # the paper's 64 chunks would leave it only some dozens of updates
_CB_EPOCHS, _CB_WARMUP_SHARE = 30, 0.1


class _Outcome(NamedTuple):
    """``curve`` has each epoch's DER, with the seconds from the start until it was known."""

    reached: bool
    seconds: float
    curve: list[tuple[float, float]]
    steps: int
    steps_s: float
    peak_bytes: int = 0

    @property
    def best_der(self):
        return min((der for der, _ in self.curve), default=float("inf"))

    def seconds_until(self, wanted):
        return next(seconds for der, seconds in self.curve if der <= wanted)

    def __str__(self):
        spent = f"{self.seconds:.0f} s, {self.steps_s:.0f} of them in {self.steps} steps"
        return spent if self.reached else f"only {self.best_der:.1f}% in {spent}"


def _watch(history, der, most_s, training):
    started_s, curve = time.monotonic(), []
    while True:
        time.sleep(0.2)
        lines = history.read_text().splitlines() if history.exists() else []
        epochs, seconds = [*map(json.loads, lines)], time.monotonic() - started_s
        curve += [(epoch["valid_der"], seconds) for epoch in epochs[len(curve) :]]
        reached = any(found <= der for found, _ in curve)
        if reached or seconds >= most_s or training.done():
            steps = epochs[-1]["step"] if epochs else 0
            return _Outcome(reached, seconds, curve, steps, sum(e["seconds"] for e in epochs))


def _train(bench, speech, valid, model, changes, most_s):
    config, folder = CONF / f"{model}.yaml", bench.scratch / model
    feats = make_features(config, valid, folder / "valid", 1)
    command = Command(
        *("eend", "train", "--device=cpu", "--config", config, *as_settings(changes)),
        *("--speech", speech.part("train"), *speech.sounds(), "--bank", folder / "bank"),
        *("--valid", feats, folder / "exp"),
        variables={STOP_FILE_VARIABLE: str(folder / "stop")},
        statuses=(0, STOPPED_STATUS),
    )
    with ThreadPoolExecutor(1) as pool:
        training = pool.submit(bench.race, command, rounds=1)
        try:
            outcome = _watch(folder / "exp/history.jsonl", bench.options.der, most_s, training)
        finally:
            (folder / "stop").touch()
    [timing] = training.result()
    print(timing.facts["output"], file=sys.stderr)
    return outcome._replace(peak_bytes=timing.peak_bytes)


def _fast_changes(fast):
    """Short epochs, so that the DER is seen early, under the same schedule of rates."""
    epochs = fast.training.epochs * fast.online.steps_per_epoch // _FAST_EPOCH_STEPS
    return [f"training.epochs={epochs}", f"online.steps_per_epoch={_FAST_EPOCH_STEPS}"]


def _cb_schedule(bench, budget_s):
    """The paper's peak rate, reached after a tenth of the steps that fit in the budget."""
    [timing] = bench.race(
        our_worker("step", config=CONF / "CB.yaml", changes=[], steps=3), rounds=1
    )
    steps = budget_s / (timing.cost * _CB_BATCH_S)
    paper, warmup = read_config(CONF / "CB.yaml").training, max(1, round(_CB_WARMUP_SHARE * steps))
    return [
        f"training.batch_size={round(_CB_BATCH_S / paper.chunk_s)}",
        f"training.warmup_steps={warmup}",
        f"training.lr={paper.lr * (warmup / paper.warmup_steps) ** 0.5:.4f}",
        f"online.steps_per_epoch={max(1, round(steps / _CB_EPOCHS))}",
    ]


def time_to_der(bench):
    options, speech, count = bench.options, real_speech(bench), bench.sized(100)
    # Shorter than either model's chunk, so that both hear each conversation whole.
    valid = speech.simulate("conversations", count, "dev", bench.scratch / "valid", "--duration=25")
    config, name = read_config(CONF / "fast.yaml"), f"time_to_der, {options.der:g}%"
    fast = _train(bench, speech, valid, "fast", _fast_changes(config), options.fast_limit)
    if not fast.reached:
        yield Line(name, str(fast), met=False, note="CB was not run; raise --der or --fast-limit.")
        return
    budget_s = options.multiple * fast.seconds
    same_data = [f"online.{k}={json.dumps(v)}" for k, v in asdict(config.online).items()]
    overhead_s = fast.seconds - fast.steps_s
    changes = [*_cb_schedule(bench, max(budget_s - overhead_s, 0)), *options.set]
    cb = _train(bench, speech, valid, "CB", [*same_data, *changes], budget_s)
    ratio, whole = cb.steps_s / fast.steps_s, cb.seconds / fast.seconds
    yield Line(
        *(name, str(fast), "our conf/CB.yaml", str(cb)),
        *(
            f"{'' if cb.reached else 'over '}{whole:.1f}x in all, {ratio:.1f}x in steps",
            "10x",
            whole >= 10,
        ),
        *(fast.peak_bytes, cb.peak_bytes),
        note=f"DER with no collar on {count} conversations of unseen speakers, 25 s each. CB "
        f"simulates as `fast` does, and has {', '.join(changes)}.",
    )
    if cb.curve and not cb.reached:
        ours_s, theirs_s = (outcome.seconds_until(cb.best_der) for outcome in (fast, cb))
        figures = f"{ours_s:.0f} s", "our conf/CB.yaml", f"{theirs_s:.0f} s"
        yield Line(
            f"time_to_der, CB's best, {cb.best_der:.1f}%", *figures, f"{theirs_s / ours_s:.1f}x"
        )
