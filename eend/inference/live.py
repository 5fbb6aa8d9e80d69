"""Diarize audio as it arrives, with the network and the clustering that whole recordings get.

At each step the network hears the last few seconds. A bounded number of each speaker's past
segments is clustered again, and the speakers found are matched to the labels already given out.
"""

import math
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path

import numpy as np
import soxr
import torch
from numpy.typing import ArrayLike

from eend.config import ClusteringConfig
from eend.errors import InputError
from eend.features.mel import LogMel
from eend.formats.audio import mono_blocks, stream_array
from eend.formats.audio_decoder import MAX_ARRAY_CHANNELS
from eend.formats.audio_pipe import open_pipe
from eend.formats.audio_source import AudioSource
from eend.formats.posteriors import Embeddings
from eend.frames import SUBSAMPLING
from eend.inference.blas import one_blas_thread
from eend.inference.clustering import SpeakerCount, attribute, find_speakers
from eend.inference.decoding import active_frames, runs
from eend.inference.diarization import Diarization
from eend.inference.embedding import embed_chunks, no_embeddings
from eend.inference.segments import Segments, find_segments
from eend.model.file import Model
from eend.scoring.assignment import best_pairs
from eend.turns import Turn

DEFAULT_LATENCY_S = 2.0
LATENCIES_S = 0.5, 30.0
_PAST_S = 3.5  # heard before the frames that are decided
_KEPT_FRAMES = 30  # are cut into segments for good at a time; they must lie within _PAST_S
_MOST_SEGMENTS = 100
_NEW_SPEAKER_S = 1.5  # of speech, before a new voice can have a label
_EXPECTING = 3.0  # multiplies the odds needed to merge, while fewer have spoken than were announced


