"""Draw one recording: its waveform, its turns, their errors and the posteriors behind them."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes

from eend.errors import InputError
from eend.formats.audio import measure_audio, stream_audio
from eend.formats.audio_source import AudioSource
from eend.formats.posteriors import Posteriors
from eend.plots.figures import picture
from eend.plots.style import INK, MUTED, PAPER, series_colour
from eend.plots.timeline import Lane
from eend.scoring.assignment import best_pairs
from eend.turns import Interval

_NUM_COLUMNS = 2000  # about one a pixel
_WAVEFORM_RATE = 8000
_LANE_IN, _ERROR_LANE_IN, _CURVE_IN, _WAVEFORM_IN, _TITLE_IN = 0.26, 0.17, 0.45, 0.8, 0.36
_MOST_HEIGHT_IN = 40
_MOST_LABEL_CHARS = 24


def plot_recording(
    path: Path,
    groups: Mapping[str, Sequence[Lane]],
    *,
    posteriors: Posteriors | None = None,
    audio: AudioSource | None = None,
    start_s: float = 0.0,
    end_s: float | None = None,
) -> None:
    """``groups`` are titled lanes; the posteriors take the colours of the group "Hypothesis"."""
    last_s = _last_time_s(groups, posteriors, audio)
    span = start_s, last_s if end_s is None else end_s
    if start_s >= min(span[1], last_s):
        raise InputError(
            f"nothing to draw from {start_s:g} to {span[1]:g} s of a recording that ends at "
            f"{last_s:g} s; check --start and --end"
        )
    heights_in = _panel_heights_in(groups, posteriors, audio)
    height_in = min(sum(heights_in.values()) + _TITLE_IN * (len(heights_in) + 1.5), _MOST_HEIGHT_IN)
    with picture(path, 10, height_in) as figure:
        column = figure.subplots(
            len(heights_in), sharex=True, squeeze=False, height_ratios=list(heights_in.values())
        )[:, 0]
        panels = dict(zip(heights_in, column, strict=True))
        for title, axes in panels.items():
            _prepare(axes, title, span)
        for title, lanes in groups.items():
            _draw_lanes(panels[title], lanes, span)
        if posteriors:
            _draw_posteriors(panels["Posteriors"], posteriors, groups["Hypothesis"], span)
        if audio:
            _draw_waveform(panels["Audio"], audio, span)
        column[-1].set_xlabel("time (s)")


def _last_time_s(
    groups: Mapping[str, Sequence[Lane]], posteriors: Posteriors | None, audio: AudioSource | None
) -> float:
    ends_s = [end_s for lanes in groups.values() for lane in lanes for _, end_s in lane.intervals]
    ends_s.append(posteriors.duration_s if posteriors else 0.0)
    return max(*ends_s, measure_audio(audio).duration_s if audio else 0.0)


def _panel_heights_in(
    groups: Mapping[str, Sequence[Lane]], posteriors: Posteriors | None, audio: AudioSource | None
) -> dict[str, float]:
    heights_in = {"Audio": _WAVEFORM_IN} if audio else {}
    for title, lanes in groups.items():
        heights_in[title] = (_ERROR_LANE_IN if title == "Errors" else _LANE_IN) * max(len(lanes), 1)
    if posteriors:
        heights_in["Posteriors"] = _CURVE_IN * posteriors.activity.shape[1]
    return heights_in


def _prepare(axes: Axes, title: str, span: Interval) -> None:
    axes.set_title(title, pad=4)
    axes.set(xlim=span, yticks=[])
    axes.grid(visible=False)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    axes.ticklabel_format(axis="x", useOffset=False)


def _label_rows(axes: Axes, labels: Sequence[str]) -> None:
    """Row i lies from i to i + 1, counted downwards, on a pale band."""
    short = [
        label if len(label) <= _MOST_LABEL_CHARS else f"…{label[1 - _MOST_LABEL_CHARS :]}"
        for label in labels
    ]
    axes.set_yticks(np.arange(len(labels)) + 0.5, short, color=INK)
    axes.set_ylim(max(len(labels), 1), 0)
    for row in range(len(labels)):
        axes.axhspan(row + 0.1, row + 0.9, color=PAPER, linewidth=0, zorder=0)


def _draw_lanes(axes: Axes, lanes: Sequence[Lane], span: Interval) -> None:
    _label_rows(axes, [lane.label for lane in lanes])
    for row, lane in enumerate(lanes):
        bars = [
            (start_s, end_s - start_s)
            for start_s, end_s in lane.intervals
            if end_s > span[0] and start_s < span[1]
        ]
        axes.broken_barh(bars, (row + 0.1, 0.8), color=lane.colour, linewidth=0)


def _draw_posteriors(
    axes: Axes, posteriors: Posteriors, hypothesis: Sequence[Lane], span: Interval
) -> None:
    first, last = int(span[0] / posteriors.frame_s), math.ceil(span[1] / posteriors.frame_s)
    shown = posteriors.activity[first:last]
    outputs = _name_outputs(posteriors, hypothesis)
    _label_rows(axes, [label for label, _ in outputs.values()])
    if not len(shown):
        return
    bounds = np.unique(np.linspace(0, len(shown), _NUM_COLUMNS + 1).astype(int))
    means = np.add.reduceat(shown, bounds[:-1]) / np.diff(bounds)[:, None]
    times_s = (first + (bounds[:-1] + bounds[1:]) / 2) * posteriors.frame_s
    for row, (output, (_, colour)) in enumerate(outputs.items()):
        curve = row + 0.9 - 0.8 * means[:, output]
        axes.fill_between(times_s, row + 0.9, curve, color=colour, alpha=0.3, linewidth=0)
        axes.plot(times_s, curve, color=colour, linewidth=0.9)


def _name_outputs(posteriors: Posteriors, hypothesis: Sequence[Lane]) -> dict[int, tuple[str, str]]:
    """For each of the network's outputs, the label and colour of the speaker it agrees with."""
    activity, frame_s = posteriors.activity, posteriors.frame_s
    agreement = np.zeros((len(hypothesis), activity.shape[1]))
    for row, lane in enumerate(hypothesis):
        for start_s, end_s in lane.intervals:
            agreement[row] += activity[round(start_s / frame_s) : round(end_s / frame_s)].sum(0)
    named = {
        output: (hypothesis[row].label, hypothesis[row].colour)
        for row, output in sorted(best_pairs(np.nan_to_num(agreement).tolist()))
    }
    for output in range(activity.shape[1]):
        named.setdefault(output, (f"output {output}", series_colour(len(named))))
    return named


def _draw_waveform(axes: Axes, audio: AudioSource, span: Interval) -> None:
    peaks = waveform_peaks(audio, span)
    times_s = span[0] + (np.arange(len(peaks)) + 0.5) * (span[1] - span[0]) / len(peaks)
    axes.fill_between(times_s, -peaks, peaks, color=MUTED, linewidth=0.3)
    axes.set_yticks([])


def waveform_peaks(audio: AudioSource, span: Interval) -> np.ndarray:
    """The largest magnitude in each column of the picture, read a block at a time."""
    first, last = (round(time_s * _WAVEFORM_RATE) for time_s in span)
    peaks = np.zeros(max(1, min(_NUM_COLUMNS, last - first)), np.float32)
    done = 0
    for block in stream_audio(audio, _WAVEFORM_RATE):
        if done >= last:
            break
        positions = np.arange(max(first, done), min(last, done + len(block)))
        columns = (positions - first) * len(peaks) // max(1, last - first)
        np.maximum.at(peaks, columns, np.abs(block[positions - done]))
        done += len(block)
    return peaks
