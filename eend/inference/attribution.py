"""Who said what: give each word of a transcript one speaker.

Within a segment, the words take the sequence of speakers that best agrees with the turns, at a
cost for each change of speaker. That cost keeps a sentence whole when its word times are a little
off or somebody says "yes" over it, and draws a change to the end of a sentence.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise

import numpy as np

from eend.formats.transcript import Segment, Utterance, Word
from eend.turns import Interval, Turn, merge_intervals

UNKNOWN_SPEAKER = "unknown"  # for words in a recording without turns

# A word that lies in one speaker's turn and no other's counts 1 for that speaker. These are the
# costs of a change after a sentence, after a clause, and elsewhere.
_TIMED_COSTS = 0.2, 0.6, 0.9
_ESTIMATED_COSTS = 0.6, 1.6, 2.6
_SIMULTANEOUS_S, _SIMULTANEOUS_COST = 0.05, -0.3  # nobody says two words at once
_SENTENCE_ENDS, _CLAUSE_ENDS = tuple(".?!…。？！؟।"), tuple(",;:，、،")  # noqa: RUF001
_CLOSERS = "\"')]»”’」"  # noqa: RUF001
_NEAREST_SCORE = 0.3  # for the speaker nearest to a word that lies in no turn
_FIT_SCORE = 0.1  # in overlap, for the speaker whose turns start and end with the segment
_SHORTEST_WORD_S = 0.02


class _Timeline:
    """The time that some turns cover."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        spans = merge_intervals((turn.start_s, turn.end_s) for turn in turns)
        self._starts, self._ends = [span[0] for span in spans], [span[1] for span in spans]
        self._before = [0.0, *accumulate(end_s - start_s for start_s, end_s in spans)]

    def covered_up_to(self, time_s: float) -> float:
        count = bisect_right(self._starts, time_s)
        return self._before[count] - (max(self._ends[count - 1] - time_s, 0) if count else 0)

    def time_at(self, covered_s: float) -> float:
        """The inverse of ``covered_up_to``."""
        index = min(bisect_right(self._before, covered_s), len(self._starts)) - 1
        return self._starts[index] + covered_s - self._before[index]

    def covered(self, start_s: float, end_s: float) -> float:
        return self.covered_up_to(end_s) - self.covered_up_to(start_s)

    def distance(self, start_s: float, end_s: float) -> float:
        index = bisect_left(self._ends, start_s)
        before = start_s - self._ends[index - 1] if index else math.inf
        return min(before, self._starts[index] - end_s if index < len(self._ends) else math.inf)

    def fit(self, start_s: float, end_s: float) -> float:
        """The intersection over union of this span and the turns that it meets."""
        first, stop = bisect_right(self._ends, start_s), bisect_left(self._starts, end_s)
        if first >= stop:
            return 0.0
        union_s = max(end_s, self._ends[stop - 1]) - min(start_s, self._starts[first])
        return self.covered(start_s, end_s) / union_s if union_s else 0.0


def attribute_words(segments: Iterable[Segment], turns: Sequence[Turn]) -> list[Utterance]:
    """The segments in their own order, each split where its speaker changes."""
    speakers = list(dict.fromkeys(turn.speaker for turn in turns)) or [UNKNOWN_SPEAKER]
    timelines = [_Timeline(turn for turn in turns if turn.speaker == name) for name in speakers]
    speech = _Timeline(turns)
    utterances: list[Utterance] = []
    for segment in (segment for segment in segments if segment.words):
        words = list(_timed_words(segment, speech))
        fits = np.array([line.fit(segment.start_s, segment.end_s) for line in timelines])
        scores = np.array([_scores(word, timelines) for word in words]) + _FIT_SCORE * fits
        path = _best_path(scores, list(map(_change_cost, words, words[1:], segment.times)))
        for index, run in groupby(zip(path, words, strict=True), lambda pair: pair[0]):
            said = [word for _, word in run]
            start_s, end_s = said[0].start_s, max(word.end_s for word in said)
            if len(said) == len(words):
                start_s, end_s = segment.start_s, segment.end_s
            utterances.append(Utterance(start_s, end_s, speakers[index], said))
    return utterances


def _timed_words(segment: Segment, speech: _Timeline) -> Iterator[Word]:
    """Words without times share the time between their neighbours that have them."""
    done = 0
    for is_timed, run in groupby(segment.times, lambda times: times is not None):
        known = list(run)
        texts = segment.words[done : done + len(known)]
        before = segment.times[done - 1] if done else None
        done += len(known)
        after = segment.times[done] if done < len(segment.times) else None
        spans = [times for times in known if times]
        if not is_timed:
            start_s = before[1] if before else segment.start_s
            end_s = after[0] if after else segment.end_s
            spans = _spread(texts, start_s, max(start_s, end_s), speech)
        for (start_s, end_s), text in zip(spans, texts, strict=True):
            yield Word(round(start_s, 3), round(end_s, 3), text)


def _spread(texts: list[str], start_s: float, end_s: float, speech: _Timeline) -> list[Interval]:
    """Each word gets time by its length, and pauses between turns get no words."""
    letters = np.cumsum([0, *map(len, texts)])
    shares, speech_s = (letters / letters[-1]).tolist(), speech.covered(start_s, end_s)
    if speech_s < (end_s - start_s) / 4 or speech_s < _SHORTEST_WORD_S:
        edges = [start_s + share * (end_s - start_s) for share in shares]
        return list(pairwise(edges))
    covered = [speech.covered_up_to(start_s) + share * speech_s for share in shares]
    # The margin keeps an edge that falls on a pause on the word's own side of it.
    margin_s = min(1e-4, speech_s / letters[-1] / 4)
    return [
        (speech.time_at(first + margin_s), speech.time_at(last - margin_s))
        for first, last in pairwise(covered)
    ]


def _scores(word: Word, timelines: list[_Timeline]) -> list[float]:
    span = word.start_s, max(word.end_s, word.start_s + _SHORTEST_WORD_S)
    covered = [line.covered(*span) for line in timelines]
    if (most_s := max(covered)) > 1e-6:
        return [each_s / most_s for each_s in covered]
    distances = [line.distance(*span) for line in timelines]
    return [_NEAREST_SCORE * (distance == min(distances)) for distance in distances]


def _change_cost(before: Word, after: Word, times: Interval | None) -> float:
    if min(before.end_s, after.end_s) - max(before.start_s, after.start_s) > _SIMULTANEOUS_S:
        return _SIMULTANEOUS_COST
    after_sentence, after_clause, elsewhere = _TIMED_COSTS if times else _ESTIMATED_COSTS
    ending = before.text.rstrip(_CLOSERS)
    if ending.endswith(_SENTENCE_ENDS):
        return after_sentence
    return after_clause if ending.endswith(_CLAUSE_ENDS) else elsewhere


def _best_path(scores: np.ndarray, change_costs: list[float]) -> list[int]:
    """Viterbi over (words, speakers). ``change_costs[i]`` is for a change after word i."""
    changes, totals, best_before = 1 - np.eye(scores.shape[1]), scores[0], []
    for word_scores, cost in zip(scores[1:], change_costs, strict=True):
        options = totals - cost * changes  # (this word's speaker, the previous word's)
        best_before.append(options.argmax(1))
        totals = options.max(1) + word_scores
    path = [int(totals.argmax())]
    for speakers in reversed(best_before):
        path.append(int(speakers[path[-1]]))
    return path[::-1]
