"""Score a whole set: DER, JER and the speaker count, for each recording and pooled."""

import math
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from eend.errors import InputError
from eend.formats.uem import read_uem_channels
from eend.scoring.der import DEFAULT_COLLAR_S, MAX_COLLAR_S, Errors, align, map_and_count
from eend.scoring.jer import jaccard_errors
from eend.scoring.labels import Labels, read_labels
from eend.scoring.pairing import REGIONS, Pair, Uem, pair_recordings, warn
from eend.scoring.regions import overlaps_themselves

MAX_SYSTEMS = 32

Key = TypeVar("Key", int, str)


class Settings(NamedTuple):
    """With neither ``uem`` nor ``region``: the reference directory's UEM, else ``union``."""

    collar_s: float = DEFAULT_COLLAR_S
    ignore_overlap: bool = False
    uem: Path | None = None
    region: str | None = None


class Figures(NamedTuple):
    """The results of one recording or of many.

    ``jaccard_errors`` has a fraction for each reference speaker. ``speaker_counts`` has, for each
    recording, how many speakers talk inside its region in the reference and in the hypothesis.
    """

    errors: Errors
    jaccard_errors: list[float]
    speaker_counts: list[tuple[int, int]]

    @property
    def jer(self) -> float:
        speakers = self.jaccard_errors
        return 100 * sum(speakers) / len(speakers) if speakers else math.nan

    @property
    def count_accuracy(self) -> float:
        """The percentage of recordings in which the hypothesis has the right number of speakers."""
        counts = self.speaker_counts
        right = sum(expected == found for expected, found in counts)
        return 100 * right / len(counts) if counts else math.nan


def pool(parts: Iterable[Figures]) -> Figures:
    parts = list(parts)
    return Figures(
        sum((part.errors for part in parts), Errors()),
        [error for part in parts for error in part.jaccard_errors],
        [counts for part in parts for counts in part.speaker_counts],
    )


class RecordingScore(NamedTuple):
    """``mapping`` gives the hypothesis speaker that DER credits for each reference speaker."""

    pair: Pair
    figures: Figures
    mapping: dict[str, str]


class Scores(NamedTuple):
    """One system's results. ``name`` is as much of its path as tells it from the others."""

    name: str
    reference: Path
    hypothesis: Path
    settings: Settings
    num_outside_uem: int
    recordings: list[RecordingScore]
    pooled: Figures

    def by_recording(self) -> dict[str, Figures]:
        """Channels that were scored apart are pooled, so that every system has the same keys."""
        return self._grouped(lambda scored: scored.pair.recording)

    def by_num_speakers(self) -> dict[int, Figures]:
        """Pooled over the recordings whose reference has that many speakers."""
        return self._grouped(lambda scored: scored.figures.speaker_counts[0][0])

    def _grouped(self, key: Callable[[RecordingScore], Key]) -> dict[Key, Figures]:
        groups: dict[Key, list[Figures]] = {}
        for scored in self.recordings:
            groups.setdefault(key(scored), []).append(scored.figures)
        return {name: pool(groups[name]) for name in sorted(groups)}


def score(reference: Path, hypothesis: Path, settings: Settings | None = None) -> Scores:
    """Each side is an RTTM, a folder of RTTMs or a data directory."""
    return score_systems(reference, [hypothesis], settings)[0]


def score_systems(
    reference: Path, hypotheses: Sequence[Path], settings: Settings | None = None
) -> list[Scores]:
    """Score each hypothesis just as it would be scored alone."""
    if len(hypotheses) > MAX_SYSTEMS:
        raise InputError(
            f"{len(hypotheses)} hypotheses, but at most {MAX_SYSTEMS} can be compared; "
            "if they are one system's recordings, give their folder"
        )
    names = _short_names(hypotheses)
    labels, uem, settings = _read_reference(reference, settings or Settings())
    outside_uem = labels.recordings.keys() - uem.keys() if uem else set()
    warn(outside_uem, f"not in the UEM, scored on the region '{settings.region}'")
    systems = []
    for name, hypothesis in zip(names, hypotheses, strict=True):
        found = read_labels(hypothesis).recordings
        prefix = f"{name}: " if len(names) > 1 else ""
        pairs = pair_recordings(labels.recordings, found, uem, settings.region, prefix)
        if settings.ignore_overlap:
            doubled = [pair.name for pair in pairs if overlaps_themselves(pair.reference)]
            what = "in which a reference speaker's own lines overlap, left out as overlap"
            warn(doubled, what, prefix)
        recordings = [_score_pair(pair, settings, prefix) for pair in pairs]
        pooled = pool(recording.figures for recording in recordings)
        if math.isnan(pooled.errors.der):
            raise InputError(
                f"{reference}: nothing to score: the region, the collar and the overlap rule "
                "leave no reference speech; check --uem, or lower --collar"
            )
        systems.append(
            Scores(name, reference, hypothesis, settings, len(outside_uem), recordings, pooled)
        )
    return systems


def _short_names(paths: Sequence[Path]) -> list[str]:
    """The paths without the first and last parts that they all share."""
    for index, path in enumerate(paths):
        if path in paths[:index]:
            raise InputError(f"{path}: is given twice; name each hypothesis once")
    parts = [list(path.parts) for path in paths]
    for end in (0, -1):
        while min(map(len, parts)) > 1 and len({each[end] for each in parts}) == 1:
            for each in parts:
                del each[end]
    return [str(Path(*each)) for each in parts]


def _read_reference(path: Path, settings: Settings) -> tuple[Labels, Uem, Settings]:
    """The labels, the UEM (empty if there is none), and the settings with defaults filled in."""
    if not 0 <= settings.collar_s <= MAX_COLLAR_S or settings.region not in (None, *REGIONS):
        raise InputError(
            f"{settings}: give a collar of 0 to {MAX_COLLAR_S:g} s and a region from {REGIONS}"
        )
    labels = read_labels(path)
    if not any(labels.recordings.values()):
        raise InputError(f"{path}: nothing to score: it has no SPEAKER lines; check the path")
    uem_path = settings.uem or (None if settings.region else labels.table("uem"))
    uem = read_uem_channels(uem_path) if uem_path else {}
    if uem_path and not uem:
        raise InputError(f"{uem_path}: nothing to score: the UEM is empty; fill it or leave it out")
    return labels, uem, settings._replace(uem=uem_path, region=settings.region or "union")


def _score_pair(pair: Pair, settings: Settings, prefix: str) -> RecordingScore:
    name, reference, hypothesis, region = pair
    try:
        alignment = align(reference, hypothesis, region, settings.collar_s, settings.ignore_overlap)
    except InputError as error:
        raise InputError(f"{prefix}{name}: {error}") from error
    mapping, errors = map_and_count(alignment)
    figures = Figures(errors, jaccard_errors(alignment), [alignment.count_speakers()])
    return RecordingScore(pair, figures, alignment.named(mapping))
