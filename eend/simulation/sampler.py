"""The one sampler of scenes, for simulated sets and for simulating while training."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import NamedTuple

import numpy as np

from eend.config import OnlineConfig
from eend.formats.plan import Piece, Scene, Track, Variation
from eend.simulation import timing
from eend.simulation.acoustics import Acoustics, Channel, Setting
from eend.simulation.channel import log_uniform
from eend.simulation.effects import SPEECH_LEVEL_DB
from eend.simulation.inventory import Inventory
from eend.simulation.speakers import SpeakerPool
from eend.simulation.timing import ConversationStyle, Line, TurnTakingStats

MIXTURES = ("S0", "S1", "S2")
SETS = (*MIXTURES, "conversations", "similar", "rooms", "varied")

_MIXTURE_SNRS_DB = (5.0, 10.0, 15.0, 20.0)
_CALL_SNRS_DB = (10.0, 15.0, 20.0, 25.0, 30.0)
_SIMILAR_CANDIDATES = 40  # a similar voice is the nearest of this many
_HELD_OUT_ROOMS = range(-128, 0)  # training counts its rooms from 0
_ONE_ROOM = OnlineConfig(
    one_speaker=0, no_speaker=0, similar_voice=0, one_channel=1, reverberation=1, telephone=0
)


@dataclass(frozen=True)
class Preset:
    """What to simulate. ``kind`` is one of ``SETS``; ``varied`` follows ``online``."""

    kind: str = "S1"
    num_speakers: int = 2
    min_speakers: int | None = None
    beta_s: float = 2.0
    duration_s: float = 60.0
    reverberation: float | None = None
    seed: int = 0
    online: OnlineConfig = field(default_factory=OnlineConfig)

    @property
    def min_utterance_s(self) -> float:
        return 1.5 if self.kind in ("S0", "S1") else 0.0

    @property
    def has_acoustics(self) -> bool:
        """Whether microphones, rooms and sounds are drawn, which needs the sources measured."""
        return self.kind in ("rooms", "varied")


class Role(NamedTuple):
    """Indices of a speaker, and of the speed that they are played at."""

    speaker: int
    speed: int = 0


class SceneSampler:
    """A scene's seed is derived from its name."""

    def __init__(self, preset: Preset, inventory: Inventory, stats: TurnTakingStats) -> None:
        self.preset, self.inventory, self.stats = preset, inventory, stats
        self.config = preset.online if preset.kind == "varied" else _ONE_ROOM
        self.pool = SpeakerPool(inventory.speakers, preset.num_speakers, self.config.plenty_s)
        self.voices = [[v.at_speed(s) for s in self.config.speeds] for v in inventory.voices]
        self.positions = np.array(
            [[voice.position() for voice in speeds] for speeds in self.voices]
        )
        rooms = range(self.config.num_rooms) if preset.kind == "varied" else _HELD_OUT_ROOMS
        self.acoustics = Acoustics(self.config, inventory.sounds, inventory.rirs, rooms)

    def draw_set(self, prefix: str, count: int, hours: float = math.inf) -> Iterator[Scene]:
        """``count`` scenes, or as many of them as it takes to fill ``hours``."""
        left_s = hours * 3600
        for index in range(count):
            scene = self.draw(f"{prefix}-{index:07d}")
            yield scene
            if (left_s := left_s - scene.duration_s) <= 0:
                return

    def draw(self, name: str, cast_name: str | None = None) -> Scene:
        """Scenes with one ``cast_name`` have the same speakers, and nothing else in common."""
        rng = Random(f"{self.preset.seed} {name}")
        cast = self._cast(Random(cast_name) if cast_name else rng)
        if self.preset.has_acoustics:
            return self._scene_with_acoustics(rng, name, cast)
        return self._plain_scene(rng, name, cast)

    def _cast(self, rng: Random) -> list[Role]:
        cast: list[Role] = []
        for _ in range(self._num_speakers(rng)):
            taken = [role.speaker for role in cast]
            count = self._num_candidates(rng) if cast else 1
            others = [Role(self.pool.draw(rng, taken), self._speed(rng)) for _ in range(count)]
            nearest = 0
            if count > 1:
                offsets = self.positions[tuple(zip(*others, strict=True))] - self.positions[cast[0]]
                nearest = np.square(offsets).sum(1).argmin()
            cast.append(others[nearest])
        return cast

    def _num_speakers(self, rng: Random) -> int:
        most, least = self.preset.num_speakers, self.preset.min_speakers
        if least is not None:
            return rng.randint(least, most)
        if self.preset.kind != "varied":
            return most
        luck = rng.random() - self.config.no_speaker
        if luck < self.config.one_speaker or most == 1:
            return int(luck >= 0)
        counts = range(2, most + 1)
        return rng.choices(counts, [count**-1.5 for count in counts])[0]

    def _num_candidates(self, rng: Random) -> int:
        if self.preset.kind == "varied" and rng.random() < self.config.similar_voice:
            return rng.choice((4, 12, 36))
        return _SIMILAR_CANDIDATES if self.preset.kind == "similar" else 1

    def _speed(self, rng: Random) -> int:
        count = len(self.config.speeds)
        return int(rng.random() * count) if count > 1 else 0

    def _lengths_s(self, cast: Sequence[Role]) -> list[list[float]]:
        speakers, speeds = self.inventory.speakers, self.config.speeds
        return [speakers[who].lengths_at(speeds[speed]) for who, speed in cast]

    def _plain_scene(self, rng: Random, name: str, cast: list[Role]) -> Scene:
        """As in the paper: perhaps a measured room for each speaker, and one looped noise."""
        preset, speakers = self.preset, [self.inventory.speakers[role.speaker] for role in cast]
        is_mixture, one_channel = preset.kind in MIXTURES, preset.kind == "similar"
        if is_mixture:
            lines = timing.mixture(rng, self._lengths_s(cast), preset.beta_s)
        else:
            lines = timing.conversation(rng, self._lengths_s(cast), self.stats, preset.duration_s)
        pieces: list[list[Piece]] = [[] for _ in cast]
        for who, index, length_s, at_s in lines:
            recording, start_s, _, _ = speakers[who].utterances[index]
            pieces[who].append((recording, start_s, _whole_ms(length_s), _whole_ms(at_s)))
        shared = self._room_and_level(rng) if one_channel else None
        tracks = [
            Track(speaker.name, said, *(shared or self._room_and_level(rng)))
            for speaker, said in zip(speakers, pieces, strict=True)
            if said
        ]
        end_s = max(track.pieces[-1][3] + track.pieces[-1][2] for track in tracks)
        noise = rng.choice(self.inventory.noises) if self.inventory.noises else None
        snr_db = rng.choice(_MIXTURE_SNRS_DB if is_mixture else _CALL_SNRS_DB)
        return Scene(name, round(end_s, 3), tracks, noise, snr_db, one_channel)

    def _room_and_level(self, rng: Random) -> tuple[str | None, float | None]:
        chance, is_mixture = self.preset.reverberation, self.preset.kind in MIXTURES
        if chance is None:
            chance = 0.5 if is_mixture else 0.1
        rirs = self.inventory.rirs
        rir = rng.choice(rirs) if rirs and rng.random() < chance else None
        level_db = round(SPEECH_LEVEL_DB + rng.uniform(-4, 4), 1)
        return rir, None if is_mixture else level_db

    def _scene_with_acoustics(self, rng: Random, name: str, cast: list[Role]) -> Scene:
        config, duration_s = self.config, self.preset.duration_s
        setting = self.acoustics.setting(rng, duration_s)
        voices = [self.voices[who][speed] for who, speed in cast]
        slowest = min((config.speeds[role.speed] for role in cast), default=1.0)
        channels = self.acoustics.voice_channels(rng, setting, voices, slowest)
        has_music = rng.random() < config.music
        silence = 0.0, 0.0 if cast else duration_s
        if self.preset.kind == "varied" and cast and rng.random() < (0.5 if has_music else 0.1):
            length_s = rng.uniform(0.1, 0.8) * duration_s
            start_s = max(0, rng.uniform(-2, duration_s - length_s))
            silence = start_s, start_s + length_s
        tracks = self._speech_tracks(rng, cast, channels, self._lines(rng, cast, *silence))
        tracks += self.acoustics.sounds(rng, setting, voices, channels)
        if has_music:
            tracks.append(self.acoustics.music_track(rng, setting, *silence))
        if tracks and tracks[0].speaker and rng.random() < config.background_speech:
            tracks += self._background_speech(rng, setting)
        step = None
        if rng.random() < config.level_step:
            step = round(rng.uniform(0, duration_s), 2), -rng.uniform(-15, 32)
        return Scene(name, duration_s, tracks, bandwidth_hz=setting.bandwidth_hz, level_step=step)

    def _lines(
        self, rng: Random, cast: list[Role], silent_from_s: float = 0, silent_until_s: float = 0
    ) -> Iterator[Line]:
        """A conversation with no new turn in the silent span. A varied one may start mid-turn."""
        if not cast:
            return
        shares = tuple(rng.uniform(0.3, 1) for _ in cast)
        style, lead_s = ConversationStyle(shares=shares), 0.0
        if self.preset.kind == "varied":
            lead_s = rng.uniform(-3, 1)
            style = ConversationStyle(
                holding=log_uniform(rng, 0.4, 5) * (15 if rng.random() < 0.08 else 1),
                interrupting=log_uniform(rng, 0.3, 3),
                pauses=log_uniform(rng, 0.2, 1.8) * (5 if rng.random() < 0.05 else 1),
                cut_short=rng.uniform(0, 0.5),
                shares=shares,
            )
        silence_s = silent_until_s - silent_from_s
        talk_s = self.preset.duration_s - lead_s - silence_s
        lines = timing.conversation(rng, self._lengths_s(cast), self.stats, talk_s, style)
        for who, index, length_s, at_s in lines:
            at_s += lead_s
            yield who, index, length_s, at_s + silence_s * (at_s > silent_from_s)

    def _speech_tracks(
        self, rng: Random, cast: list[Role], channels: list[Channel], lines: Iterable[Line]
    ) -> list[Track]:
        config, duration_s = self.config, self.preset.duration_s
        speakers = [self.inventory.speakers[role.speaker] for role in cast]
        codec = rng.choice(config.codecs)
        tracks = [
            Track(speaker.name, [], rir, None, direct_db, gain_db, [], config.speeds[role.speed])
            for speaker, role, (gain_db, rir, direct_db) in zip(
                speakers, cast, channels, strict=True
            )
        ]
        spread_db, tilt = rng.uniform(0, 6), rng.uniform(0, 0.4)
        for who, index, length_s, at_s in lines:
            speaker, track = speakers[who], tracks[who]
            recording, start_s, _, _ = speaker.utterances[index]
            first_s, last_s = _whole_ms(max(at_s, 0)), _whole_ms(min(at_s + length_s, duration_s))
            if last_s - first_s < 0.05:
                continue
            before_s, after_s = (s * rng.random() / track.speed for s in speaker.margins_s[index])
            is_whole = length_s * track.speed > speaker.lengths_s[index] - 1e-3
            variation: Variation = (
                min(before_s, first_s),
                min(after_s * (is_whole and at_s >= 0), duration_s - last_s),
                rng.uniform(-spread_db, spread_db),
                rng.uniform(-tilt, tilt),
            )
            track.pieces.append((recording, start_s, _whole_ms(last_s - first_s), first_s))
            track.variations.append(variation)  # type: ignore[union-attr]
        # To keep the bank small, codecs are applied only at the natural speed.
        return [t._replace(codec=codec) if t.speed == 1 else t for t in tracks if t.pieces]

    def _background_speech(self, rng: Random, setting: Setting) -> list[Track]:
        role = Role(self.pool.draw(rng), self._speed(rng))
        channel = self.acoustics.background_channel(rng, setting, self.voices[role[0]][role[1]])
        tracks = self._speech_tracks(rng, [role], [channel], self._lines(rng, [role]))
        return [track._replace(speaker=None) for track in tracks]


def _whole_ms(seconds: float) -> float:
    """As in the RTTM; round() with digits is several times slower."""
    return round(seconds * 1000) / 1000
