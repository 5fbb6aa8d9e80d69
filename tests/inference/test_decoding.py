import numpy as np
import scipy.ndimage
from hypothesis import given
from hypothesis import strategies as st

from eend.config import Config, DecodingConfig
from eend.formats.posteriors import Posteriors
from eend.inference.decoding import decode
from eend.inference.tuning import tune
from eend.turns import Turn


@given(st.lists(st.floats(0, 1), min_size=1, max_size=60), st.sampled_from([1, 3, 11]))
def test_turns_are_the_runs_of_the_median_filtered_decisions(chances, median):
    activity = np.array(chances)[:, None]
    turns = decode(Posteriors("r", activity, 1.0, len(chances)), DecodingConfig(median=median))
    expected = scipy.ndimage.median_filter(1 * (activity[:, 0] > 0.5), median, mode="nearest")
    assert [any(a <= t < b for a, b, _ in turns) for t in range(len(chances))] == expected.tolist()


def test_the_last_turn_ends_with_the_audio_and_speakers_count_from_the_first():
    activity = np.zeros((279, 2))
    activity[200:, 0] = activity[3:210, 1] = 1
    turns = decode(Posteriors("r", activity, 0.1, 27.84), DecodingConfig())
    assert turns == [Turn(0.3, 21.0, "speaker1"), Turn(20.0, 27.84, "speaker2")]


def test_tuning_finds_the_planted_threshold():
    activity = np.repeat([0.65, 0.9, 0.65], 100)[:, None]
    posteriors, reference = [Posteriors("r", activity, 0.1, 30)], {"r": [Turn(10, 20, "A")]}
    best, der, untuned_der = tune(posteriors, reference, {}, Config(), 0)
    assert (best.decoding.threshold, der, untuned_der) == (0.7, 0, 200)


def test_only_pauses_below_the_shortest_are_closed():
    activity = np.repeat([0, 1, 0, 1, 0, 1, 0], [2, 5, 4, 5, 5, 5, 2])[:, None]
    turns = decode(Posteriors("r", activity, 0.1, 2.8), DecodingConfig(median=1, min_pause_s=0.5))
    assert [turn[:2] for turn in turns] == [(0.2, 1.6), (2.1, 2.6)]
