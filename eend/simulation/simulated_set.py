"""A simulated set on disk: its plan, labels and sources; and reading it back as recordings."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from eend.datadir.directory import DataDir, write_data_dir
from eend.datadir.recordings import Recording, listed_recordings
from eend.formats.atomic import atomic_path
from eend.formats.plan import PLAN, Scene, read_plan, write_plan
from eend.formats.rttm import rttm_lines
from eend.formats.tables import write_table
from eend.scoring.turn_taking import speech_and_overlap_s
from eend.simulation.render import Renderer


@dataclass
class Summary:
    durations_s: dict[str, float] = field(default_factory=dict)
    speakers: set[str] = field(default_factory=set)
    speech_s: float = 0.0
    overlap_s: float = 0.0

    def __str__(self) -> str:
        hours = sum(self.durations_s.values()) / 3600
        return (
            f"{len(self.durations_s)} recordings, {hours:.2f} hours, {len(self.speakers)} "
            f"speakers, overlap {self.overlap_s / (self.speech_s or 1):.1%} of speech"
        )


def write_simulated_set(
    directory: Path, planned: Iterable[Scene], sources: dict[str, DataDir]
) -> Summary:
    """``sources`` holds the directories of each of ``SOURCE_KINDS``."""
    for kind, data in sources.items():
        write_data_dir(directory / "sources" / kind, DataDir(wavs=data.wavs, sides=data.sides))
    summary = Summary()

    def scenes() -> Iterator[Scene]:
        with atomic_path(directory / "rttm") as path, path.open("w", encoding="utf-8") as rttm:
            for scene in planned:
                turns = scene.turns()
                rttm.writelines(f"{line}\n" for line in rttm_lines(scene.name, turns))
                speech_s, overlap_s = speech_and_overlap_s(turns)
                summary.speech_s += speech_s
                summary.overlap_s += overlap_s
                summary.speakers.update(t.speaker for t in scene.tracks if t.speaker)
                summary.durations_s[scene.name] = scene.duration_s
                yield scene
        write_table(directory / "reco2dur", summary.durations_s)

    write_plan(directory / PLAN, scenes())
    return summary


def recordings(directory: Path, rate: int, share: slice = slice(None)) -> Iterator[Recording]:
    """A simulated set is rendered from its plan, unless its audio has been written."""
    if (directory / PLAN).exists() and not (directory / "wav.scp").exists():
        render = Renderer(directory, rate).render
        for scene in read_plan(directory / PLAN, share):
            yield Recording(scene.name, partial(map, render, [scene]), scene.turns())
    else:
        yield from listed_recordings(directory, rate, share)
