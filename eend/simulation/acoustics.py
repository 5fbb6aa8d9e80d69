"""Draw how a scene sounds: its microphones, rooms and levels, and all that is not its speakers.

Speakers from different recordings differ in microphone and background as well as in voice, and a
network learns the easier cue. So many scenes put everybody on one channel, and each speaker's own
background noise runs through the whole scene.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random
from typing import NamedTuple

import numpy as np

from eend.config import OnlineConfig
from eend.formats.plan import Piece, Track, Variation
from eend.simulation import generated
from eend.simulation.channel import (
    KNOTS_HZ,
    colour_db,
    log_uniform,
    low_pass_db,
    microphone_db,
    noise_colour_db,
)
from eend.simulation.effects import mean_power
from eend.simulation.rooms import SEATS, simulated_room
from eend.simulation.voice import Voice, equalizing_db

LONGEST_SOUND_S = 120.0  # no more of a noise or of a piece of music is used
_TELEPHONE_HZ = 4000.0
_MEASURED_ROOMS = 0.15  # their share, where there are any


class Sound(NamedTuple):
    """A noise or a piece of music. ``source`` is as in ``Track``."""

    source: str
    name: str
    duration_s: float
    level_db: float

    @classmethod
    def measure(cls, source: str, name: str, samples: np.ndarray, rate: int) -> "Sound":
        used = samples[: int(LONGEST_SOUND_S * rate)]
        return cls(source, name, len(used) / rate, 10 * np.log10(mean_power(used)).item())


def _generated(names: Sequence[str]) -> list[Sound]:
    return [Sound("generated", n, generated.duration_s(n), generated.LEVEL_DB) for n in names]


class Channel(NamedTuple):
    """The way from one source to the recording. The fields are those of ``Track``."""

    gain_db: np.ndarray
    rir: str | None = None
    direct_db: float | None = None

    def plus(self, gain_db: np.ndarray | float) -> "Channel":
        return Channel(self.gain_db + gain_db, self.rir, self.direct_db)


@dataclass(frozen=True)
class Setting:
    """What the sources of one scene have in common. ``level_db`` is that of the speech."""

    duration_s: float
    level_db: float
    telephone: bool
    microphone_db: np.ndarray | None  # None where each source has its own
    room: int | None

    @property
    def bandwidth_hz(self) -> float | None:
        return _TELEPHONE_HZ if self.telephone else None


class Acoustics:
    def __init__(
        self, config: OnlineConfig, sounds: Sequence[Sound], rirs: Sequence[str], rooms: range
    ) -> None:
        self.config, self.rirs, self.rooms = config, rirs, rooms
        self.noises = [sound for sound in sounds if sound.source == "noise"]
        self.music = [sound for sound in sounds if sound.source == "music"]
        self.hiss, self.hums = _generated([generated.HISS]), _generated(generated.HUMS)
        self.tones, self.tunes = _generated(generated.TONES), _generated(generated.TUNES)

    def setting(self, rng: Random, duration_s: float) -> Setting:
        telephone = rng.random() < self.config.telephone
        microphone = room = None
        if rng.random() < self.config.one_channel:
            microphone = microphone_db(rng, telephone and rng.random() < 0.6)
            room = rng.choice(self.rooms) if rng.random() < self.config.reverberation else None
        return Setting(duration_s, rng.uniform(-55, -20), telephone, microphone, room)

    def voice_channels(
        self, rng: Random, setting: Setting, voices: Sequence[Voice], slowest: float
    ) -> list[Channel]:
        """Channels that bring each voice from its own level to about the setting's."""
        spread_db = rng.choice((2, 3, 6, 9))
        channels = [
            channel.plus(setting.level_db - voice.level_db + rng.uniform(-spread_db, spread_db))
            for voice, channel in zip(
                voices, self._channels(rng, setting, len(voices)), strict=True
            )
        ]
        if setting.microphone_db is None or not voices:
            return channels
        gains_db = equalizing_db(voices, KNOTS_HZ) * min(1, rng.uniform(0, 1.5))
        if slowest < 1:  # a slowed voice lacks the top band; cut it from all, so it is no cue
            gains_db += low_pass_db(KNOTS_HZ, slowest * min(voice.top_hz for voice in voices))
        return [channel.plus(gain) for channel, gain in zip(channels, gains_db, strict=True)]

    def _channels(self, rng: Random, setting: Setting, count: int) -> list[Channel]:
        if setting.microphone_db is None:
            return [self._separate_channel(rng, setting) for _ in range(count)]
        if setting.room is None:
            return [Channel(setting.microphone_db)] * count
        first, typical_db = rng.randrange(SEATS), rng.uniform(-7, 10)
        return [
            Channel(
                setting.microphone_db + colour_db(rng, 1.0),
                simulated_room(setting.room, (first + seat) % SEATS),
                typical_db + rng.uniform(-3, 3),
            )
            for seat in range(count)
        ]

    def _separate_channel(self, rng: Random, setting: Setting) -> Channel:
        gain_db = microphone_db(rng, rng.random() < (0.75 if setting.telephone else 0.08))
        if rng.random() >= self.config.reverberation * (0.4 if setting.telephone else 0.8):
            return Channel(gain_db)
        if self.rirs and rng.random() < _MEASURED_ROOMS:
            return Channel(gain_db, rng.choice(self.rirs), rng.uniform(0, 18))
        rir = simulated_room(rng.choice(self.rooms), rng.randrange(SEATS))
        return Channel(gain_db, rir, rng.uniform(-4, 16))

    def background_channel(self, rng: Random, setting: Setting, voice: Voice) -> Channel:
        """For an echo of the far side, or for people who talk somewhere else."""
        [channel] = self._channels(rng, setting, 1)
        return channel.plus(setting.level_db - voice.level_db - rng.uniform(28, 45))

    def sounds(
        self, rng: Random, setting: Setting, voices: Sequence[Voice], channels: Sequence[Channel]
    ) -> list[Track]:
        tracks = []
        if setting.room is not None or rng.random() < 0.8:  # other lines are gated
            tracks.append(self._hiss(rng, setting, voices, channels))
        luck = rng.random()
        noises = self.noises if self.noises and rng.random() < 0.88 else self.tones
        if luck < 0.35:
            tracks.append(self._looped(rng, setting, rng.choice(noises), rng.uniform(5, 35)))
        elif luck < 0.75:
            tracks.append(self._events(rng, setting, noises))
        if rng.random() < 0.1:
            tracks.append(self._looped(rng, setting, rng.choice(self.hums), rng.uniform(-3, 30)))
        return [track for track in tracks if track.pieces]

    def music_track(self, rng: Random, setting: Setting, start_s: float, end_s: float) -> Track:
        """Under the speech throughout or, if the span is not empty, loud and only there."""
        sound = rng.choice(self.music if self.music and rng.random() < 0.8 else self.tunes)
        if end_s <= start_s:
            return self._looped(rng, setting, sound, rng.uniform(4, 25))
        return self._looped(rng, setting, sound, rng.uniform(-8, 12), start_s, end_s)

    def _hiss(
        self, rng: Random, setting: Setting, voices: Sequence[Voice], channels: Sequence[Channel]
    ) -> Track:
        snr_db = rng.uniform(20, 65) if setting.room is None else rng.uniform(12, 45)
        power = 10 ** ((setting.level_db - snr_db + noise_colour_db(rng)) / 10)
        for voice, channel in zip(voices, channels, strict=True):
            power += 10 ** ((voice.background_db + channel.gain_db) / 10)
        gain_db = 10 * np.log10(power) + rng.uniform(-6, 2) - generated.LEVEL_DB
        pieces = _loop(rng, self.hiss[0], 1.0, 0.0, setting.duration_s)
        return Track(None, pieces, gain_db=gain_db, source="generated")

    def _looped(
        self,
        rng: Random,
        setting: Setting,
        sound: Sound,
        snr_db: float,
        start_s: float = 0.0,
        end_s: float | None = None,
    ) -> Track:
        speed = 1.0 if sound.source == "generated" else rng.choice(self.config.speeds)
        pieces = _loop(rng, sound, speed, start_s, setting.duration_s if end_s is None else end_s)
        [(gain_db, rir, direct_db)] = self._channels(rng, setting, 1)
        gain_db = gain_db + (setting.level_db - snr_db - sound.level_db)
        return Track(None, pieces, rir, None, direct_db, gain_db, None, speed, source=sound.source)

    def _events(self, rng: Random, setting: Setting, sounds: Sequence[Sound]) -> Track:
        """Separate sounds, now and then."""
        pieces: list[Piece] = []
        variations: list[Variation] = []
        at_s = rng.expovariate(1 / 3)
        while at_s < setting.duration_s - 0.1:
            _, name, whole_s, level_db = rng.choice(sounds)
            length_s = min(whole_s, log_uniform(rng, 0.1, 6), setting.duration_s - at_s)
            pieces.append((name, rng.uniform(0, whole_s - length_s), length_s, at_s))
            variations.append((0.0, 0.0, rng.uniform(-8, 8) - level_db, 0.0))
            at_s += length_s + rng.expovariate(1 / 5)
        [(gain_db, rir, direct_db)] = self._channels(rng, setting, 1)
        gain_db = gain_db + (setting.level_db - rng.uniform(3, 30))
        source = sounds[0].source
        return Track(None, pieces, rir, None, direct_db, gain_db, variations, source=source)


def _loop(rng: Random, sound: Sound, speed: float, start_s: float, end_s: float) -> list[Piece]:
    pieces, from_s = [], rng.uniform(0, sound.duration_s * 0.9)
    while start_s < end_s - 0.01:
        length_s = min((sound.duration_s - from_s) / speed, end_s - start_s)
        pieces.append((sound.name, from_s, length_s, start_s))
        start_s, from_s = start_s + max(length_s, 0.01), 0.0
    return pieces
