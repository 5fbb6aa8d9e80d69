"""The search for the clustering and decoding settings that give the least DER."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from eend.config import Config, DecodingConfig
from eend.formats.posteriors import Posteriors
from eend.inference.clustering import SpeakerCount
from eend.inference.decoding import clustered, decode
from eend.scoring.der import Errors, score_recording
from eend.turns import Interval, Turn

_THRESHOLDS = (0.3, 0.4, 0.5, 0.6, 0.7)
_MEDIANS = (1, 3, 5, 7, 11)
_MIN_PAUSES_S = (0.0, 0.3, 0.6, 1.0, 1.5)
_CLUSTERING_THRESHOLDS = (0.5, 0.35, 0.65, 0.2, 0.8, 0.1, 0.9)


class Tuned(NamedTuple):
    config: Config
    der: float
    untuned_der: float


def tune(
    posteriors: Sequence[Posteriors],
    reference: Mapping[str, Sequence[Turn]],
    uem: Mapping[str, Sequence[Interval]],
    config: Config,
    collar_s: float,
) -> Tuned:
    """One group of settings after another. The model's own come first, and so win a tie."""

    def der(found: Sequence[Posteriors], decoding: DecodingConfig) -> float:
        errors = (
            score_recording(
                reference.get(one.recording, []),
                decode(one, decoding),
                collar_s=collar_s,
                region=uem.get(one.recording),
            )
            for one in found
        )
        return sum(errors, Errors()).der

    decoding, has_clustering = config.decoding, config.model.output == "embedding"
    thresholds = [config.clustering.threshold, *(_CLUSTERING_THRESHOLDS if has_clustering else ())]
    ways = [replace(config.clustering, threshold=value) for value in dict.fromkeys(thresholds)]
    versions = [clustered(one, ways, SpeakerCount()) for one in posteriors]
    sets = {way: [each[number] for each in versions] for number, way in enumerate(ways)}
    ders = {way: der(sets[way], decoding) for way in ways}
    clustering = min(ways, key=ders.__getitem__)
    found = sets[clustering]
    grid = [replace(decoding, threshold=t, median=m) for t, m in product(_THRESHOLDS, _MEDIANS)]
    decoding = min([decoding, *grid], key=lambda candidate: der(found, candidate))
    if has_clustering:  # the paper's models are decoded as the paper does, with no pauses closed
        grid = [replace(decoding, min_pause_s=pause_s) for pause_s in _MIN_PAUSES_S]
        decoding = min([decoding, *grid], key=lambda candidate: der(found, candidate))
    tuned = replace(config, decoding=decoding, clustering=clustering)
    return Tuned(tuned, der(found, decoding), ders[config.clustering])
