"""The recordings of any data directory, simulated or not, one job's share at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from eend.datadir.recordings import Recording, listed_recordings
from eend.formats.plan import PLAN, read_plan
from eend.simulation.render import Renderer


def recordings(directory: Path, rate: int, share: slice = slice(None)) -> Iterator[Recording]:
    """A simulated set is rendered from its plan, unless its audio has been written."""
    if (directory / PLAN).exists() and not (directory / "wav.scp").exists():
        render = Renderer(directory, rate).render
        for scene in read_plan(directory / PLAN, share):
            yield Recording(scene.name, partial(map, render, [scene]), scene.turns())
    else:
        yield from listed_recordings(directory, rate, share)