class Stream:
    """Made by ``Diarizer.stream``. Steps fall at fixed samples, so block sizes do not matter."""

    def __init__(
        self,
        model: Model,
        device: torch.device,
        sample_rate: int,
        latency_s: float,
        count: SpeakerCount,
    ) -> None:
        if not LATENCIES_S[0] <= latency_s <= LATENCIES_S[1]:
            raise InputError(
                f"a latency of {latency_s} s: give from {LATENCIES_S[0]} to {LATENCIES_S[1]:g}"
            )
        stream_array([0.0], sample_rate, sample_rate)  # refuses a bad rate at once
        self._model, self._device, self._count = model, device, count
        self._mel, self._rate = LogMel(model.features), int(sample_rate)
        step_s = latency_s / 2
        self._step_samples, self._lookahead_s = int(step_s * self._rate), latency_s - step_s
        self._resampler = soxr.ResampleStream(self._rate, model.features.sample_rate, 1)
        self._waiting = np.zeros(0, np.float32)
        self._num_samples = 0  # of the input, up to the last step
        self._heard, self._first_heard = np.zeros(0, np.float32), 0  # the latter counts outputs
        self._decided = self._segmented = 0  # outputs returned, and outputs in the past segments
        self._past = find_segments(no_embeddings(model))
        self._past_labels, self._num_labels = np.zeros(0, int), 0  # -1 stands for no label yet
        self._is_flushed = False

    def push(self, samples: ArrayLike) -> list[Turn]:
        """Take the next samples, or frames x channels; returns the pieces of turns now final."""
        if self._is_flushed:
            raise InputError("this stream has been flushed; start another with stream()")
        self._waiting = np.concatenate([self._waiting, self._mono(samples)])
        turns = []
        while len(self._waiting) >= self._step_samples:
            block, self._waiting = np.split(self._waiting, [self._step_samples])
            turns += self._step(block)
        return turns

    def flush(self) -> list[Turn]:
        """End the stream, and return the rest."""
        if self._is_flushed:
            return []
        self._is_flushed = True
        return self._step(self._waiting)

    def _mono(self, samples: ArrayLike) -> np.ndarray:
        """Nothing may be guessed from one block, or the result would depend on where it ends."""
        try:
            shape = np.shape(samples)
        except ValueError as error:
            raise InputError("a block is not rows of one length; push one array") from error
        if 0 in shape:
            return np.zeros(0, np.float32)
        if len(shape) > 2 or (len(shape) == 2 and shape[1] > MAX_ARRAY_CHANNELS):
            raise InputError(
                f"a block of shape {tuple(shape)}: push (frames,) or (frames, channels)"
            )
        if "int32" in str(getattr(samples, "dtype", "")):
            raise InputError("a block of int32 does not show its full scale; push floats or int16")
        flat = samples.reshape(-1) if isinstance(samples, torch.Tensor) else np.ravel(samples)
        floats = np.concatenate([*stream_array(flat, self._rate, self._rate)])
        return floats.reshape(len(floats) // math.prod(shape[1:]), -1).mean(1)

    def _step(self, block: np.ndarray) -> list[Turn]:
        clock = self._mel.clock
        self._num_samples += len(block)
        resampled = self._resampler.resample_chunk(block, last=self._is_flushed)
        self._heard = np.concatenate([self._heard, resampled])
        now_s = self._num_samples / self._rate
        due = math.ceil((now_s - self._lookahead_s * (not self._is_flushed)) / clock.output_frame_s)
        if due <= self._decided or not len(self._heard):
            return []
        frames = torch.cat([*self._mel.stream([self._heard])])
        [embeddings] = embed_chunks(self._model, self._device, [frames])
        end = min(due - self._first_heard, len(embeddings.talking))
        new = slice(self._decided - self._first_heard, end)
        with one_blas_thread():
            active = self._decide(embeddings, new)
        turns = runs(active, self._decided, clock.output_frame_s, now_s)
        self._decided += len(active)
        dropped = max(0, self._decided - clock.to_output_frames(_PAST_S) - self._first_heard)
        self._heard = self._heard[dropped * SUBSAMPLING * clock.shift_samples :]
        self._first_heard += dropped
        return turns

    def _decide(self, embeddings: Embeddings, new: slice) -> np.ndarray:
        """Who talks in the new frames: (frames, labels given out so far)."""
        # Segments are kept once they are long enough; the later frames are cut again next time.
        first, known = self._segmented - self._first_heard, len(self._past)
        if new.stop - first >= _KEPT_FRAMES:
            kept = find_segments(embeddings.part(slice(first, new.stop)), self._segmented)
            self._past = Segments.joined([self._past, kept])
            self._segmented, first = self._first_heard + new.stop, new.stop
        latest = find_segments(embeddings.part(slice(first, None)), self._segmented)
        segments = Segments.joined([self._past, latest])
        speakers = find_speakers(segments, self._clustering(), SpeakerCount(1, self._count.most))
        activity = attribute(embeddings, speakers)
        active = active_frames(activity, self._model.decoding, self._mel.clock.output_frame_s)[new]
        labels = self._matched(speakers.labels[:known], active.sum(0) > 0)
        self._remember(speakers.labels[: len(self._past)], labels)
        return active @ (labels[:, None] == np.arange(self._num_labels))

    def _clustering(self) -> ClusteringConfig:
        """Nobody can be found before they have spoken, so the least count only moves the odds."""
        threshold = self._model.clustering.threshold
        odds = threshold / (1 - threshold)
        if self._num_labels < self._count.least:
            odds *= _EXPECTING
        return ClusteringConfig(odds / (1 + odds), _NEW_SPEAKER_S)

    def _matched(self, past_speakers: np.ndarray, talking: np.ndarray) -> np.ndarray:
        """Each speaker's label: the one that their past segments had, or if they talk a new one."""
        shared_s = np.ones((len(talking), self._num_labels + 1))  # from 1, so that all are matched
        seconds = self._past.seconds[: len(past_speakers)]
        np.add.at(shared_s, (past_speakers, self._past_labels), seconds)
        labels = np.full(len(talking), -1)
        for speaker, label in best_pairs(shared_s[:, :-1].tolist()):
            labels[speaker] = label
        for speaker in np.flatnonzero(talking & (labels < 0)).tolist():
            labels[speaker] = self._num_labels
            self._num_labels += 1
        return labels

    def _remember(self, past_speakers: np.ndarray, labels: np.ndarray) -> None:
        """Label the segments just kept, and forget the oldest of whoever has the most."""
        added = labels[past_speakers[len(self._past_labels) :]]
        self._past_labels = np.append(self._past_labels, added)
        while len(self._past) > _MOST_SEGMENTS:
            oldest = int((past_speakers == np.bincount(past_speakers).argmax()).argmax())
            self._past, past_speakers = self._past.without(oldest), np.delete(past_speakers, oldest)
            self._past_labels = np.delete(self._past_labels, oldest)


def diarize_pipe(
    path: Path, start: Callable[[int], Stream], channel: int | None
) -> Iterator[Diarization]:
    """The pieces of turns in standard input (``-``) or a named pipe, as soon as each is final."""
    with ExitStack() as stack:
        if str(path) == "-":
            source, file = AudioSource("stdin", "standard input"), sys.stdin.buffer
        else:
            source, file = AudioSource.from_file(path), stack.enter_context(path.open("rb"))
        decoder = stack.enter_context(open_pipe(source, file.fileno()))
        stream = start(decoder.rate)
        for block in chain(mono_blocks(decoder, decoder.rate, channel), [None]):
            if pieces := stream.flush() if block is None else stream.push(block):
                yield Diarization(pieces, source.name)
