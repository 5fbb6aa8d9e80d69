"""Who is who: cluster a recording's speech by voice, and give each frame its speakers.

Stretches in which one person talks are cut into segments, and merged by average linkage until a
few dozen clusters are left. Two clusters are then one speaker if their segments are nearly as
similar across the two as within each. That ratio varies far less with the room and the line than
a distance does. Time grows linearly, since segments are first merged block by block.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eend.config import ClusteringConfig
from eend.errors import InputError
from eend.formats.posteriors import Embeddings
from eend.limits import MAX_CLUSTERED_SPEAKERS

SEGMENT_FRAMES = 15
_FEWEST_SEGMENT_FRAMES = 3
_CHANGE_COSINE = 0.8  # pooled embeddings that are less alike than this mark a change of speaker
FIRST_CLUSTERS = 40
_FRAME_S = 0.1
_PRIOR_WITHIN, _PRIOR_PAIRS, _DOUBT = 0.55, 4.0, 0.0
_FRAMES_AT_ONCE = 4096


@dataclass(frozen=True)
class SpeakerCount:
    least: int = 1
    most: int = MAX_CLUSTERED_SPEAKERS

    @classmethod
    def from_options(cls, exact: int | None, least: int | None, most: int | None) -> "SpeakerCount":
        for value in (exact, least, most):
            is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
            if value is not None and not (is_whole and 1 <= value <= MAX_CLUSTERED_SPEAKERS):
                raise InputError(
                    f"{value!r} speakers: give a whole number from 1 to {MAX_CLUSTERED_SPEAKERS}"
                )
        if exact and (least or most):
            raise InputError("give either the number of speakers or its bounds, not both")
        count = cls(exact or least or 1, exact or most or MAX_CLUSTERED_SPEAKERS)
        if count.least > count.most:
            raise InputError(f"at least {least} speakers, but at most {most}; swap the two")
        return count


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-9)


class Clusters(NamedTuple):
    """For each cluster, sums over its segments: of unit embeddings weighted by their seconds, of
    the seconds, and of the squared seconds. A segment is a cluster of one."""

    sums: np.ndarray
    seconds: np.ndarray
    squares: np.ndarray

    @classmethod
    def joined(cls, parts: Iterable["Clusters"]) -> "Clusters":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def part(self, which: slice | np.ndarray) -> "Clusters":
        return Clusters(*(array[which] for array in self))

    def grouped(self, labels: np.ndarray) -> "Clusters":
        members = (labels == np.unique(labels)[:, None]).astype(np.float32)
        return Clusters(*(members @ array for array in self))


def _in_blocks(embeddings: Embeddings) -> Iterator[Embeddings]:
    for start in range(0, max(len(embeddings.talking), 1), _FRAMES_AT_ONCE):
        yield embeddings.part(slice(start, start + _FRAMES_AT_ONCE))


def find_segments(embeddings: Embeddings) -> Clusters:
    """Cut the stretches in which one voice talks alone into parts of about ``SEGMENT_FRAMES``."""
    alone = embeddings.talking[:, 0] - embeddings.talking[:, 1]
    pooled, is_alone = unit(embeddings.pooled), alone > 0.5
    changes = np.einsum("ti,ti->t", pooled[1:], pooled[:-1]) < _CHANGE_COSINE
    edges = [0, *(np.flatnonzero(changes | np.diff(is_alone)) + 1).tolist(), len(alone)]
    spans: list[tuple[int, int]] = []
    for start, end in pairwise(edges):
        if end - start >= _FEWEST_SEGMENT_FRAMES and is_alone[start]:
            count = max(1, round((end - start) / SEGMENT_FRAMES))
            spans += pairwise(start + (end - start) * n // count for n in range(count + 1))
    weighted = embeddings.local.astype(np.float32) * alone[:, None]
    sums = np.array([weighted[start:end].sum(0) for start, end in spans], np.float32)
    seconds = np.array([(end - start) * _FRAME_S for start, end in spans], np.float32)
    return Clusters(unit(sums.reshape(-1, pooled.shape[1])) * seconds[:, None], seconds, seconds**2)


def _agglomerate(
    clusters: Clusters,
    similarities: Callable[[Clusters, slice], np.ndarray],
    count: SpeakerCount,
    threshold: float,
) -> Clusters:
    """Merge the most similar pair while it passes the threshold, within the count's bounds."""
    clusters = Clusters(*(array.copy() for array in clusters))
    scores, left = similarities(clusters, slice(None)), np.ones(len(clusters.seconds), bool)
    np.fill_diagonal(scores, -np.inf)
    for size in range(len(left), count.least, -1):
        kept, merged = divmod(int(scores.argmax()), len(left))
        if scores[kept, merged] < threshold and size <= count.most:
            break
        for array in clusters:
            array[kept] += array[merged]
        left[merged] = False
        row = np.where(left, similarities(clusters, slice(kept, kept + 1))[0], -np.inf)
        row[kept] = scores[merged] = scores[:, merged] = -np.inf
        scores[kept] = scores[:, kept] = row
    return clusters.part(left)


