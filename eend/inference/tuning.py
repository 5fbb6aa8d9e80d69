"""The search for the threshold and median filter that give the least DER."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from eend.config import DecodingConfig
from eend.formats.posteriors import Posteriors
from eend.inference.decoding import decode
from eend.scoring.der import Errors, score_recording
from eend.turns import Interval, Turn

_THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7)
_MEDIANS = (1, 3, 5, 7, 11)


def tune(
    posteriors: Sequence[Posteriors],
    reference: Mapping[str, Sequence[Turn]],
    uem: Mapping[str, Sequence[Interval]],
    config: DecodingConfig,
    collar_s: float,
) -> dict[DecodingConfig, float]:
    """The pooled DER of each setting tried. ``config`` comes first, so that it wins a tie."""

    def der(candidate: DecodingConfig) -> float:
        errors = (
            score_recording(
                reference.get(own.recording, []),
                decode(own, candidate),
                collar_s=collar_s,
                region=uem.get(own.recording),
            )
            for own in posteriors
        )
        return sum(errors, Errors()).der

    grid = [replace(config, threshold=t, median=m) for t, m in product(_THRESHOLDS, _MEDIANS)]
    return {candidate: der(candidate) for candidate in [config, *grid]}
