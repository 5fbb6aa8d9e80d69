"""Plan one simulated recording at a time, each from a seed of its own."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from random import Random

import numpy as np

from eend.datadir.directory import DataDir
from eend.formats.plan import Mixture, Piece, Track
from eend.simulation import timing
from eend.simulation.effects import SPEECH_LEVEL_DB
from eend.simulation.sources import Sources
from eend.simulation.speakers import Speaker, SpeakerPool, collect_speakers
from eend.simulation.voice import describe_voice

MIN_UTTERANCE_S = {"S0": 1.5, "S1": 1.5, "S2": 0.0, "conversations": 0.0, "similar": 0.0}

_SNRS_DB = (5.0, 10.0, 15.0, 20.0)
_CALL_SNRS_DB = (10.0, 15.0, 20.0, 25.0, 30.0)
_CANDIDATES = 40  # a similar voice is the nearest of this many
_LISTENING_RATE = 8000


@dataclass(frozen=True)
class Recipe:
    """What to simulate. ``kind`` is a key of ``MIN_UTTERANCE_S``; S0 to S2 are mixtures."""

    kind: str = "S1"
    num_speakers: int = 2
    beta_s: float = 2.0
    min_utterance_s: float | None = None
    duration_s: float = 60.0
    reverberation: float | None = None
    seed: int = 0

    @property
    def is_mixture(self) -> bool:
        return self.kind not in ("conversations", "similar")


class Planner:
    def __init__(
        self,
        recipe: Recipe,
        speech: DataDir,
        noises: Sequence[str],
        rirs: Sequence[str],
        habits: timing.Habits,
    ) -> None:
        self.recipe, self.noises, self.rirs, self.habits = recipe, noises, rirs, habits
        least_s = recipe.min_utterance_s
        speakers = collect_speakers(
            speech, MIN_UTTERANCE_S[recipe.kind] if least_s is None else least_s
        )
        self.pool = SpeakerPool(speakers, recipe.num_speakers)
        self.positions = _voice_positions(speech, speakers) if recipe.kind == "similar" else None

    def plan_set(self, prefix: str, count: int, hours: float = math.inf) -> Iterator[Mixture]:
        """``count`` recordings, or as many of them as it takes to fill ``hours``."""
        left_s = hours * 3600
        for index in range(count):
            mixture = self.plan(f"{prefix}-{index:07d}")
            yield mixture
            if (left_s := left_s - mixture.duration_s) <= 0:
                return

    def plan(self, name: str) -> Mixture:
        recipe = self.recipe
        rng = Random(f"{recipe.seed} {name}")
        speakers = [self.pool.speakers[index] for index in self._cast(rng)]
        lengths_s = [speaker.lengths_s for speaker in speakers]
        if recipe.is_mixture:
            lines = timing.mixture(rng, lengths_s, recipe.beta_s)
        else:
            lines = timing.conversation(rng, lengths_s, self.habits, recipe.duration_s)
        tracks = self._tracks(rng, speakers, lines)
        end_s = max(track.pieces[-1][3] + track.pieces[-1][2] for track in tracks)
        noise = rng.choice(self.noises) if self.noises else None
        snr_db = rng.choice(_SNRS_DB if recipe.is_mixture else _CALL_SNRS_DB)
        return Mixture(name, round(end_s, 3), tracks, noise, snr_db, recipe.kind == "similar")

    def _cast(self, rng: Random) -> list[int]:
        if self.positions is None:
            return self.pool.draw_several(rng, self.recipe.num_speakers)
        chosen = [self.pool.draw(rng)]
        while len(chosen) < self.recipe.num_speakers:
            others = [self.pool.draw(rng, chosen) for _ in range(_CANDIDATES)]
            distances = np.square(self.positions[others] - self.positions[chosen[0]]).sum(1)
            chosen.append(others[distances.argmin()])
        return chosen

    def _tracks(
        self, rng: Random, speakers: list[Speaker], lines: Iterable[timing.Line]
    ) -> list[Track]:
        pieces: list[list[Piece]] = [[] for _ in speakers]
        for who, index, length_s, at_s in lines:
            recording, start_s, _, _ = speakers[who].utterances[index]
            # Whole milliseconds, as in the RTTM; round() with digits is several times slower.
            length_s, at_s = round(length_s * 1000) / 1000, round(at_s * 1000) / 1000
            pieces[who].append((recording, start_s, length_s, at_s))
        shared = self._channel(rng) if self.recipe.kind == "similar" else None
        return [
            Track(speaker.name, own, *(shared or self._channel(rng)))
            for speaker, own in zip(speakers, pieces, strict=True)
            if own
        ]

    def _channel(self, rng: Random) -> tuple[str | None, float | None]:
        """A room and a level."""
        chance = self.recipe.reverberation
        if chance is None:
            chance = 0.5 if self.recipe.is_mixture else 0.1
        rir = rng.choice(self.rirs) if self.rirs and rng.random() < chance else None
        level_db = round(SPEECH_LEVEL_DB + rng.uniform(-4, 4), 1)
        return rir, None if self.recipe.is_mixture else level_db


def _voice_positions(speech: DataDir, speakers: Sequence[Speaker]) -> np.ndarray:
    sources = Sources(speech, _LISTENING_RATE)
    heard = (sources.joined(speaker.parts(60.0)) for speaker in speakers)
    return np.stack([describe_voice(samples, _LISTENING_RATE).position() for samples in heard])
