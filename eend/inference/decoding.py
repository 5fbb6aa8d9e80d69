"""From posteriors to turns."""

import numpy as np

from eend.config import DecodingConfig
from eend.formats.posteriors import Posteriors
from eend.formats.settings import build
from eend.turns import Turn


def override(config: DecodingConfig, threshold: float | None, median: int | None) -> DecodingConfig:
    given = {"threshold": threshold, "median": median}
    changes = {name: value for name, value in given.items() if value is not None}
    return build(DecodingConfig, vars(config) | changes, "decoding")


def decode(posteriors: Posteriors, config: DecodingConfig) -> list[Turn]:
    """Turns in order of time. Speakers are numbered in the order in which they first talk."""
    if not len(posteriors.activity):
        return []
    half = config.median // 2
    said = np.pad(posteriors.activity > config.threshold, ((half + 1, half), (0, 0)), "edge")
    counts = said.cumsum(0)
    active = counts[config.median :] - counts[: -config.median] > half
    edges = np.diff(active, axis=0, prepend=False, append=False)
    spans = sorted(np.flatnonzero(column).tolist() for column in edges.T if column.any())
    frame_s, last_s = posteriors.frame_s, int(posteriors.duration_s * 1000 + 1e-6) / 1000
    turns = (
        Turn(round(start * frame_s, 3), min(round(end * frame_s, 3), last_s), f"speaker{number}")
        for number, own in enumerate(spans, 1)
        for start, end in zip(own[::2], own[1::2], strict=True)
    )
    return sorted(turn for turn in turns if turn.end_s > turn.start_s)
