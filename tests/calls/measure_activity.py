"""Score the speech detector on labelled two-channel calls, clean and with echo or noise added.

usage: python tests/calls/measure_activity.py DIR

DIR is a data directory with an rttm and a uem. The error is missed plus falsely found speech on
each channel, as a percentage of the labelled speech. The level detector's is in brackets.
"""

import sys
from itertools import permutations
from pathlib import Path

import numpy as np
from scipy import signal

from eend.calls.activity import detect_speech
from eend.datadir.directory import read_data_dir
from eend.formats.audio import read_audio
from eend.inference.diarizer import Diarizer
from eend.scoring.der import Errors, score_recording
from eend.turns import Turn

RATE = 8000


def with_echo(sides, loss_db, delay_s, decay_s=0.005):
    """Each side plus the other through a delayed, randomly coloured, decaying path."""
    times_s = np.arange(round(7 * decay_s * RATE)) / RATE
    path = np.random.default_rng(0).standard_normal(len(times_s)) * np.exp(-times_s / decay_s)
    path = np.concatenate([np.zeros(round(delay_s * RATE)), path])
    echo = signal.oaconvolve(sides[:, ::-1], path[:, None], axes=0)[: len(sides)]
    echo *= 10 ** (-loss_db / 20) * sides[:, ::-1].std(axis=0) / echo.std(axis=0)
    return sides + echo


def with_noise(sides, snr_db):
    """The ratio is to each side's loud speech: the 90th percentile of its power over 0.1 s."""
    loud = np.sqrt(
        np.percentile(
            np.square(sides[: len(sides) // 800 * 800]).reshape(-1, 800, 2).mean(axis=1), 90, axis=0
        )
    )
    return sides + np.random.default_rng(0).standard_normal(sides.shape) * loud * 10 ** (
        -snr_db / 20
    )


CONDITIONS = {
    "as recorded": lambda sides: sides,
    "20 dB quieter": lambda sides: sides / 10,
    "echo 25 dB down, 30 ms late": lambda sides: with_echo(sides, 25, 0.03),
    "echo 15 dB down, 30 ms late": lambda sides: with_echo(sides, 15, 0.03),
    "echo 15 dB down, 400 ms late": lambda sides: with_echo(sides, 15, 0.4),
    "echo 15 dB down, from a room": lambda sides: with_echo(sides, 15, 0.1, decay_s=0.06),
    "echo 10 dB down, 30 ms late": lambda sides: with_echo(sides, 10, 0.03),
    "white noise 20 dB down": lambda sides: with_noise(sides, 20),
}


def errors_of(speech, turns, region, collar_s):
    """Channels are scored apart, each against the speaker whom it fits best."""

    def score(spans, speaker):
        reference = [turn for turn in turns if turn.speaker == speaker]
        found = [Turn(*span, speaker) for span in spans]
        return score_recording(reference, found, collar_s=collar_s, region=region)

    orders = permutations({turn.speaker for turn in turns})
    totals = (sum(map(score, speech, order), Errors()) for order in orders)
    return min(totals, key=lambda errors: errors.der)


def measure(data, change, find_speech=None, apart=False):
    """Errors with a collar and with none. ``apart`` hides the other channel, and so the echo."""
    collared = exact = Errors()
    for name in data.recordings:
        source = data.audio(name)
        sides = change(np.stack([read_audio(source, RATE, channel) for channel in (1, 2)], axis=1))
        views = [sides[:, :1], sides[:, 1:]] if apart else [sides]
        speech = [
            spans for view in views for spans in detect_speech(source, [view], RATE, find_speech)[0]
        ]
        collared += errors_of(speech, data.turns[name], data.uem[name], 0.25)
        exact += errors_of(speech, data.turns[name], data.uem[name], 0)
    return collared, exact


def main(folder):
    data, network = read_data_dir(folder), Diarizer(device="cpu").find_speech
    print("| Condition | Missed | False | Error | No collar | One channel at a time |")
    for condition, change in CONDITIONS.items():
        columns = []
        for finder in (network, None):
            errors, exact = measure(data, change, finder)
            shares = [100 * s / errors.scored_s for s in (errors.missed_s, errors.false_alarm_s)]
            alone, _ = measure(data, change, finder, apart=True)
            columns.append([*shares, errors.der, exact.der, alone.der])
        cells = (f"{ours:.1f} ({level:.1f})" for ours, level in zip(*columns, strict=True))
        print(f"| {condition} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
