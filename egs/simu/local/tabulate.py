"""Write the table and the plot of compare.sh, for the runs that have finished."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eend.formats.history import read_history
from eend.formats.tables import table_rows
from eend.formats.text import write_lines
from eend.plots.figures import picture
from eend.plots.style import MUTED, series_colour
from eend.scoring.der import Errors, score_recording
from eend.scoring.scorer import RecordingScore, score
from eend.scoring.set_stats import EVENTS, SetStats, distance_s, measure_set
from eend.turns import Turn, merge_intervals

TESTS = ("beta2", "beta3", "beta5", "conversations", "test_set")
TITLES = ("Mixtures, beta 2", "Beta 3", "Beta 5", "Conversations", "Real calls")
MODELS = ("trained", "adapted")
STAND_INS = "\\* R1 and R2 are stand-ins, made from simulated two-channel conversations."


class Run(NamedTuple):
    """``der`` is (models, tests). ``chance`` is the DER on each test of one label for all."""

    name: str
    train_set: str
    stats: SetStats
    hours_heard: float
    der: np.ndarray
    chance: list[float]

    @property
    def mark(self) -> str:
        return "*" * ("R" in self.train_set)


def scores_by_test(results: Path, data: Path, test_set: Path) -> list[list[RecordingScore]]:
    found = defaultdict(list, test_set=score(test_set, results / "test_set/rttm").recordings)
    for recording in score(data / "compare/tests", results / "tests/rttm").recordings:
        found[recording.pair.name.partition("-")[0]].append(recording)
    return [found[test] for test in TESTS]


def one_label_errors(recording: RecordingScore) -> Errors:
    """Of a system that finds all speech, but tells nobody apart."""
    _, reference, _, region = recording.pair
    speech = merge_intervals([turn[:2] for turn in reference])
    return score_recording(reference, [Turn(*span, "all") for span in speech], region=region)


def measure_sum(data: Path, train_set: str) -> SetStats:
    parts = [measure_set(data / f"train_{kind}") for kind in train_set.split("+")]
    return replace(
        parts[0],
        speech_s=sum(part.speech_s for part in parts),
        overlap_s=sum(part.overlap_s for part in parts),
        lengths_s={event: np.concatenate([p.lengths_s[event] for p in parts]) for event in EVENTS},
    )


def finished_runs(grid: Path, data: Path, exp: Path, test_set: Path) -> Iterator[Run]:
    for _, name, settings in table_rows(grid):
        if not (exp / name / "adapted/test_set/rttm").exists():
            continue
        train_set = settings.split()[1]
        scores = [scores_by_test(exp / name / model, data, test_set) for model in MODELS]
        der = [[sum((r.figures.errors for r in t), Errors()).der for t in own] for own in scores]
        chance = [sum(map(one_label_errors, test), Errors()).der for test in scores[0]]
        epochs = read_history(exp / name / "train/history.jsonl")
        hours = sum(epoch.audio_hours for epoch in epochs)
        yield Run(
            name,
            train_set,
            measure_sum(exp / name / "data", train_set),
            hours,
            np.array(der),
            chance,
        )


def table_lines(runs: list[Run], target: SetStats) -> Iterator[str]:
    headings = ["Run", "Set", "Hours heard", "Overlap", "Distance: silences, overlaps", *TITLES]
    rows = [headings, ["---"] * len(headings)]
    for run in runs:
        distances = ", ".join(f"{distance_s(run.stats, target, event):.2f} s" for event in EVENTS)
        about = [f"{run.hours_heard:.0f}", f"{run.stats.overlap_percent:.0f}%", distances]
        figures = [f"{before:.1f} → {after:.1f}" for before, after in run.der.T]
        rows.append([f"`{run.name}`", run.train_set + run.mark, *about, *figures])
    rows.append(["one label for all speech", *[""] * 4, *(f"{d:.1f}" for d in runs[0].chance)])
    yield from (f"| {' | '.join(row)} |" for row in rows)
    if any(run.mark for run in runs):
        yield from ("", STAND_INS)


def draw(path: Path, runs: list[Run]) -> None:
    places = np.arange(len(runs))
    der = np.array([run.der for run in runs])
    with picture(path, 11, 1.4 + 0.24 * len(runs)) as figure:
        for test, axes in enumerate(figure.subplots(1, len(TESTS), sharey=True)):
            before, after = der[:, :, test].T
            colour = series_colour(0)
            axes.hlines(places, before, after, colour, linewidth=1)
            axes.plot(before, places, "o", color=colour, mfc="white", label="before adaptation")
            axes.plot(after, places, "o", color=colour, label="after")
            axes.axvline(runs[0].chance[test], color=MUTED, ls="--", label="one label for all")
            axes.set(title=TITLES[test], xlabel="DER (%)", xlim=(0, None))
        first = figure.axes[0]
        first.set_yticks(places, [run.name + run.mark for run in runs])
        first.invert_yaxis()
        note = STAND_INS[1:] if any(run.mark for run in runs) else None
        handles = first.get_legend_handles_labels()
        figure.legend(*handles, loc="outside lower center", ncols=3, title=note)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("grid", "data", "exp", "test_set"):
        parser.add_argument(name, type=Path)
    args = parser.parse_args()
    runs = list(finished_runs(args.grid, args.data, args.exp, args.test_set))
    lines = list(table_lines(runs, measure_set(args.test_set)))
    write_lines(args.exp / "table.md", lines)
    draw(args.exp / "plot.png", runs)
    print("DER in %, before → after adaptation, with a collar of 0.25 s:", *lines, sep="\n")


if __name__ == "__main__":
    main()
