"""Every utterance and sound at every speed, as rows of one tensor with a row for each frame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

from eend.config import OnlineConfig
from eend.datadir.directory import DataDir
from eend.formats.plan import Track
from eend.frames import Clock, to_samples
from eend.simulation import generated
from eend.simulation.acoustics import LONGEST_SOUND_S, Sound
from eend.simulation.effects import at_speed, through_codec
from eend.simulation.inventory import Inventory
from eend.simulation.sources import Sources
from eend.simulation.speakers import MARGIN_S, Speaker, collect_speakers
from eend.simulation.voice import Voice, describe_voice

Variant = tuple[float, str]  # a speed and a codec
ToRows = Callable[[np.ndarray], Tensor]
_SPARE_ROWS = 3  # of silence after each clip, since times are rounded to frames


@dataclass(frozen=True)
class Bank:
    """A clip is a sound, or a speaker's utterances end to end; ``rows`` holds all its variants.

    ``sounds`` maps a source and a recording to the first row of each variant. ``utterances`` maps
    a recording and a start to the first rows of the speaker's clip, and the start within it.
    """

    rows: Tensor
    clock: Clock
    inventory: Inventory
    sounds: dict[tuple[str, str], dict[Variant, int]]
    utterances: dict[tuple[str, float], tuple[dict[Variant, int], float]]

    def row(self, track: Track, recording: str, start_s: float, before_s: float) -> int:
        """Where a piece of this track begins, with its margin."""
        if track.source == "speech":
            first_rows, start_s = self.utterances[recording, start_s]
        else:
            first_rows = self.sounds[track.source, recording]
        offset = self.clock.to_frames(start_s / track.speed - before_s)
        return first_rows[track.speed, track.codec] + offset


def build_bank(
    data: Mapping[str, DataDir],
    config: OnlineConfig,
    clock: Clock,
    to_rows: ToRows,
    device: torch.device,
) -> Bank:
    """``data`` has a directory for each of ``SOURCE_KINDS``."""
    rate = clock.sample_rate
    speeds = [(speed, "none") for speed in config.speeds]
    variants = speeds + [(1.0, codec) for codec in config.codecs if codec != "none"]
    speakers = collect_speakers(data["speech"])
    share_s = _fair_share_s(speakers, config.max_bank_hours * 3600 / len(variants))
    speakers = [speaker.shortened(share_s) for speaker in speakers]
    recorded = [(kind, name) for kind in ("noise", "music") for name in data[kind].recordings]
    keys = [*recorded, *(("generated", name) for name in generated.NAMES)]
    num_rows = 0

    def reserve(length_s: float, wanted: Sequence[Variant]) -> dict[Variant, int]:
        nonlocal num_rows
        sizes = [clock.to_frames(length_s / speed) + _SPARE_ROWS for speed, _ in wanted]
        *firsts, num_rows = accumulate(sizes, initial=num_rows)
        return dict(zip(wanted, firsts, strict=True))

    def read_sound(key: tuple[str, str]) -> np.ndarray:
        kind, name = key
        if kind == "generated":
            return generated.generate(name, rate)
        return Sources(data[kind], rate).whole(name)[: to_samples(LONGEST_SOUND_S, rate)].copy()

    def store(samples: np.ndarray, first_rows: Mapping[Variant, int]) -> None:
        for (speed, codec), first in first_rows.items():
            clip = to_rows(at_speed(through_codec(samples, codec, rate), speed, rate))
            rows[first : first + len(clip)] = clip

    def store_speaker(speaker: Speaker, first_rows: Mapping[Variant, int]) -> Voice:
        samples = Sources(data["speech"], rate).joined(speaker.parts(MARGIN_S))
        store(samples, first_rows)
        return describe_voice(samples, rate)

    utterances, clips = {}, []
    for speaker in speakers:
        sizes = (to_samples(length_s, rate) for _, _, length_s in speaker.parts(MARGIN_S))
        *starts, size = accumulate(sizes, initial=0)
        clips.append(reserve(size / rate, variants))
        for utterance, start in zip(speaker.utterances, starts, strict=True):
            utterances[utterance.recording, utterance.start_s] = clips[-1], start / rate + MARGIN_S
    with _one_thread_each() as pool:
        samples = dict(zip(keys, pool.map(read_sound, keys), strict=True))
        sounds = {
            key: reserve(len(heard) / rate, speeds if key[0] != "generated" else [(1.0, "none")])
            for key, heard in samples.items()
        }
        like = to_rows(np.zeros(rate, np.float32))
        rows = torch.zeros(num_rows, like.shape[1], dtype=like.dtype, device=device)
        list(pool.map(store, samples.values(), sounds.values()))
        voices = list(pool.map(store_speaker, speakers, clips))
    measured = [Sound.measure(*key, samples[key], rate) for key in recorded]
    inventory = Inventory(speakers, (), data["rirs"].recordings, voices, measured)
    return Bank(rows, clock, inventory, sounds, utterances)


@contextmanager
def _one_thread_each() -> Iterator[ThreadPoolExecutor]:
    """As many workers as torch has threads, with torch's own held at one."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with ThreadPoolExecutor(threads) as pool:
            yield pool
    finally:
        torch.set_num_threads(threads)


def _fair_share_s(speakers: Sequence[Speaker], total_s: float) -> float:
    """The cap on each speaker's speech under which all of it adds up to ``total_s``."""
    for done, speech_s in enumerate(sorted(sum(speaker.lengths_s) for speaker in speakers)):
        if speech_s > (share_s := total_s / (len(speakers) - done)):
            return share_s
        total_s -= speech_s
    return np.inf
