"""A data directory's recordings with their labels, and their samples on demand."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from eend.datadir.validation import require
from eend.formats.audio import stream_audio
from eend.turns import Interval, Turn


@dataclass(frozen=True)
class Recording:
    """``turns`` is None without labels, and ``region`` is None without a UEM."""

    name: str
    blocks: Callable[[], Iterator[np.ndarray]]
    turns: Sequence[Turn] | None = None
    region: Sequence[Interval] | None = None


def listed_recordings(directory: Path, rate: int, share: slice) -> Iterator[Recording]:
    """A share of those in the directory's wav.scp, as mono at ``rate``."""
    data = require(directory, "audio")
    for name in data.recordings[share]:
        yield Recording(
            name,
            partial(stream_audio, data.audio(name), rate),
            turns=None if data.turns is None else data.turns.get(name, []),
            region=None if data.uem is None else data.uem.get(name),
        )
