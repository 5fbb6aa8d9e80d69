"""Training curves, as an SVG to embed in a page."""

import io
from collections.abc import Sequence

from matplotlib.ticker import MaxNLocator

from eend.formats.history import EpochFigures
from eend.plots.figures import styled_figure
from eend.plots.style import MUTED, series_colour


def curves_svg(history: Sequence[EpochFigures]) -> bytes:
    epochs, train_losses, valid_losses, valid_ders, _ = zip(*history, strict=True)
    marker = "." if len(epochs) <= 30 else ""
    with styled_figure(11, 2.5) as figure:
        loss, der = figure.subplots(1, 2, sharex=True)
        loss.plot(epochs, train_losses, marker=marker, color=MUTED, label="training")
        loss.plot(epochs, valid_losses, marker=marker, color=series_colour(0), label="validation")
        loss.set(title="Loss", xlabel="epoch")
        loss.legend()
        der.plot(epochs, valid_ders, marker=marker, color=series_colour(0))
        der.set(title="Validation DER (%)", xlabel="epoch", ylim=(0, None))
        der.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
    return svg.getvalue()
