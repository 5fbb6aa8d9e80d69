"""The speakers that a simulation draws from."""

import math
from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from random import Random

from eend.datadir.directory import DataDir, Segment
from eend.errors import InputError
from eend.simulation.sources import Part

MARGIN_S = 0.15  # may be played around an utterance, so that turns do not start with a cut
_PLENTY_S = 60.0  # speakers with this much are equally likely; others in proportion
_SAME_LANGUAGE = 0.9


@dataclass(frozen=True)
class Speaker:
    """``utterances`` are in their spoken order."""

    name: str
    language: str
    utterances: list[Segment]
    lengths_s: list[float]

    def lengths_at(self, speed: float) -> list[float]:
        return self.lengths_s if speed == 1 else [length_s / speed for length_s in self.lengths_s]

    @cached_property
    def margins_s(self) -> list[tuple[float, float]]:
        """How much may be played before and after each utterance without reaching the next."""
        gaps_s = [
            min(max(after.start_s - before.end_s, 0), MARGIN_S)
            if before.recording == after.recording
            else MARGIN_S
            for before, after in pairwise(self.utterances)
        ]
        return list(pairwise([MARGIN_S, *gaps_s, MARGIN_S]))

    def shortened(self, about_s: float) -> "Speaker":
        """With only the first utterances, until they last this long."""
        count = 1 + bisect(list(accumulate(self.lengths_s)), about_s)
        return Speaker(self.name, self.language, self.utterances[:count], self.lengths_s[:count])

    def parts(self, margin_s: float = 0.0) -> list[Part]:
        return [
            (utterance.recording, utterance.start_s - margin_s, length_s + 2 * margin_s)
            for utterance, length_s in zip(self.utterances, self.lengths_s, strict=True)
        ]


def collect_speakers(data: DataDir, min_utterance_s: float = 0.0) -> list[Speaker]:
    """Everybody with an utterance of at least this length, by name. Lengths are whole ms."""
    utterances = defaultdict(list)
    for segment in sorted(data.segments.values()):
        end_s = min(segment.end_s, data.durations_s.get(segment.recording, math.inf))
        length_s = round(end_s - segment.start_s, 3)
        if length_s > 0 and length_s >= min_utterance_s:
            utterances[segment.speaker].append((segment, length_s))
    return [
        Speaker(name, data.languages.get(name, ""), *map(list, zip(*rows, strict=True)))
        for name, rows in sorted(utterances.items())
    ]


class SpeakerPool:
    """Draws speakers, as indices, by how much speech they have."""

    def __init__(
        self, speakers: Sequence[Speaker], most_at_once: int, plenty_s: float = _PLENTY_S
    ) -> None:
        if len(speakers) < most_at_once:
            raise InputError(
                f"{most_at_once} speakers are needed, but {len(speakers)} have an utterance "
                "that is long enough; add speech or lower --min-utt-len"
            )
        self.speakers = speakers
        groups: dict[str | None, list[int]] = defaultdict(list)
        for index, speaker in enumerate(speakers):
            groups[None].append(index)
            groups[speaker.language].append(index)
        weights = [min(max(sum(speaker.lengths_s), 1.0), plenty_s) for speaker in speakers]
        self._groups = {
            language: (members, list(accumulate(weights[index] for index in members)))
            for language, members in groups.items()
        }

    def draw(self, rng: Random, beside: Sequence[int] = ()) -> int:
        """A speaker not in ``beside``. Most share its first one's language, so that is no cue."""
        while True:
            same = beside and rng.random() < _SAME_LANGUAGE
            members, totals = self._groups[self.speakers[beside[0]].language if same else None]
            index = members[bisect(totals, rng.random() * totals[-1], hi=len(totals) - 1)]
            if index not in beside:
                return index
