"""Every utterance and sound at every speed, as rows of one tensor with a row for each frame."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import accumulate
from pathlib import Path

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
from eend.training.online.stored_bank import Prepared, read_or_prepare

Variant = tuple[float, str]  # a speed and a codec
FirstRows = dict[Variant, int]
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
    sounds: dict[tuple[str, str], FirstRows]
    utterances: dict[tuple[str, float], tuple[FirstRows, float]]

    def row(self, track: Track, recording: str, start_s: float, before_s: float) -> int:
        """Where a piece of this track begins, with its margin."""
        if track.source == "speech":
            first_rows, start_s = self.utterances[recording, start_s]
        else:
            first_rows = self.sounds[track.source, recording]
        offset = self.clock.to_frames(start_s / track.speed - before_s)
        return first_rows[track.speed, track.codec] + offset


class _Layout:
    """Where each clip lies in the rows: first the speakers', and then the sounds."""

    def __init__(self, speakers: Sequence[Speaker], config: OnlineConfig, clock: Clock) -> None:
        self.clock, self.num_rows = clock, 0
        self._speeds = [(speed, "none") for speed in config.speeds]
        variants = self._speeds + [(1.0, codec) for codec in config.codecs if codec != "none"]
        share_s = _fair_share_s(speakers, config.max_bank_hours * 3600 / len(variants))
        self.speakers = [speaker.shortened(share_s) for speaker in speakers]
        self.clips: list[FirstRows] = []
        self.utterances: dict[tuple[str, float], tuple[FirstRows, float]] = {}
        self.sounds: dict[tuple[str, str], FirstRows] = {}
        rate = clock.sample_rate
        for speaker in self.speakers:
            sizes = (to_samples(length_s, rate) for _, _, length_s in speaker.parts(MARGIN_S))
            *starts, size = accumulate(sizes, initial=0)
            self.clips.append(clip := self._reserve(size / rate, variants))
            for utterance, start in zip(speaker.utterances, starts, strict=True):
                key = utterance.recording, utterance.start_s
                self.utterances[key] = clip, start / rate + MARGIN_S

    def place_sounds(self, sounds: Sequence[Sound]) -> None:
        """Sounds that already have a place keep it."""
        for source, name, duration_s, _ in sounds[len(self.sounds) :]:
            wanted = [(1.0, "none")] if source == "generated" else self._speeds
            self.sounds[source, name] = self._reserve(duration_s, wanted)

    def _reserve(self, length_s: float, wanted: Sequence[Variant]) -> FirstRows:
        sizes = [self.clock.to_frames(length_s / speed) + _SPARE_ROWS for speed, _ in wanted]
        *firsts, self.num_rows = accumulate(sizes, initial=self.num_rows)
        return dict(zip(wanted, firsts, strict=True))


def build_bank(
    data: Mapping[str, DataDir],
    config: OnlineConfig,
    clock: Clock,
    to_rows: ToRows,
    device: torch.device,
    folder: Path | None = None,
) -> Bank:
    """``data`` has a directory for each of ``SOURCE_KINDS``. The audio is kept in ``folder``."""
    layout = _Layout(collect_speakers(data["speech"]), config, clock)
    prepare = partial(_prepare, data, layout, to_rows, device)
    rows, voices, sounds = read_or_prepare(folder, prepare, device) if folder else prepare()
    layout.place_sounds(sounds)
    recorded = [sound for sound in sounds if sound.source != "generated"]
    inventory = Inventory(layout.speakers, (), data["rirs"].recordings, voices, recorded)
    return Bank(rows, clock, inventory, layout.sounds, layout.utterances)


def _prepare(
    data: Mapping[str, DataDir], layout: _Layout, to_rows: ToRows, device: torch.device
) -> Prepared:
    rate = layout.clock.sample_rate
    keys = [(kind, name) for kind in ("noise", "music") for name in data[kind].recordings]
    keys += [("generated", name) for name in generated.NAMES]

    def read_sound(key: tuple[str, str]) -> np.ndarray:
        kind, name = key
        if kind == "generated":
            return generated.generate(name, rate)
        return Sources(data[kind], rate).whole(name)[: to_samples(LONGEST_SOUND_S, rate)].copy()

    def store(samples: np.ndarray, first_rows: FirstRows) -> None:
        for (speed, codec), first in first_rows.items():
            clip = to_rows(at_speed(through_codec(samples, codec, rate), speed, rate))
            rows[first : first + len(clip)] = clip

    def store_speaker(speaker: Speaker, first_rows: FirstRows) -> Voice:
        samples = Sources(data["speech"], rate).joined(speaker.parts(MARGIN_S))
        store(samples, first_rows)
        return describe_voice(samples, rate)

    with _one_thread_each() as pool:
        heard = dict(zip(keys, pool.map(read_sound, keys), strict=True))
        sounds = [Sound.measure(*key, samples, rate) for key, samples in heard.items()]
        layout.place_sounds(sounds)
        like = to_rows(np.zeros(rate, np.float32))
        rows = torch.zeros(layout.num_rows, like.shape[1], dtype=like.dtype, device=device)
        list(pool.map(store, heard.values(), layout.sounds.values()))
        voices = list(pool.map(store_speaker, layout.speakers, layout.clips))
    return Prepared(rows, voices, sounds)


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
