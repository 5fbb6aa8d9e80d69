"""Speech activity on channels that each hold one speaker, with the others' echo discounted.

Speech is first found on each channel alone: by a network, or where the level stands clear of the
noise floor. The echo rule then keeps only what also stands clear of the echo that the other
channels would cause at that time. All levels are in dB, and all thresholds are relative.
"""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from itertools import permutations
from typing import IO

import numpy as np
from scipy import ndimage, signal

from eend.formats.audio_decoder import BLOCK_SAMPLES
from eend.formats.audio_source import AudioSource
from eend.turns import Interval, merge_intervals

SpeechFinder = Callable[[Iterable[np.ndarray], int], Iterable[Interval]]
"""From one side's blocks and their rate to its speech, in seconds. It may include echo."""

FRAME_S = 0.01
MAX_PAUSE_S = 0.3
MIN_SPEECH_S = 0.15
PADDING_S = 0.05

_HIGH_PASS_HZ = 150
_SILENCE_DB = -90.0
_FLOOR_FRAMES = 1000
_START_OVER_FLOOR_DB, _HOLD_OVER_FLOOR_DB = 15.0, 8.0
_START_UNDER_SPEECH_DB, _HOLD_UNDER_SPEECH_DB = 18.0, 35.0
_FOUND_HOLD_UNDER_SPEECH_DB = 45.0
_MIN_LOUD_FRAMES = 5
_MAX_ECHO_DELAY_FRAMES = 80
_LOUDEST_ECHO_DB = -3.0
_MIN_ECHO_CORRELATION = 0.2
_START_OVER_ECHO_DB, _HOLD_OVER_ECHO_DB = 9.0, 3.0
_ECHO_TAIL_FRAMES, _ECHO_DECAY_DB = 30, 1.0


def detect_speech(
    source: AudioSource,
    blocks: Iterable[np.ndarray],
    rate: int,
    find_speech: SpeechFinder | None = None,
) -> tuple[list[list[Interval]], float]:
    """Each channel's speech and the length in seconds, from blocks of frames x channels.

    ``find_speech`` takes the place of the noise floor in saying where speech may be.
    """
    hop = round(rate * FRAME_S)
    found: list[list[Interval]] = []
    if find_speech:
        blocks = _finding_speech(blocks, rate, find_speech, found)
    levels, num_samples = _levels(blocks, rate, hop)
    frame_s, duration_s = hop / rate, num_samples / rate
    if not levels.shape[1]:
        return [[] for _ in levels], duration_s
    floors = np.array([_noise_floor(level) for level in levels])
    speech = []
    for channel, echo in enumerate(_echoes(source, levels, floors)):
        level, floor, depth_db = levels[channel], floors[channel], _HOLD_UNDER_SPEECH_DB
        if find_speech:  # noise is then no obstacle inside its speech, and nothing counts outside
            floor = np.where(_frames_inside(found[channel], len(level), frame_s), -np.inf, np.inf)
            depth_db = _FOUND_HOLD_UNDER_SPEECH_DB
        frames = _without_echo(*_loud_frames(level, floor, echo, depth_db), level, echo)
        speech.append(_intervals(frames, frame_s, duration_s))
    return speech, duration_s


def _finding_speech(
    blocks: Iterable[np.ndarray], rate: int, find_speech: SpeechFinder, found: list[list[Interval]]
) -> Iterator[np.ndarray]:
    """Pass the blocks on, and at their end add each channel's speech to ``found``.

    The channels wait in temporary files, so that a long call takes no more memory than a short one.
    """
    with ExitStack() as stack:
        files: list[IO[bytes]] = []
        for block in blocks:
            files = files or [stack.enter_context(tempfile.TemporaryFile()) for _ in block.T]
            for file, samples in zip(files, block.T, strict=True):
                file.write(samples.astype(np.float32).data)
            yield block
        for file in files:
            file.seek(0)
            pieces = iter(partial(file.read, 4 * BLOCK_SAMPLES), b"")
            found.append([*find_speech((np.frombuffer(p, np.float32) for p in pieces), rate)])


def _echoes(source: AudioSource, levels: np.ndarray, floors: np.ndarray) -> np.ndarray:
    """Channels x frames: the loudest echo that any other channel would cause."""
    echoes = np.full_like(levels, -np.inf)
    for near, far in permutations(range(len(levels)), 2):
        talking = levels[far] > floors[far] + _START_OVER_FLOOR_DB
        if not talking.any():
            continue
        difference = (levels[near] - levels[far])[talking]
        if np.percentile(np.abs(difference), 90) < -_LOUDEST_ECHO_DB:
            raise source.error("its channels hold the same sound, not a speaker each; leave it out")
        np.maximum(echoes[near], _echo(levels[near], levels[far], talking), out=echoes[near])
    return echoes


