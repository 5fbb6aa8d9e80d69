"""Work on the audio of many recordings: going past a bad one, and writing decoded copies."""

import logging
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar

import numpy as np
from tqdm import tqdm

from eend.datadir.directory import DataDir
from eend.errors import InputError
from eend.formats.atomic import file_stem
from eend.formats.audio import measure_audio, mix_channels, read_audio
from eend.formats.audio_output import audio_writer, write_audio

logger = logging.getLogger(__name__)

Result = TypeVar("Result")

_MOST_NAMED = 20
_QUICK_TO_READ = (".wav", ".flac", ".sph")


def each_recording(names: Collection[str], work: Callable[[str], Result]) -> dict[str, Result]:
    """The results of those that succeed. Each failure is logged, in one line."""
    results = {}
    failures = 0
    for name in tqdm(names, unit="recording", delay=2, leave=False, disable=None):
        try:
            results[name] = work(name)
        except InputError as error:
            failures += 1
            if failures <= _MOST_NAMED:
                logger.error("%s", error)
    if failures > _MOST_NAMED:
        logger.error("%d more recordings failed", failures - _MOST_NAMED)
    return results


def copy_path(directory: Path, recording: str, suffix: str = ".flac") -> Path:
    """Where a data directory keeps the audio that was written for one of its recordings."""
    return directory.absolute() / "audio" / f"{file_stem(recording)}{suffix}"


def unpack(
    data: DataDir, dest: Path, rate: int, num_threads: int
) -> tuple[dict[str, str], dict[str, float]]:
    """Decode commands and lossy files into ``dest``. Returns each recording's path and length."""

    def place(recording: str) -> tuple[str, float]:
        audio = data.audio(recording)
        if not audio.is_command and audio.location.lower().endswith(_QUICK_TO_READ):
            return str(Path(audio.location).absolute()), measure_audio(audio).duration_s
        samples = read_audio(audio, rate)
        path = copy_path(dest, recording, ".wav")
        write_audio(path, samples / max(1, np.abs(samples).max()), rate)
        return str(path), len(samples) / rate

    with ThreadPoolExecutor(num_threads) as pool:
        placed = dict(zip(data.wavs, pool.map(place, data.wavs), strict=True))
    wavs = {name: path for name, (path, _) in placed.items()}
    return wavs, {name: length_s for name, (_, length_s) in placed.items()}


def write_mix(path: Path, blocks: Iterable[np.ndarray], rate: int) -> float:
    """Write the mean of the channels in blocks of frames x channels. Returns its seconds."""
    with audio_writer(path, rate, 1) as file:
        for block in blocks:
            file.write(mix_channels(block))
        return float(file.frames / rate)


def side_by_side(streams: Sequence[Iterator[np.ndarray]]) -> Iterator[np.ndarray]:
    """Join the channels of streams of frames x channels. One that ends early goes on as silence."""
    waiting = [np.empty((0, 1), np.float32) for _ in streams]
    while True:
        waiting = [
            rest if len(rest) else next(stream, rest)
            for rest, stream in zip(waiting, streams, strict=True)
        ]
        count = min(filter(None, map(len, waiting)), default=0)
        if not count:
            return
        yield np.hstack(
            [
                rest[:count] if len(rest) else np.zeros((count, rest.shape[1]), np.float32)
                for rest in waiting
            ]
        )
        waiting = [rest[count:] for rest in waiting]
