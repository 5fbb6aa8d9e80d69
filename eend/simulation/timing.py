"""When each utterance is spoken: in the paper's mixtures, and in conversations."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from random import Random

from eend.errors import InputError
from eend.formats.rttm import read_rttm
from eend.scoring.turn_taking import estimate_turn_taking

# Who (an index), which utterance of theirs, the length used from its start, and when.
Line = tuple[int, int, float, float]

_HOLD, _CHANGE, _OVERLAP, _BACKCHANNEL = range(4)
_LONGEST_GAP_S = 10.0
_MIN_SAME_SPEAKER_PAUSE_S = 0.1
_SHORTEST_S = 0.2
_LARGEST_PRESENT_GROUP = 8


def mixture(rng: Random, lengths_s: Sequence[Sequence[float]], beta_s: float) -> Iterator[Line]:
    """Each speaker independently says 10 to 20 utterances, each after an exponential pause."""
    for who, said in enumerate(lengths_s):
        first, now_s = rng.randrange(len(said)), 0.0
        for index in range(first, first + rng.randint(10, 20)):
            at_s = now_s + beta_s * rng.expovariate(1.0)
            length_s = said[index % len(said)]
            yield who, index % len(said), length_s, at_s
            now_s = at_s + length_s


@dataclass(frozen=True)
class TurnTakingStats:
    """Observed lengths of the four kinds of transition, each kind as often as it occurred."""

    lengths_s: tuple[list[float], ...]

    @classmethod
    def estimate(cls, rttms: Sequence[Path]) -> "TurnTakingStats":
        """From real labels; without any, exponential lengths with means typical of a call."""
        if not rttms:
            rng = Random(0)
            kinds = ((400, 0.7), (350, 0.5), (150, 0.4), (100, 0.5))
            return cls(tuple([rng.expovariate(1 / s) for _ in range(n)] for n, s in kinds))
        seen = estimate_turn_taking(turns for path in rttms for turns in read_rttm(path).values())
        if not seen.change_pauses_s.size + seen.overlaps_s.size:
            raise InputError(f"{rttms[0]}: the speaker never changes; give labels of conversations")
        arrays = (
            seen.same_speaker_pauses_s,
            seen.change_pauses_s,
            seen.overlaps_s,
            seen.backchannels_s,
        )
        return cls(tuple(array.clip(max=_LONGEST_GAP_S).tolist() for array in arrays))


@dataclass(frozen=True)
class ConversationStyle:
    """How one conversation departs from the turn-taking statistics."""

    holding: float = 1.0  # scales the odds that the speaker keeps the floor
    interrupting: float = 1.0  # scales the odds of overlaps and backchannels
    pauses: float = 1.0  # scales the pauses
    cut_short: float = 0.0  # the chance that only the start of an utterance is said
    shares: tuple[float, ...] | None = None  # each speaker's odds of taking the floor


def _next_speaker(
    rng: Random, holder: int, count: int, shares: Sequence[float] | None, progress: float
) -> int:
    """In a large group only some are present. Each leaves, and comes back half the time later."""
    if shares is None and count <= _LARGEST_PRESENT_GROUP:
        return (holder + rng.randrange(1, count)) % count
    present = range(count)
    if count > _LARGEST_PRESENT_GROUP:
        first = int(2 * count * progress)
        present = range(first, first + _LARGEST_PRESENT_GROUP // 2)
    others = [who % count for who in present if who % count != holder]
    return rng.choices(others, shares and [shares[who] for who in others])[0]


def conversation(
    rng: Random,
    lengths_s: Sequence[Sequence[float]],
    stats: TurnTakingStats,
    duration_s: float,
    style: ConversationStyle | None = None,
) -> Iterator[Line]:
    """Interleave the speakers' utterances, in order, until ``duration_s`` is passed."""
    style = style or ConversationStyle()
    scales = (style.holding, 1.0, style.interrupting, style.interrupting)
    odds = list(accumulate(len(k) * s for k, s in zip(stats.lengths_s, scales, strict=True)))
    count = len(lengths_s)
    next_index = [rng.randrange(len(utterances)) for utterances in lengths_s]
    free_s = [0.0] * count  # when each may speak again
    holder, held_from_s, held_until_s = rng.randrange(count), 0.0, 0.0
    while held_until_s < duration_s:
        kind = bisect(odds, rng.random() * odds[-1])
        gap_s = rng.choice(stats.lengths_s[kind])
        who = holder
        if kind != _HOLD and count > 1:
            who = _next_speaker(rng, holder, count, style.shares, held_until_s / duration_s)
        index = next_index[who]
        length_s = lengths_s[who][index]
        if length_s > _SHORTEST_S and rng.random() < style.cut_short:
            length_s = _SHORTEST_S * (length_s / _SHORTEST_S) ** rng.random()
        if who == holder or kind == _CHANGE:
            at_s = held_until_s + gap_s * style.pauses
        elif kind == _OVERLAP:
            at_s = max(held_until_s - min(gap_s, 0.8 * length_s), held_from_s)
        else:
            length_s = min(length_s, max(gap_s, _SHORTEST_S))
            at_s = rng.uniform(held_from_s, max(held_from_s, held_until_s - length_s))
        at_s = max(at_s, free_s[who])
        yield who, index, length_s, at_s
        next_index[who] = (index + 1) % len(lengths_s[who])
        free_s[who] = at_s + length_s + _MIN_SAME_SPEAKER_PAUSE_S
        if at_s + length_s > held_until_s:
            holder, held_from_s, held_until_s = who, at_s, at_s + length_s
