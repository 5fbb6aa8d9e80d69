"""Who is who: cluster a recording's segments by speaker, and give each frame its speakers.

k-means makes more clusters than there are speakers. The pairs most likely to be one speaker are
merged for as long as that is likely enough, with k-means in between. Time grows linearly.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eend.config import ClusteringConfig
from eend.errors import InputError
from eend.formats.posteriors import Embeddings
from eend.inference.merging import (
    EMBEDDING_SCALE,
    MOST_SPECTRAL_DISTANCE,
    Clusters,
    same_speaker_log_odds,
    squared_distances,
)
from eend.inference.segments import (
    FEWEST_SEGMENT_FRAMES,
    Segments,
    find_segments,
    neighbour_cosines,
    unit,
)
from eend.limits import MAX_CLUSTERED_SPEAKERS

_FRAMES_AT_ONCE = 4096
_FIRST_CLUSTERS, _MOST_FIRST_CLUSTERS = 2.0, 150  # the former times the root of the segments
_COPY_DISTANCE, _MOST_COMPARED = 0.045, 2000  # the former for segments of 2 s
_TELLING_SEGMENT_S = 0.95  # shorter ones, such as "yes" or a laugh, show no new speaker
_SMOOTHING_FRAMES = 15
_FRAME_DECAY, _PAUSE_DECAY, _CHANGE_DECAY = 0.12, 0.5, 12.0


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


class Speakers(NamedTuple):
    """``labels`` has each segment's speaker; the centroids are those of the speakers' segments."""

    labels: np.ndarray
    embeddings: np.ndarray
    whitened_spectra: np.ndarray
    whitening: np.ndarray


def _spectral_costs(products: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """From whitened spectra's products with the centres: how much further each is than the nearest.

    The costs are halves of squared distances.
    """
    costs = np.square(centres).sum(1) / 2 - products
    return np.minimum(costs - costs.min(1, keepdims=True), MOST_SPECTRAL_DISTANCE / 2)


def _count_copies(spectra: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """How often each segment is heard, as a recorded message or a jingle is; at least once.

    A copy adds no evidence. Counted in full, any odd sound that recurs would pass for a speaker.
    In a long recording the count is estimated from a sample.
    """
    sample = np.random.default_rng(0).permutation(len(seconds))[:_MOST_COMPARED]
    others = np.zeros(len(seconds), np.float32)
    for rows in np.array_split(np.arange(len(seconds)), -(-len(seconds) // _MOST_COMPARED) * 2):
        limits = _COPY_DISTANCE * (1 / seconds[rows, None] + 1 / seconds[sample])
        is_copy = squared_distances(spectra[rows], spectra[sample]) < limits
        others[rows] = (is_copy & (rows[:, None] != sample)).sum(1)
    return 1 + others * (len(seconds) / len(sample))


def _renumbered(labels: np.ndarray) -> np.ndarray:
    return (np.bincount(labels) > 0).cumsum()[labels] - 1


class _Recording:
    """A recording's segments, and the steps that regroup them. Each step returns new labels."""

    def __init__(self, segments: Segments, count: SpeakerCount) -> None:
        self.count, self.whitening = count, segments.whitening()
        self.embedding_size, seconds = segments.embeddings.shape[1], segments.seconds
        self.embeddings = EMBEDDING_SCALE * segments.embeddings
        self.spectra = segments.spectra @ self.whitening
        points = np.hstack([self.embeddings, self.spectra])
        weights = seconds / _count_copies(self.spectra, seconds)
        self.segments = Clusters(points * weights[:, None], weights, weights * seconds)
        self.lengths_s = seconds
        runs_on = segments.spans[1:, 0] == segments.spans[:-1, 1]
        self.joins = runs_on * np.minimum(weights[1:], weights[:-1]).clip(max=1)  # with the next

    def first_labels(self) -> np.ndarray:
        """Each seed is the segment that is longest and least like the seeds before it."""
        seconds, distinct = self.lengths_s, (self.segments.seconds / self.lengths_s).sum()
        # Between single segments, angles around the recording's mean are steadier than distances.
        centred = self.spectra - np.average(self.spectra, 0, seconds)
        directions = unit(np.hstack([self.embeddings, unit(centred)]))
        size = min(round(_FIRST_CLUSTERS * distinct**0.5) + 2, _MOST_FIRST_CLUSTERS)
        labels, distances = np.zeros(len(seconds), int), np.full(len(seconds), 3.0)
        for label in range(min(max(size, 2 * self.count.least), len(seconds))):
            to_seed = 1 - directions @ directions[(distances * seconds).argmax()]
            labels[to_seed < distances] = label
            distances = np.minimum(distances, to_seed)
        return _renumbered(labels)

    def _nearest(self, centroids: np.ndarray) -> np.ndarray:
        voices, centres = np.split(centroids, [self.embedding_size], 1)
        costs = np.square(voices).sum(1) / 2 - self.embeddings @ voices.T
        return (costs + _spectral_costs(self.spectra @ centres.T, centres)).argmin(1)

    def refined(self, labels: np.ndarray) -> np.ndarray:
        """One step of k-means, unless it would leave too few clusters."""
        moved = _renumbered(self._nearest(self.segments.grouped(labels).centroids()))
        return moved if moved.max() >= min(self.count.least - 1, labels.max()) else labels

    def merged(self, labels: np.ndarray, threshold: float) -> np.ndarray:
        """With up to a quarter fewer clusters. Each takes part in one merge at most."""
        size, least_log_odds = labels.max() + 1, np.log(threshold / (1 - threshold))
        joins = np.bincount(labels[:-1] * size + labels[1:], self.joins, size**2).reshape(size, -1)
        clusters, groups = self.segments.grouped(labels), np.arange(size)
        log_odds = same_speaker_log_odds(clusters, joins + joins.T, self.embedding_size)
        for done in range(size - max(size * 3 // 4, self.count.least)):
            pair = kept, gone = divmod(int(log_odds.argmax()), size)
            if log_odds[pair] < least_log_odds and (done or size <= self.count.most):
                break
            groups[gone] = kept
            log_odds[[kept, gone]] = log_odds[:, [kept, gone]] = -np.inf
        return _renumbered(groups)[labels]

    def without_brief(self, labels: np.ndarray, least_s: float) -> np.ndarray:
        """The segments of clusters with too little speech go to the nearest of the others."""
        clusters = self.segments.grouped(labels)
        is_telling = self.lengths_s > _TELLING_SEGMENT_S
        telling_s = np.bincount(labels, self.segments.seconds * is_telling)
        size = max((telling_s >= least_s).sum(), self.count.least)
        kept = np.lexsort([-clusters.seconds, -telling_s])[:size]
        nearest = kept[self._nearest(clusters.centroids()[kept])]
        return _renumbered(np.where(np.isin(labels, kept), labels, nearest))


def find_speakers(segments: Segments, config: ClusteringConfig, count: SpeakerCount) -> Speakers:
    """There are fewer than asked for only if segments run out."""
    if not len(segments):
        return Speakers(np.zeros(0, int), segments.embeddings, segments.spectra, segments.scatter)
    recording = _Recording(segments, count)
    labels = recording.refined(recording.first_labels())
    while True:
        labels = recording.refined(labels)
        fewer = recording.merged(labels, config.threshold)
        if fewer.max() == labels.max():
            fewer = recording.without_brief(labels, config.min_speaker_s)
        if fewer.max() == labels.max():
            break
        labels = fewer
    centroids = recording.segments.grouped(labels).centroids()
    embeddings, spectra = np.split(centroids, [recording.embedding_size], 1)
    return Speakers(labels, unit(embeddings), spectra, recording.whitening)


def _mean_over_turn(scores: np.ndarray, embeddings: Embeddings) -> np.ndarray:
    """A running mean over speech, which fades with distance, in pauses and at changes of voice."""
    anybody, several = embeddings.talking.T
    decays = _PAUSE_DECAY * (1 - anybody[1:]) + _CHANGE_DECAY * (1 - neighbour_cosines(embeddings))
    reach = np.append(0, _FRAME_DECAY + decays).cumsum()[: len(scores), None]
    weighted = np.c_[scores, np.ones_like(anybody)] * (anybody - several / 2)[:, None]
    sums = weighted.copy()
    for lag in range(1, _SMOOTHING_FRAMES):
        fading = np.exp(reach[:-lag] - reach[lag:], dtype=np.float32)
        sums[lag:] += fading * weighted[:-lag]
        sums[:-lag] += fading * weighted[lag:]
    return sums[:, :-1] / (sums[:, -1:] + 2)  # where little is heard, the scores count for less


def attribute(embeddings: Embeddings, speakers: Speakers) -> np.ndarray:
    """Activity (frames, speakers): the nearest speaker talks, and in an overlap the next too."""
    talking, centres = embeddings.talking, speakers.whitened_spectra
    activity = np.zeros((len(talking), max(len(centres), 1)), np.float32)
    if len(centres) < 2:
        activity[:, 0] = talking[:, 0]
        return activity
    costs = _spectral_costs(embeddings.spectrum @ (speakers.whitening @ centres.T), centres)
    scores = EMBEDDING_SCALE**2 * unit(embeddings.pooled) @ speakers.embeddings.T
    scores -= _mean_over_turn(costs, embeddings)
    frames = np.arange(len(talking))
    for chances in talking.T:
        nearest = scores.argmax(1)
        activity[frames, nearest] = chances
        scores[frames, nearest] = -np.inf
    return activity


def cluster(embeddings: Embeddings, config: ClusteringConfig, count: SpeakerCount) -> np.ndarray:
    """Each speaker's chance of talking in each frame of a whole recording."""
    [activity] = cluster_each_way(embeddings, [config], count)
    return activity


def cluster_each_way(
    embeddings: Embeddings, configs: Iterable[ClusteringConfig], count: SpeakerCount
) -> Iterator[np.ndarray]:
    """``cluster`` under each of these settings, with their common work done once."""
    starts = range(0, max(len(embeddings.talking), 1), _FRAMES_AT_ONCE)
    blocks = [embeddings.part(slice(start, start + _FRAMES_AT_ONCE)) for start in starts]
    segments = Segments.joined(map(find_segments, blocks, starts))
    found: dict[bytes, np.ndarray] = {}
    for config in configs:
        speakers = find_speakers(segments, config, count)
        if (key := speakers.labels.tobytes()) not in found:
            found[key] = np.concatenate([attribute(block, speakers) for block in blocks])
            if len(speakers.embeddings) <= count.least:
                _keep_everybody(found[key], embeddings, segments, speakers)
        yield found[key]


def _keep_everybody(
    activity: np.ndarray, embeddings: Embeddings, segments: Segments, speakers: Speakers
) -> None:
    """A speaker who was asked for, and has next to no frames, keeps their own segments."""
    for speaker in np.flatnonzero((activity > 0.5).sum(0) < FEWEST_SEGMENT_FRAMES):
        for start, end in segments.spans[speakers.labels == speaker]:
            activity[start:end] = 0
            activity[start:end, speaker] = embeddings.talking[start:end, 0]
