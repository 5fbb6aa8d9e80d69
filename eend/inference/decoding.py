"""From posteriors to turns."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eend.config import ClusteringConfig, DecodingConfig, ModelConfig
from eend.errors import InputError
from eend.formats.posteriors import Posteriors
from eend.formats.settings import build
from eend.inference.clustering import SpeakerCount, cluster_each_way
from eend.turns import Turn


def override(config: DecodingConfig, threshold: float | None, median: int | None) -> DecodingConfig:
    given = {"threshold": threshold, "median": median}
    changes = {name: value for name, value in given.items() if value is not None}
    return build(DecodingConfig, vars(config) | changes, "decoding")


def speaker_count(
    model: ModelConfig, exact: int | None, least: int | None, most: int | None
) -> SpeakerCount:
    """The user's bounds on the number of speakers, which only clustering can keep to."""
    count = SpeakerCount.from_options(exact, least, most)
    if model.output != "embedding" and (count.least > 1 or count.most < model.num_speakers):
        raise InputError(
            f"this model finds up to {model.num_speakers} speakers, and cannot be told how many; "
            "leave the number out, or use the bundled model"
        )
    return count


def clustered(
    posteriors: Posteriors, ways: Sequence[ClusteringConfig], count: SpeakerCount
) -> list[Posteriors]:
    """With the activity that each of these settings finds in the embeddings, if there are any."""
    if posteriors.embeddings is None:
        return [posteriors] * len(ways)
    activities = cluster_each_way(posteriors.embeddings, ways, count)
    return [replace(posteriors, activity=activity) for activity in activities]


def active_frames(activity: np.ndarray, config: DecodingConfig, frame_s: float) -> np.ndarray:
    """Threshold and median-filter each speaker's activity, and close their short pauses."""
    half, longest = config.median // 2, round(config.min_pause_s / frame_s) - 1
    active = np.zeros(activity.shape, bool)
    for chances, column in zip(activity.T, active.T, strict=True) if len(activity) else ():
        counts = np.pad(chances > config.threshold, (half + 1, half), "edge").cumsum()
        column[:] = counts[config.median :] - counts[: -config.median] > half
        talking = np.flatnonzero(column)
        gaps = np.diff(talking) - 1
        for index in np.flatnonzero((gaps > 0) & (gaps <= longest)):
            column[talking[index] : talking[index + 1]] = True
    return active


def runs(active: np.ndarray, first_frame: int, frame_s: float, duration_s: float) -> list[Turn]:
    """The turns in (frames, speakers), in order of time. Speakers are numbered by column."""
    last_s = int(duration_s * 1000 + 1e-6) / 1000
    turns = []
    for number, column in enumerate(active.T, 1):
        edges = np.flatnonzero(np.diff(column, prepend=False, append=False)) + first_frame
        times_s = [min(round(edge * frame_s, 3), last_s) for edge in edges.tolist()]
        spans = zip(times_s[::2], times_s[1::2], strict=True)
        turns += [Turn(start, end, f"speaker{number}") for start, end in spans if end > start]
    return sorted(turns)


def decode(posteriors: Posteriors, config: DecodingConfig) -> list[Turn]:
    """Turns in order of time. Speakers are numbered in the order in which they first talk."""
    active = active_frames(posteriors.activity, config, posteriors.frame_s)
    order = sorted(np.flatnonzero(active.any(0)), key=lambda speaker: active[:, speaker].argmax())
    return runs(active[:, order], 0, posteriors.frame_s, posteriors.duration_s)