def _mean_similarities(clusters: Clusters, rows: slice) -> np.ndarray:
    sums, seconds, _ = clusters
    return sums[rows] @ sums.T / (seconds[rows, None] * seconds)


def _relative_similarities(clusters: Clusters, rows: slice) -> np.ndarray:
    """The mean similarity across two clusters, over the geometric mean of those within them.

    A small cluster says little of its own spread, and its place is uncertain. So the similarity
    within leans on a prior, and the smaller a pair is, the more readily it is merged.
    """
    sums, seconds, squares = clusters
    pair_sums = np.einsum("ci,ci->c", sums, sums) - squares + _PRIOR_PAIRS * _PRIOR_WITHIN
    within = np.sqrt((pair_sums / (seconds**2 - squares + _PRIOR_PAIRS)).clip(0.05))
    doubt = _DOUBT * np.sqrt(1 / seconds[rows, None] + 1 / seconds)
    return _mean_similarities(clusters, rows) / (within[rows, None] * within) + doubt


def condense(clusters: Clusters, most: int) -> Clusters:
    """At most this many clusters, by average linkage; of many, neighbours in time merge first."""
    size, count = 4 * most, SpeakerCount(most, most)
    while len(clusters.seconds) > most:
        blocks = (clusters.part(slice(at, at + size)) for at in range(0, len(clusters.sums), size))
        clusters = Clusters.joined(_agglomerate(b, _mean_similarities, count, 0) for b in blocks)
    return clusters


def find_speakers(segments: Clusters, config: ClusteringConfig, count: SpeakerCount) -> np.ndarray:
    """Each speaker's unit centroid. There are fewer than asked for only if segments run out."""
    if not len(segments.seconds):
        return segments.sums
    minutes = segments.seconds.sum() / 60
    most = min(FIRST_CLUSTERS + round(minutes / 2), MAX_CLUSTERED_SPEAKERS)
    speakers = condense(segments, max(most, 2 * count.least))
    for _ in range(2):
        speakers = _agglomerate(
            speakers, _relative_similarities, SpeakerCount(count.least), config.threshold
        )
        ranked = np.argsort(-speakers.seconds, kind="stable")
        heard = (speakers.seconds >= config.min_speaker_s).sum()
        speakers = _refine(segments, speakers.part(ranked[: max(heard, count.least)]))
    return unit(_agglomerate(speakers, _relative_similarities, count, config.threshold).sums)


def _refine(segments: Clusters, speakers: Clusters) -> Clusters:
    """By k-means, stopping short of a step that would leave a speaker with nothing."""
    for _ in range(3):
        moved = segments.grouped((segments.sums @ unit(speakers.sums).T).argmax(1))
        if len(moved.seconds) < len(speakers.seconds):
            break
        speakers = moved
    return speakers


def attribute(embeddings: Embeddings, centroids: np.ndarray) -> np.ndarray:
    """Activity (frames, speakers): the nearest centroid talks, and in an overlap the next too."""
    talking = embeddings.talking
    activity = np.zeros((len(talking), max(len(centroids), 1)), np.float32)
    if len(centroids) < 2:
        activity[:, 0] = talking[:, 0]
        return activity
    scores, frames = unit(embeddings.pooled) @ centroids.T, np.arange(len(talking))
    for chances in talking.T:
        nearest = scores.argmax(1)
        activity[frames, nearest] = chances
        scores[frames, nearest] = -np.inf
    return activity


def cluster(embeddings: Embeddings, config: ClusteringConfig, count: SpeakerCount) -> np.ndarray:
    """Each speaker's chance of talking in each frame of a whole recording."""
    segments = Clusters.joined(map(find_segments, _in_blocks(embeddings)))
    centroids = find_speakers(segments, config, count)
    return np.concatenate([attribute(block, centroids) for block in _in_blocks(embeddings)])