def _levels(blocks: Iterable[np.ndarray], rate: int, hop: int) -> tuple[np.ndarray, int]:
    """Channels x frames of the power above hum and rumble, and the number of samples."""
    sections = signal.butter(4, _HIGH_PASS_HZ, "highpass", fs=rate, output="sos")
    powers: list[np.ndarray] = []
    for block in blocks:
        if not powers:
            state = signal.sosfilt_zi(sections)[:, None, :] * block[0][None, :, None]
            rest = np.empty((block.shape[1], 0))
        # The offset keeps the filter's state out of denormal numbers, which are slow, in silence.
        filtered, state = signal.sosfilt(sections, block.T + np.float32(1e-10), zi=state)
        filtered = np.concatenate([rest, filtered], axis=1)
        count = filtered.shape[1] // hop
        frames, rest = filtered[:, : count * hop], filtered[:, count * hop :]
        frames = frames.reshape(len(frames), count, hop)
        powers.append(np.einsum("cfs,cfs->cf", frames, frames).astype(np.float32) / hop)
    smooth = ndimage.convolve1d(np.concatenate(powers, axis=1), np.full(3, 1 / 3), axis=1)
    return 10 * np.log10(smooth + 10 ** (_SILENCE_DB / 10)), smooth.shape[1] * hop + rest.shape[1]


def _noise_floor(level: np.ndarray) -> np.ndarray:
    """The level that the channel keeps falling back to, followed as it changes."""
    settled = ndimage.uniform_filter1d(level, 10)
    return ndimage.grey_opening(settled, size=_FLOOR_FRAMES)


def _echo(near: np.ndarray, far: np.ndarray, talking: np.ndarray) -> np.ndarray:
    """The level that ``far`` would cause in ``near``, by the delay and loss seen while it talks."""
    delay = _echo_delay(near, far)
    gain = _echo_gain(near[delay:], far[: len(far) - delay], talking[: len(far) - delay])
    echo = np.full_like(far, -np.inf)
    for lag in range(max(delay - 2, 0), min(delay + _ECHO_TAIL_FRAMES, len(far))):
        decayed = far[: len(far) - lag] + (gain - _ECHO_DECAY_DB * max(lag - delay - 2, 0))
        np.maximum(echo[lag:], decayed, out=echo[lag:])
    return echo


def _echo_gain(near: np.ndarray, far: np.ndarray, talking: np.ndarray) -> float:
    """How much of ``far``, aligned in time, comes through; minus infinity if there is no echo."""
    frames = np.flatnonzero(talking[1:]) + 1
    if not len(frames):
        return -np.inf
    frames = frames[far[frames] >= np.median(far[frames])]
    gains = near[frames] - far[frames]
    # Where the near speaker talks too the gain seems higher, so the lowest cluster is the echo.
    alone = gains < np.percentile(gains, 20) + 10
    gain, frames = float(np.median(gains[alone])), frames[alone]
    near_change, far_change = near[frames] - near[frames - 1], far[frames] - far[frames - 1]
    scale = np.linalg.norm(near_change) * np.linalg.norm(far_change)
    follows = near_change @ far_change > _MIN_ECHO_CORRELATION * scale
    return gain if follows and gain < _LOUDEST_ECHO_DB else -np.inf


def _echo_delay(near: np.ndarray, far: np.ndarray) -> int:
    """The lag at which the two levels rise and fall together most."""
    near, far = np.diff(near), np.diff(far)
    lags = range(min(_MAX_ECHO_DELAY_FRAMES, len(far)) + 1)
    return max(lags, key=lambda lag: float(np.einsum("t,t", near[lag:], far[: len(far) - lag])))


def _frames_inside(intervals: Iterable[Interval], num_frames: int, frame_s: float) -> np.ndarray:
    inside = np.zeros(num_frames, bool)
    for start_s, end_s in intervals:
        inside[max(round(start_s / frame_s), 0) : max(round(end_s / frame_s), 0)] = True
    return inside


def _loud_frames(
    level: np.ndarray, floor: np.ndarray, echo: np.ndarray, depth_db: float
) -> tuple[np.ndarray, np.ndarray]:
    """The frames loud enough to start speech, and those that can hold it."""
    starts = level > np.maximum(floor + _START_OVER_FLOOR_DB, echo + _START_OVER_ECHO_DB)
    if not starts.any():
        return starts, starts
    speech_db = np.percentile(level[starts], 90)
    holds = level > np.maximum(floor + _HOLD_OVER_FLOOR_DB, speech_db - depth_db)
    return starts & (level > speech_db - _START_UNDER_SPEECH_DB), holds


def _without_echo(
    starts: np.ndarray, holds: np.ndarray, level: np.ndarray, echo: np.ndarray
) -> np.ndarray:
    """The echo rule: runs of ``holds`` that stay above the echo, with ``starts`` well above it."""
    runs, _ = ndimage.label(holds & (level > echo + _HOLD_OVER_ECHO_DB))
    loud_runs = runs[starts & (level > echo + _START_OVER_ECHO_DB)]
    return np.isin(runs, np.flatnonzero(np.bincount(loud_runs) >= _MIN_LOUD_FRAMES))


def _intervals(speech: np.ndarray, frame_s: float, duration_s: float) -> list[Interval]:
    edges = np.flatnonzero(np.diff(speech, prepend=False, append=False)) * frame_s
    joined = merge_intervals(map(tuple, edges.reshape(-1, 2).tolist()), MAX_PAUSE_S)
    return [
        (round(max(start_s - PADDING_S, 0.0), 3), round(min(end_s + PADDING_S, duration_s), 3))
        for start_s, end_s in joined
        if end_s - start_s >= MIN_SPEECH_S
    ]
