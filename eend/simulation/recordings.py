"""The recordings of any data directory, simulated or not, one job's share at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from eend.datadir.validation import require
from eend.formats.audio import stream_audio
from eend.formats.audio_source import AudioSource
from eend.formats.plan import PLAN, read_plan
from eend.simulation.render import Renderer
from eend.turns import Interval, Turn


@dataclass(frozen=True)
class Recording:
    """``turns`` is None without labels, and ``region`` is None without a UEM."""

    name: str
    blocks: Callable[[], Iterator[np.ndarray]]
    turns: Sequence[Turn] | None = None
    region: Sequence[Interval] | None = None

    @classmethod
    def of(cls, source: AudioSource, rate: int, channel: int | None = None) -> "Recording":
        return cls(source.name, partial(stream_audio, source, rate, channel))


def recordings(directory: Path, rate: int, share: slice = slice(None)) -> Iterator[Recording]:
    """A simulated set is rendered from its plan, unless its audio has been written."""
    if (directory / PLAN).exists() and not (directory / "wav.scp").exists():
        render = Renderer(directory, rate).render
        for scene in read_plan(directory / PLAN, share):
            yield Recording(scene.name, partial(map, render, [scene]), scene.turns())
        return
    data = require(directory, "audio")
    for name in data.recordings[share]:
        yield replace(
            Recording.of(data.audio(name), rate),
            turns=None if data.turns is None else data.turns.get(name, []),
            region=None if data.uem is None else data.uem.get(name),
        )
