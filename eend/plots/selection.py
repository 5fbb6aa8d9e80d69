"""Find the recording to draw among the files that were named."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

from eend.errors import InputError, first_few
from eend.plots.timeline import Lane, compared_timeline, speaker_lanes
from eend.scoring.labels import read_labels
from eend.scoring.pairing import Pair, all_channels
from eend.scoring.regions import extent
from eend.scoring.scorer import Settings

logger = logging.getLogger(__name__)


def read_lanes(
    hypothesis: Path,
    reference: Path | None,
    recording: str | None,
    hint: str | None,
    collar_s: float,
) -> dict[str, list[Lane]]:
    """The lanes of ``recording``; without one, of the only recording, or else of ``hint``.

    ``hint`` is a recording known to exist, which an RTTM may lack because nobody talks in it.
    """
    hypotheses = read_labels(hypothesis).recordings
    references = read_labels(reference).recordings if reference else {}
    if recording is None:
        recording = _guess(hypotheses or references, hint, hypothesis)
    elif recording != hint and recording not in hypotheses | references:
        raise _no_such(recording, hypotheses | references, hypothesis)
    found = all_channels(hypotheses.get(recording, {}))
    if not found:
        logger.warning("%s: has no turns for %s", hypothesis, recording)
    if reference is None:
        return {"Hypothesis": speaker_lanes(found)}
    if recording not in references:
        raise _no_such(recording, references, reference)
    labelled = all_channels(references[recording])
    pair = Pair(recording, labelled, found, extent(labelled + found))
    return compared_timeline(pair, Settings(collar_s)).groups()


def _guess(names: Collection[str], hint: str | None, path: Path) -> str:
    if hint is not None and (hint in names or not names):
        return hint
    if len(names) == 1:
        return next(iter(names))
    if not names:
        raise InputError(f"{path}: has no SPEAKER lines to draw; check the path")
    raise InputError(f"{path}: holds {first_few(names)}; pick one with --recording")


def _no_such(recording: str, names: Iterable[str], path: Path) -> InputError:
    return InputError(
        f"{path}: has no recording {recording!r}; it holds {first_few(names) or 'none'}"
    )
