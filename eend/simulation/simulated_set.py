"""A simulated set on disk: its plan, its labels, and the lists of audio that it draws on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from eend.datadir.directory import DataDir, write_data_dir
from eend.errors import InputError
from eend.formats.atomic import atomic_path
from eend.formats.plan import PLAN, Mixture, write_plan
from eend.formats.rttm import rttm_lines
from eend.formats.tables import write_table
from eend.scoring.turn_taking import speech_and_overlap_s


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
            f"speakers, overlap {self.overlap_s / self.speech_s:.1%} of speech"
        )


def write_simulated_set(
    directory: Path, planned: Iterable[Mixture], sources: dict[str, DataDir]
) -> Summary:
    """``sources`` holds the directories of ``speech``, ``noise`` and ``rirs``."""
    is_ours = (directory / "sources").is_dir()
    if not is_ours and any((directory / name).exists() for name in ("wav.scp", "rttm")):
        raise InputError(f"{directory}: holds other data; name a new directory")
    # The plan comes back last, once all that it needs is there.
    rendered = directory.glob("audio/*-[0-9]*.flac") if is_ours else ()
    for stale in (directory / PLAN, directory / "wav.scp", *rendered):
        stale.unlink(missing_ok=True)
    for kind, data in sources.items():
        write_data_dir(directory / "sources" / kind, DataDir(wavs=data.wavs))
    summary = Summary()

    def mixtures() -> Iterator[Mixture]:
        with atomic_path(directory / "rttm") as path, path.open("w", encoding="utf-8") as rttm:
            for mixture in planned:
                turns = mixture.turns()
                rttm.write("\n".join(rttm_lines(mixture.name, turns)) + "\n")
                speech_s, overlap_s = speech_and_overlap_s(turns)
                summary.speech_s += speech_s
                summary.overlap_s += overlap_s
                summary.speakers.update(track.speaker for track in mixture.tracks)
                summary.durations_s[mixture.name] = mixture.duration_s
                yield mixture
        write_table(directory / "reco2dur", summary.durations_s)

    write_plan(directory / PLAN, mixtures())
    return summary
