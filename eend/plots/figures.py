"""Set matplotlib up, and save what it draws."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

from eend.errors import InputError
from eend.formats.atomic import atomic_path
from eend.plots.style import INK, MUTED, RULE

logger = logging.getLogger(__name__)

_STYLE: dict[Any, Any] = {
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a name with dollar signs is not a formula
    "text.usetex": False,
    "axes.edgecolor": RULE,
    "axes.labelcolor": MUTED,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": RULE,
    "grid.linewidth": 0.5,
    "xtick.color": RULE,
    "xtick.labelcolor": MUTED,
    "ytick.color": RULE,
    "ytick.labelcolor": MUTED,
    "figure.constrained_layout.w_pad": 0.12,
    "figure.constrained_layout.h_pad": 0.06,
    "legend.frameon": False,
    "savefig.dpi": 160,
    "svg.hashsalt": "eend",  # the same picture gives the same file
}
_WITHOUT_DATE = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled_figure(width_in: float, height_in: float) -> Iterator[Figure]:
    with matplotlib.rc_context(_STYLE):
        yield Figure(figsize=(width_in, height_in), layout="constrained")


@contextmanager
def picture(path: Path, width_in: float, height_in: float) -> Iterator[Figure]:
    """A figure to draw on, which is then saved in the format that the suffix names."""
    kind = path.suffix.lower().lstrip(".")
    if kind not in _WITHOUT_DATE:
        raise InputError(f"{path}: not a picture's name; end it in .png, .svg or .pdf")
    with styled_figure(width_in, height_in) as figure:
        yield figure
        with atomic_path(path) as scratch, warnings.catch_warnings(record=True) as caught:
            figure.savefig(scratch, format=kind, metadata=_WITHOUT_DATE[kind])
    if caught:  # such as a letter that the font lacks
        logger.warning("%s: %s", path, caught[0].message)
