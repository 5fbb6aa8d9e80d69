"""Draw one training scene: who talks, when, over which line, and in what noise.

Speakers from different recordings differ in microphone and background as well as in voice, and a
network learns the easier cue. So many scenes pair similar voices, or put both on one channel,
and each one's background runs throughout.
"""

from collections.abc import Iterator
from random import Random
from typing import NamedTuple

import numpy as np

from eend.config import Config
from eend.features.labels import mark
from eend.frames import num_outputs
from eend.simulation.speakers import SpeakerPool
from eend.simulation.timing import Habits, Line, Manner, conversation
from eend.simulation.voice import equalizing_db
from eend.training.online.bank import MARGIN_S, Bank
from eend.training.online.channel import Channels, log_uniform
from eend.training.online.layout import Change, Track


class Role(NamedTuple):
    """Indices of a speaker, and of the speed that they are played at."""

    speaker: int
    speed: int


class Scenes:
    def __init__(
        self, bank: Bank, channels: Channels, habits: Habits, config: Config, num_frames: int
    ) -> None:
        self.bank, self.channels, self.habits = bank, channels, habits
        self.config, self.clock = config.online, config.features.clock
        self.top_hz = config.features.sample_rate / 2
        self.num_speakers, self.num_frames = config.model.num_speakers, num_frames
        self.pool = SpeakerPool(bank.speakers, self.num_speakers)
        self.positions = np.array([[v.position() for v in t.voices] for t in bank.talkers])

    def draw(self, rng: Random) -> tuple[list[Track], np.ndarray]:
        """A track a speaker and two of noise; and the labels (outputs, speakers)."""
        cast = self._cast(rng)
        shared = len(cast) > 1 and rng.random() < self.config.one_channel
        level_db = rng.uniform(-55, -15)
        tracks = self._one_channel(rng, cast) if shared else self._own_channels(rng, cast)
        for track in tracks:
            track.gain_db = track.gain_db + level_db
        labels = np.zeros((num_outputs(self.num_frames), self.num_speakers), np.float32)
        if cast:
            self._speak(rng, cast, tracks, labels, shared)
        noises = [self._hiss(rng, cast, tracks, level_db), self._noise(rng, level_db)]
        return tracks + self._spare(cast) + noises, labels

    def _spare(self, cast: list[Role]) -> list[Track]:
        silence = np.zeros_like(self.channels.centres_hz)
        return [Track(self.num_frames, silence) for _ in range(self.num_speakers - len(cast))]

    def _cast(self, rng: Random) -> list[Role]:
        luck = rng.random() - self.config.no_speaker
        if luck < 0:
            return []
        alone = luck < self.config.one_speaker or self.num_speakers == 1
        cast = [self._anybody(rng, [])]
        for _ in range(0 if alone else rng.randrange(1, self.num_speakers)):
            cast.append(self._partner(rng, cast))
        return cast

    def _anybody(self, rng: Random, beside: list[int]) -> Role:
        return Role(self.pool.draw(rng, beside), int(rng.random() * len(self.config.speeds)))

    def _partner(self, rng: Random, cast: list[Role]) -> Role:
        count = rng.choice((4, 12, 36)) if rng.random() < self.config.similar_voice else 1
        taken = [role.speaker for role in cast]
        others = [self._anybody(rng, taken) for _ in range(count)]
        offsets = self.positions[tuple(zip(*others, strict=True))] - self.positions[cast[0]]
        return others[np.square(offsets).sum(1).argmin()]

    def _own_channels(self, rng: Random, cast: list[Role]) -> list[Track]:
        spread_db = rng.choice((3, 3, 6, 9))
        return [
            Track(
                self.num_frames,
                self.channels.line_db(rng) + rng.uniform(-spread_db, spread_db),
                self.channels.room(rng, self.config.reverberation),
            )
            for _ in cast
        ]

    def _one_channel(self, rng: Random, cast: list[Role]) -> list[Track]:
        voices = [self.bank.talkers[role.speaker].voices[role.speed] for role in cast]
        slowest = min(self.config.speeds[role.speed] for role in cast)
        line_db = self.channels.line_db(rng, self.top_hz * slowest)  # a slowed voice ends there
        room = self.channels.room(rng, self.config.reverberation)
        own_db = equalizing_db(voices, self.channels.centres_hz) * min(1, rng.uniform(0.5, 1.5))
        return [Track(self.num_frames, line_db + own + rng.uniform(-2, 2), room) for own in own_db]

    def _lines(self, rng: Random, cast: list[Role]) -> Iterator[Line]:
        manner = Manner(
            going_on=log_uniform(rng, 0.4, 3) * (15 if rng.random() < 0.1 else 1),
            interrupting=log_uniform(rng, 0.4, 2.5),
            pauses=log_uniform(rng, 0.4, 2.5) * (5 if rng.random() < 0.06 else 1),
            cut_short=rng.uniform(0, 0.6),
        )
        lengths_s = [
            [length_s / self.config.speeds[speed] for length_s in self.bank.talkers[who].lengths_s]
            for who, speed in cast
        ]
        duration_s = self.num_frames * self.clock.frame_s
        lead_s = rng.uniform(-3, 2)
        silence_s = rng.uniform(0, 0.9 * duration_s) if rng.random() < 0.12 else 0
        silent_from_s = rng.uniform(-2, duration_s - silence_s)
        lines = conversation(rng, lengths_s, self.habits, duration_s - lead_s - silence_s, manner)
        for who, index, length_s, at_s in lines:
            yield who, index, length_s, at_s + lead_s + silence_s * (at_s > silent_from_s)

    def _speak(
        self, rng: Random, cast: list[Role], tracks: list[Track], labels: np.ndarray, shared: bool
    ) -> None:
        speeds, to_frames = self.config.speeds, self.clock.to_frames
        codecs = rng.choices(range(len(self.config.codecs)), k=len(cast))
        spreads_db = [rng.uniform(0, 5), *[rng.uniform(0, 3)] * 2]
        for who, index, length_s, at_s in self._lines(rng, cast):
            talker, speed = self.bank.talkers[cast[who].speaker], cast[who].speed
            whole_s = talker.lengths_s[index] / speeds[speed]
            margin_s = MARGIN_S / speeds[speed] * rng.random()
            after_s = margin_s if length_s >= whole_s else 0
            first_row = talker.first_rows.item(speed, codecs[0 if shared else who])
            tracks[who].lay(
                to_frames(at_s - margin_s),
                first_row + to_frames(talker.starts_s[index] / speeds[speed] - margin_s),
                to_frames(margin_s + length_s + after_s),
                Change(*(spread * rng.uniform(-1, 1) for spread in spreads_db)),
            )
            mark(labels[:, who], at_s, at_s + length_s, self.clock)

    def _hiss(self, rng: Random, cast: list[Role], voices: list[Track], level_db: float) -> Track:
        gain = 10 ** ((level_db - rng.uniform(20, 65) + self.channels.line_db(rng)) / 10)
        for (who, speed), voice in zip(cast, voices, strict=True):
            gain += self.bank.talkers[who].backgrounds[speed] * 10 ** (voice.gain_db / 10)
        track = Track(self.num_frames, 10 * np.log10(gain) + rng.uniform(-6, 3))
        if rng.random() < 0.75:  # other lines are gated
            row, length = self.bank.hiss
            track.lay(0, row + rng.randint(0, length - self.num_frames), self.num_frames)
        return track

    def _noise(self, rng: Random, level_db: float) -> Track:
        """One noise throughout, separate sounds now and then, or nothing."""
        gain_db = level_db - rng.uniform(5, 35) + self.channels.line_db(rng)
        track = Track(self.num_frames, gain_db)
        luck = rng.random()
        row, length = rng.choice(self.bank.noises)
        at = -rng.randrange(length)
        while luck < 0.8 and at < self.num_frames:
            if luck < 0.45:
                track.lay(at, row, length)
                at += length
            else:
                row, length = rng.choice(self.bank.noises)
                used = min(length, self.clock.to_frames(log_uniform(rng, 0.1, 6)))
                track.lay(at, row + rng.randint(0, length - used), used, Change(rng.uniform(-8, 8)))
                at += used + self.clock.to_frames(rng.expovariate(1 / 5))
        return track
