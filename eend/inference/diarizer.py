"""Who spoke when, from Python."""

import io
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

import numpy as np
import torch
from numpy.typing import ArrayLike

from eend.allocator import reuse_small_blocks
from eend.bundled import BUNDLED_MODEL
from eend.errors import InputError
from eend.features.mel import LogMel
from eend.formats.audio import mono_blocks, resample_blocks
from eend.formats.audio_decoder import Decoder, open_array, open_audio
from eend.formats.audio_source import AudioSource
from eend.formats.posteriors import Posteriors
from eend.inference.blas import one_blas_thread
from eend.inference.channels import diarize_channels
from eend.inference.clustering import SpeakerCount, cluster
from eend.inference.decoding import active_frames, decode, override, runs, speaker_count
from eend.inference.diarization import Diarization
from eend.inference.embedding import embed_recording
from eend.inference.live import DEFAULT_LATENCY_S, Stream
from eend.inference.tracking import track_speakers
from eend.model.file import load_model
from eend.model.hardware import choose_device
from eend.turns import Interval

Audio = str | os.PathLike[str] | bytes | IO[bytes] | ArrayLike

_ANY_COUNT = SpeakerCount()
_IMPORTING_PROCESS = os.getpid()


class Diarizer:
    """A loaded model: the bundled one, or one from the recipe.

    ``threshold`` and ``median`` replace those in the model file. Bad input raises ``InputError``.
    Threads may share one, and so may forked processes if it computes on the CPU.

    >>> for start_s, end_s, speaker in Diarizer()("call.wav"): ...
    """

    def __init__(
        self,
        model: str | os.PathLike[str] | None = None,
        *,
        device: str = "auto",
        threshold: float | None = None,
        median: int | None = None,
    ) -> None:
        _prepare_forked_process()
        loaded = load_model(BUNDLED_MODEL if model is None else Path(model))
        self.decoding = override(loaded.decoding, threshold, median)
        self.sample_rate = loaded.features.sample_rate
        self.device = choose_device(str(device))
        self._model, self._mel = replace(loaded, decoding=self.decoding), LogMel(loaded.features)
        loaded.network.prepare_for_inference(self.device)
        reuse_small_blocks()

    def __call__(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        per_channel: bool = False,
        num_speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
    ) -> Diarization:
        """The turns in a file, its bytes, a file object, or samples with their ``sample_rate``.

        Channels are mixed, unless ``channel``, counted from 1, picks one, or ``per_channel`` says
        that each holds one speaker. The number of speakers is found unless it is given or bounded.
        """
        count = self.speaker_count(num_speakers, min_speakers, max_speakers)
        if per_channel and (channel is not None or count != _ANY_COUNT):
            raise InputError("per_channel takes each channel for one speaker; leave the rest out")
        with _open(audio, sample_rate) as decoder:
            return (
                diarize_channels(decoder) if per_channel else self.diarize(decoder, channel, count)
            )

    def posteriors(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        num_speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
    ) -> Posteriors:
        """Each speaker's chance of talking in each frame."""
        count = self.speaker_count(num_speakers, min_speakers, max_speakers)
        with _open(audio, sample_rate) as decoder:
            blocks = mono_blocks(decoder, self.sample_rate, channel)
            return self.posteriors_of(decoder.source.name, blocks, count)

    def stream(
        self,
        sample_rate: int,
        latency_s: float = DEFAULT_LATENCY_S,
        *,
        num_speakers: int | None = None,
        min_speakers: int | None = None,
        max_speakers: int | None = None,
    ) -> Stream:
        """For live audio: ``push`` samples as they come, and ``flush`` at the end."""
        if self._model.network.config.output != "embedding":
            raise InputError(
                "live audio needs a model with the embedding output, such as the bundled"
            )
        _prepare_forked_process(self.device)
        count = self.speaker_count(num_speakers, min_speakers, max_speakers)
        return Stream(self._model, self.device, sample_rate, latency_s, count)

    def speaker_count(self, exact: int | None, least: int | None, most: int | None) -> SpeakerCount:
        return speaker_count(self._model.network.config, exact, least, most)

    def diarize(
        self, decoder: Decoder, channel: int | None = None, count: SpeakerCount = _ANY_COUNT
    ) -> Diarization:
        """The turns in a recording that is open."""
        blocks = mono_blocks(decoder, self.sample_rate, channel)
        posteriors = self.posteriors_of(decoder.source.name, blocks, count)
        turns = decode(posteriors, self.decoding)
        return Diarization.found_in(decoder.source, turns, posteriors.duration_s)

    def find_speech(self, blocks: Iterable[np.ndarray], rate: int) -> list[Interval]:
        """Where anybody talks, in blocks of mono samples at any rate."""
        resampled = resample_blocks(blocks, rate, self.sample_rate)
        found = self.posteriors_of("", resampled, SpeakerCount(1, 1))
        anybody = found.activity.max(1, keepdims=True)
        active = active_frames(anybody, replace(self.decoding, min_pause_s=0), found.frame_s)
        return [turn[:2] for turn in runs(active, 0, found.frame_s, found.duration_s)]

    def posteriors_of(
        self, recording: str, blocks: Iterable[np.ndarray], count: SpeakerCount = _ANY_COUNT
    ) -> Posteriors:
        """From blocks of mono samples at the model's rate."""
        _prepare_forked_process(self.device)
        num_samples = 0

        def counted() -> Iterator[np.ndarray]:
            nonlocal num_samples
            for block in blocks:
                num_samples += len(block)
                yield block

        model, frames, embeddings = self._model, self._mel.stream(counted()), None
        if model.network.config.output == "embedding":
            embeddings = embed_recording(model, self.device, frames)
            with one_blas_thread():
                activity = cluster(embeddings, model.clustering, count)
        else:
            activity = track_speakers(model, self.device, frames)
        frame_s, duration_s = self._mel.clock.output_frame_s, num_samples / self.sample_rate
        return Posteriors(recording, activity, frame_s, duration_s, embeddings)


def _prepare_forked_process(device: torch.device | None = None) -> None:
    """A fork copies neither torch's threads, for which the child would wait for ever, nor CUDA."""
    if os.getpid() == _IMPORTING_PROCESS:
        return
    if device is not None and device.type == "cuda" and torch.cuda._is_in_bad_fork():
        raise InputError(
            "a forked process cannot use its parent's GPU; "
            "use threads, or multiprocessing.get_context('spawn')"
        )
    torch.set_num_threads(1)


@contextmanager
def _open(audio: Any, sample_rate: int | None) -> Iterator[Decoder]:
    if isinstance(audio, str | os.PathLike):
        source = AudioSource.from_file(audio)
    elif isinstance(audio, bytes | bytearray):
        source = AudioSource("audio", "bytes", stream=io.BytesIO(audio))
    elif hasattr(audio, "read"):
        source = AudioSource.from_stream(audio)
    elif sample_rate is None:
        raise InputError("an array needs its rate; call diarizer(samples, sample_rate)")
    else:
        yield open_array(audio, sample_rate)
        return
    if sample_rate is not None:
        raise source.error(
            "a file has its own rate; leave sample_rate out, or pass bare samples as an array"
        )
    with open_audio(source) as decoder:
        yield decoder
