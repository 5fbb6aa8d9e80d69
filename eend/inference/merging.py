"""How likely two clusters of segments are to be one speaker."""

from typing import NamedTuple

import numpy as np

EMBEDDING_SCALE = 0.8  # of unit embeddings, beside whitened spectra
MOST_SPECTRAL_DISTANCE = 0.5  # a line may change under one speaker, so more says no more
_PRIOR_SPREAD, _PRIOR_S = 0.2, 3.0  # of one speaker's embeddings; the prior counts as this much
_LEAST_SPREAD = 0.3  # a tighter cluster holds the same words again, not a steadier voice
# In the order of ``_evidence``. They lie within the flat optimum of a logistic regression on
# simulated conversations, with the spectra and the joins weighted up, since real turns are longer
# and real lines differ more.
_EVIDENCE_WEIGHTS, _BIAS = np.array([-9.8, -1.85, 1.5, 0.6], np.float32), 6.35


def squared_distances(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    distances = np.square(rows).sum(1)[:, None] + np.square(columns).sum(1) - 2 * rows @ columns.T
    return np.maximum(distances, 0)


class Clusters(NamedTuple):
    """Sums over each cluster's segments: of points weighted by their seconds, of the seconds, and
    of the squared seconds. A point is an embedding beside a whitened spectrum."""

    points: np.ndarray
    seconds: np.ndarray
    squares: np.ndarray

    def grouped(self, labels: np.ndarray) -> "Clusters":
        """``labels`` count from 0 without gaps."""
        members = (labels == np.arange(labels.max() + 1)[:, None]).astype(np.float32)
        return Clusters(*(members @ array for array in self))

    def centroids(self) -> np.ndarray:
        return self.points / self.seconds[:, None]


def _evidence(clusters: Clusters, joins: np.ndarray, embedding_size: int) -> np.ndarray:
    """(clusters, clusters, 4): the measures that say whether a pair is one speaker.

    1. How much less alike their embeddings are across the two than within each. This ratio varies
       far less with the room and the line than a distance does.
    2. How far apart their spectra are.
    3. How little speech they have, since small clusters lie apart by chance.
    4. How often one runs on into the other without a pause, beside what chance would give. Two
       speakers seldom do. ``joins`` counts that for each pair, and twice within a cluster.
    """
    _, seconds, squares = clusters
    embeddings, spectra = np.split(clusters.centroids(), [embedding_size], 1)
    across = embeddings @ embeddings.T / EMBEDDING_SCALE**2
    spread = seconds * (1 - across.diagonal()) + _PRIOR_S * _PRIOR_SPREAD
    spread /= seconds - squares / seconds + _PRIOR_S
    within = np.sqrt(1 - spread.clip(_LEAST_SPREAD, 0.95))
    ends = joins.diagonal()[:, None] + joins
    by_chance = ends * ends.T / (ends + ends.T + 1e-6)
    measures = (
        np.sqrt(np.maximum(1 - across / (within[:, None] * within), 0) + 0.02),
        np.log(np.minimum(squared_distances(spectra, spectra), MOST_SPECTRAL_DISTANCE) + 0.05),
        np.log(1 / seconds[:, None] + 1 / seconds + 0.07),
        np.log((joins + 0.6) / (0.4 * by_chance + 0.6)).clip(-1.5, 1.5),
    )
    return np.stack(measures, -1)


def same_speaker_log_odds(clusters: Clusters, joins: np.ndarray, embedding_size: int) -> np.ndarray:
    """(clusters, clusters); a cluster is never to be merged with itself."""
    log_odds = _evidence(clusters, joins, embedding_size) @ _EVIDENCE_WEIGHTS + _BIAS
    np.fill_diagonal(log_odds, -np.inf)
    return log_odds
