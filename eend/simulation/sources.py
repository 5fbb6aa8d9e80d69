"""The audio that a simulation is made of, read when it is wanted."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import groupby

import numpy as np

from eend.datadir.directory import DataDir
from eend.datadir.validation import MAX_OVERRUN_S
from eend.formats.audio import is_plain, read_audio, span_reader
from eend.frames import to_samples
from eend.simulation.generated import generate

Part = tuple[str, float, float]  # recording, start and length in seconds
_Read = Callable[[int, int], np.ndarray]
_CACHE_BYTES = 1 << 30
_MOST_OVERRUN_S = 2 * MAX_OVERRUN_S  # what validation allows, and a margin


class Sources:
    """Plain files are read in part. Others are decoded whole, and the latest kept in memory."""

    def __init__(self, data: DataDir, rate: int) -> None:
        self.data, self.rate = data, rate
        self._plain: dict[str, bool] = {}
        self._cache: dict[str, np.ndarray] = {}
        self._cached_bytes = 0

    def whole(self, recording: str) -> np.ndarray:
        samples = self._cache.pop(recording, None)
        if samples is None:
            samples = self._decode(recording)
            self._cached_bytes += samples.nbytes
            while self._cached_bytes > _CACHE_BYTES and self._cache:
                self._cached_bytes -= self._cache.pop(next(iter(self._cache))).nbytes
        self._cache[recording] = samples
        return samples

    def read(self, parts: Iterable[Part]) -> list[np.ndarray]:
        """The samples of each part. What lies just outside its recording is silence."""
        pieces = []
        for recording, group in groupby(parts, lambda part: part[0]):
            spans = [(to_samples(at, self.rate), to_samples(n, self.rate)) for _, at, n in group]
            with self._reader(recording) as read:
                first, last = min(at for at, _ in spans), max(at + n for at, n in spans)
                if last - first <= 2 * sum(n for _, n in spans):  # close together: read once
                    block = self._padded(recording, read, first, last - first)
                    pieces += [block[at - first :][:n] for at, n in spans]
                else:
                    pieces += [self._padded(recording, read, *span) for span in spans]
        return pieces

    def joined(self, parts: Iterable[Part]) -> np.ndarray:
        return np.concatenate(self.read(parts))

    def _decode(self, recording: str) -> np.ndarray:
        return read_audio(self.data.audio(recording), self.rate)

    def _is_plain(self, recording: str) -> bool:
        return is_plain(self.data.audio(recording), self.rate)

    def _padded(self, recording: str, read: _Read, start: int, length: int) -> np.ndarray:
        before = min(max(-start, 0), length)
        inside = read(start + before, length - before)
        after = length - before - len(inside)
        if after > _MOST_OVERRUN_S * self.rate:
            problem = f"ends before {(start + length) / self.rate:g} s; correct its segments"
            raise self.data.audio(recording).error(problem)
        return np.pad(inside, (before, after)) if before or after else inside

    @contextmanager
    def _reader(self, recording: str) -> Iterator[_Read]:
        if recording not in self._plain:
            self._plain[recording] = self._is_plain(recording)
        if self._plain[recording]:
            with span_reader(self.data.audio(recording)) as read:
                yield read
        else:
            yield lambda start, length: self.whole(recording)[start : start + length]


class GeneratedSources(Sources):
    """The sounds of ``eend.simulation.generated``, in place of recordings."""

    def _decode(self, recording: str) -> np.ndarray:
        return generate(recording, self.rate)

    def _is_plain(self, recording: str) -> bool:
        return False
