"""A reference and a hypothesis laid side by side, in pieces within which nothing changes.

A set of speakers is a bit mask, so a recording boils down to the time spent in each of a few
states. This is plain Python because importing numpy takes as long as scoring a test set.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain
from operator import sub, xor

from eend.errors import InputError
from eend.scoring.regions import ROUNDING_S, speaker_edges
from eend.turns import Interval, Turn, merge_intervals

MAX_SPEAKERS_AT_ONCE = 64

_IN_REGION, _LEFT_OUT, _NUM_FLAGS = 0b01, 0b10, 2  # the speakers' bits come after these

Speakers = tuple[int, ...]
# Who talks in the reference, who in the hypothesis, whether that is scored, and for how long.
Tally = tuple[Speakers, Speakers, bool, float]


class Alignment:
    """Speakers are numbered as in ``reference_speakers`` and ``hypothesis_speakers``."""

    def __init__(
        self,
        reference: Iterable[Turn],
        hypothesis: Iterable[Turn],
        region: Iterable[Interval],
        left_out_edges_s: Sequence[float],
    ) -> None:
        labelled, found = speaker_edges(reference), speaker_edges(hypothesis)
        self.reference_speakers, self.hypothesis_speakers = list(labelled), list(found)
        self.region = merge_intervals(region)
        flags = [list(chain.from_iterable(self.region)), left_out_edges_s]
        self.times_s, self._states = _sweep([*flags, *labelled.values(), *found.values()])
        reference_bits, hypothesis_shift = (1 << len(labelled)) - 1, _NUM_FLAGS + len(labelled)
        self._meanings = {
            state: (
                _members(state >> _NUM_FLAGS & reference_bits),
                _members(state >> hypothesis_shift),
                not state & _LEFT_OUT,
            )
            for state in set(self._states)
        }

    def tallies(self, clock: Sequence[float]) -> list[Tally]:
        """The region's total in each state; ``clock`` is ``times_s`` in the unit wanted."""
        totals = dict.fromkeys(self._meanings, 0.0)
        for state, length in zip(self._states, map(sub, clock[1:], clock), strict=False):
            totals[state] += length
        return [
            (reference, hypothesis, is_scored, totals[state])
            for state, (reference, hypothesis, is_scored) in self._meanings.items()
            if state & _IN_REGION and totals[state]
        ]

    @cached_property
    def tallies_s(self) -> list[Tally]:
        return self.tallies(self.times_s)

    def count_speakers(self) -> tuple[int, int]:
        """How many talk inside the region, in the reference and in the hypothesis."""
        lasting = [tally for tally in self.tallies_s if tally[3] > ROUNDING_S]
        reference = set().union(*(tally[0] for tally in lasting))
        hypothesis = set().union(*(tally[1] for tally in lasting))
        return len(reference), len(hypothesis)

    def pieces(self) -> Iterator[tuple[Interval, Tally]]:
        """Each piece of the region, in order."""
        times_s = self.times_s
        for state, start_s, end_s in zip(self._states, times_s, times_s[1:], strict=False):
            if state & _IN_REGION and end_s > start_s:
                yield (start_s, end_s), (*self._meanings[state], end_s - start_s)

    def together(self, tallies: Iterable[Tally]) -> list[list[float]]:
        """How long each reference speaker (row) talks along with each hypothesis speaker."""
        matrix = [[0.0] * len(self.hypothesis_speakers) for _ in self.reference_speakers]
        for rows, columns, _, length in tallies:
            for row in rows:
                for column in columns:
                    matrix[row][column] += length
        return matrix

    def named(self, mapping: Mapping[int, int]) -> dict[str, str]:
        return {
            self.reference_speakers[row]: self.hypothesis_speakers[column]
            for row, column in sorted(mapping.items())
        }


def _sweep(lanes: Iterable[Sequence[float]]) -> tuple[list[float], list[int]]:
    """Each time at which a lane goes on or off, and the mask of lanes that are on after it."""
    times_s: list[float] = []
    bits: list[int] = []
    for index, edges_s in enumerate(lanes):
        times_s += edges_s
        bits += [1 << index] * len(edges_s)
    order = sorted(range(len(times_s)), key=times_s.__getitem__)
    return [times_s[at] for at in order], list(accumulate([bits[at] for at in order], xor))


@lru_cache(maxsize=4096)
def _members(mask: int) -> Speakers:
    if mask.bit_count() > MAX_SPEAKERS_AT_ONCE:
        raise InputError(
            f"more than {MAX_SPEAKERS_AT_ONCE} speakers talk at once, which is past the limit; "
            "check that the RTTM's 5th field is a duration, not an end"
        )
    members = []
    while mask:
        members.append(mask.bit_length() - 1)
        mask ^= 1 << members[-1]
    return tuple(members)
