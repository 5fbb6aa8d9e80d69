"""Who spoke when, from Python."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import torch
from numpy.typing import ArrayLike

from eend.bundled import BUNDLED_MODEL
from eend.errors import InputError
from eend.formats.audio import mono_blocks
from eend.formats.audio_decoder import Decoder, open_array, open_audio
from eend.formats.audio_source import AudioSource
from eend.formats.posteriors import Posteriors
from eend.inference.channels import diarize_channels
from eend.inference.decoding import decode, override
from eend.inference.diarization import Diarization
from eend.inference.tracking import Tracker
from eend.model.file import load_model
from eend.model.hardware import choose_device

Audio = str | os.PathLike[str] | bytes | IO[bytes] | ArrayLike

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
        self.tracker = Tracker(loaded, self.device)

    def __call__(
        self,
        audio: Audio,
        sample_rate: int | None = None,
        *,
        channel: int | None = None,
        per_channel: bool = False,
    ) -> Diarization:
        """The turns in a file, its bytes, a file object, or samples with their ``sample_rate``.

        Channels are mixed, unless ``channel``, counted from 1, picks one, or ``per_channel`` says
        that each holds one speaker.
        """
        if per_channel and channel is not None:
            raise InputError("per_channel uses every channel; leave channel out")
        with _open(audio, sample_rate) as decoder:
            return diarize_channels(decoder) if per_channel else self.diarize(decoder, channel)

    def posteriors(
        self, audio: Audio, sample_rate: int | None = None, *, channel: int | None = None
    ) -> Posteriors:
        """Each speaker's chance of talking in each frame."""
        with _open(audio, sample_rate) as decoder:
            return self._posteriors(decoder, channel)

    def diarize(self, decoder: Decoder, channel: int | None = None) -> Diarization:
        """The turns in a recording that is open."""
        posteriors = self._posteriors(decoder, channel)
        turns = decode(posteriors, self.decoding)
        return Diarization.found_in(decoder.source, turns, posteriors.duration_s)

    def _posteriors(self, decoder: Decoder, channel: int | None) -> Posteriors:
        _prepare_forked_process(self.device)
        blocks = mono_blocks(decoder, self.sample_rate, channel)
        return self.tracker.posteriors(decoder.source.name, blocks)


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
