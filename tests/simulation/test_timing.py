from itertools import pairwise
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.scoring.turn_taking import estimate_turn_taking
from eend.simulation.timing import ConversationStyle, TurnTakingStats, conversation, mixture
from eend.turns import Turn

STATS = TurnTakingStats.estimate([])
speakers = st.lists(st.lists(st.floats(0.05, 20), min_size=1, max_size=5), min_size=1, max_size=4)


@pytest.mark.parametrize("beta_s", [2, 5])
def test_mixtures_follow_the_paper(beta_s):
    counts, pauses_s = set(), []
    for seed in range(400):
        lines = list(mixture(Random(seed), [[1.0, 2.0, 3.0]], beta_s))
        counts.add(len(lines))
        assert all(after[1] == (before[1] + 1) % 3 for before, after in pairwise(lines))
        pauses_s += [after[3] - before[3] - before[2] for before, after in pairwise(lines)]
    assert counts == set(range(10, 21))
    assert (np.mean(pauses_s), np.std(pauses_s)) == pytest.approx((beta_s, beta_s), rel=0.06)


@given(speakers, st.integers(), st.floats(0, 1))
def test_nobody_overlaps_themselves_or_says_more_than_they_have(lengths_s, seed, cut_short):
    lines = list(
        conversation(Random(seed), lengths_s, STATS, 60, ConversationStyle(cut_short=cut_short))
    )
    assert max(at_s + length_s for _, _, length_s, at_s in lines) >= 60
    for speaker, own in enumerate(lengths_s):
        said = [line for line in lines if line[0] == speaker]
        assert all(0 < length_s <= own[index] and at_s >= 0 for _, index, length_s, at_s in said)
        assert all(before[3] + before[2] < after[3] for before, after in pairwise(said))


def test_conversations_take_turns_as_the_given_labels_do():
    stats = TurnTakingStats(([1.0] * 5, [0.3] * 3, [0.6] * 2, []))
    lines = conversation(Random(0), [[3.0], [4.0]], stats, 20_000)
    seen = estimate_turn_taking([[Turn(at, at + n, str(who)) for who, _, n, at in lines]])
    kinds = [seen.same_speaker_pauses_s, seen.change_pauses_s, seen.overlaps_s]
    assert [kind.mean() for kind in kinds] == pytest.approx([1.0, 0.3, 0.6])
    assert [len(k) / sum(map(len, kinds)) for k in kinds] == pytest.approx(
        [0.5, 0.3, 0.2], abs=0.02
    )


def test_in_a_large_group_everybody_leaves_and_comes_back():
    lines = list(conversation(Random(0), [[3.0]] * 16, STATS, 3600))
    for speaker in range(16):
        starts_s = [at_s for who, _, _, at_s in lines if who == speaker]
        assert np.diff(starts_s).max() > 1000
