"""Line charts: a training's curves, and how long the silences and overlaps of sets last."""

import io
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from eend.formats.history import EpochFigures
from eend.plots.figures import picture, styled_figure
from eend.plots.style import INK, MUTED, series_colour
from eend.scoring.set_stats import EVENTS, SetStats, with_target

_PERCENTS = np.linspace(0, 100, 1001)


def training_curves(history: Sequence[EpochFigures]) -> dict[str, bytes]:
    """By title, SVGs of the loss and of the validation DER, to embed in a page."""
    epochs, train_losses, valid_losses, valid_ders, _ = zip(*history, strict=True)
    charts = {
        "Loss": {"training": train_losses, "validation": valid_losses},
        "Validation DER (%)": {"validation": valid_ders},
    }
    return {title: _curves_svg(title, epochs, curves) for title, curves in charts.items()}


def _curves_svg(title: str, epochs: Sequence[int], curves: Mapping[str, Sequence[float]]) -> bytes:
    with styled_figure(5, 2.4) as figure:
        axes = figure.subplots()
        for label, values in curves.items():
            colour = MUTED if label == "training" else series_colour(0)
            axes.plot(epochs, values, marker="." * (len(epochs) <= 30), color=colour, label=label)
        axes.set(title=title, xlabel="epoch")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if len(curves) > 1:
            axes.legend()
        else:
            axes.set_ylim(bottom=0)
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()


def plot_distributions(path: Path, sets: Sequence[SetStats], target: SetStats | None) -> None:
    """Cumulative curves: the area between two of them is their earth mover's distance."""
    shown = with_target(sets, target)
    with picture(path, 9, 3.2 + 0.2 * len(shown)) as figure:
        for axes, event in zip(figure.subplots(1, len(EVENTS), sharey=True), EVENTS, strict=True):
            lines = _draw_cumulative(axes, [stats.lengths_s[event] for stats in shown])
            axes.set(title=event.capitalize(), xlabel="length (s)", ylim=(0, 101))
            if target:
                lines[-1].set(color=INK, linestyle="--")
        figure.axes[0].set_ylabel("% at most this long")
        labels = [stats.name for stats in shown]
        figure.legend(lines, labels, loc="outside lower left")


def _draw_cumulative(axes: Axes, sets_s: Sequence[np.ndarray]) -> list[Line2D]:
    lines = []
    for index, lengths_s in enumerate(sets_s):
        percents = _PERCENTS if lengths_s.size else lengths_s
        curve_s = np.percentile(lengths_s, percents) if lengths_s.size else lengths_s
        lines += axes.plot(curve_s, percents, color=series_colour(index), linewidth=1.6)
    tails_s = [np.percentile(lengths_s, 98) for lengths_s in sets_s if lengths_s.size]
    axes.set_xlim(0, 1.05 * max(tails_s, default=1.0))
    return lines
