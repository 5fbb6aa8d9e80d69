"""The segments that are clustered: a second or two in which one person talks alone.

A segment is described twice. Its embedding is trained to ignore the microphone and the room. Its
mean spectrum keeps them, and within one recording they help to tell alike voices apart.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from eend.formats.posteriors import Embeddings

SEGMENT_FRAMES = 20
FEWEST_SEGMENT_FRAMES = 3
_CHANGE_COSINE = 0.85  # pooled embeddings that are less alike than this mark a change of speaker
_FRAME_S = 0.1
_SHRINKAGE, _PRIOR_FRAMES = 0.25, 10


def unit(vectors: np.ndarray) -> np.ndarray:
    vectors = vectors.astype(np.float32)
    return vectors / (np.sqrt(np.einsum("...i,...i", vectors, vectors))[..., None] + 1e-9)


def neighbour_cosines(embeddings: Embeddings) -> np.ndarray:
    """Between each frame's pooled embedding and the next one's."""
    pooled = unit(embeddings.pooled)
    return np.einsum("ti,ti->t", pooled[1:], pooled[:-1])


@dataclass(frozen=True)
class Segments:
    """In order of time. ``spans`` has each one's first frame and the frame after its last.

    ``scatter`` sums the outer products of the frames' spectra around their segments' means, and
    has ``degrees`` degrees of freedom.
    """

    spans: np.ndarray
    embeddings: np.ndarray
    spectra: np.ndarray
    scatter: np.ndarray
    degrees: int

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def seconds(self) -> np.ndarray:
        return (self.spans[:, 1] - self.spans[:, 0]).astype(np.float32) * _FRAME_S

    @classmethod
    def joined(cls, parts: Iterable["Segments"]) -> "Segments":
        parts = list(parts)
        rows = ((part.spans, part.embeddings, part.spectra) for part in parts)
        spans, embeddings, spectra = map(np.concatenate, zip(*rows, strict=True))
        scatter = np.sum([part.scatter for part in parts], 0)
        return cls(spans, embeddings, spectra, scatter, sum(part.degrees for part in parts))

    def without(self, index: int) -> "Segments":
        """The scatter keeps what the segment added to it."""
        rows = (np.delete(each, index, 0) for each in (self.spans, self.embeddings, self.spectra))
        spans, embeddings, spectra = rows
        return replace(self, spans=spans, embeddings=embeddings, spectra=spectra)

    def whitening(self) -> np.ndarray:
        """The matrix that whitens the spectra within segments, to a total variance of 1.

        What varies within a segment is mostly the words, so this leaves the voice and the channel.
        """
        size, degrees = len(self.scatter), self.degrees + 1
        covariance = self.scatter / degrees
        ridge = (_SHRINKAGE + _PRIOR_FRAMES / degrees) * np.trace(covariance) / size + 1e-6
        matrix = np.linalg.inv(np.linalg.cholesky(covariance + ridge * np.eye(size))).T
        variance = size - ridge * np.square(matrix).sum()
        return (matrix / np.sqrt(max(variance, 1))).astype(np.float32)


def find_segments(embeddings: Embeddings, first_frame: int = 0) -> Segments:
    """Cut the stretches in which one voice talks alone into parts of about ``SEGMENT_FRAMES``."""
    is_alone = embeddings.talking[:, 0] - embeddings.talking[:, 1] > 0.5
    changes = (neighbour_cosines(embeddings) < _CHANGE_COSINE) | np.diff(is_alone)
    spans: list[tuple[int, int]] = []
    for start, end in pairwise([0, *(np.flatnonzero(changes) + 1).tolist(), len(is_alone)]):
        if end - start >= FEWEST_SEGMENT_FRAMES and is_alone[start]:
            count = max(1, round((end - start) / SEGMENT_FRAMES))
            spans += pairwise(start + (end - start) * n // count for n in range(count + 1))
    edges = np.array(spans, int).reshape(-1, 2)
    frames, sizes = [frame for span in spans for frame in range(*span)], edges[:, 1] - edges[:, 0]
    firsts, spectrum = sizes.cumsum() - sizes, embeddings.spectrum[frames].astype(np.float32)
    voices = unit(np.add.reduceat(embeddings.local[frames].astype(np.float32), firsts))
    spectra = np.add.reduceat(spectrum, firsts) / sizes[:, None].astype(np.float32)
    deviations = spectrum - spectra.repeat(sizes, 0)
    scatter = (deviations.T @ deviations).astype(np.float64)
    return Segments(edges + first_frame, voices, spectra, scatter, len(frames) - len(spans))
