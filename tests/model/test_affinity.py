import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.nn import functional

from eend.config import ModelConfig
from eend.errors import InputError
from eend.model.affinity import AffinityOutput
from eend.model.permutation import frame_errors

OUTPUT = AffinityOutput(ModelConfig())
NUM_CLASSES = OUTPUT.out_features
NOBODY, FIRST, SECOND, BOTH = torch.tensor([[0.0, 0], [1, 0], [0, 1], [1, 1]])


def plain_loss(logits, labels):
    total = functional.cross_entropy(logits[:, :3], labels.sum(1).long(), reduction="sum")
    alone = [t for t, marks in enumerate(labels) if marks.sum() == 1]
    keys = [t for t in alone if t % 3 == 0]
    for t in alone:
        for key in keys:
            distance = (logits[t, 4:] - logits[key, 4:]).square().sum() / 4
            odds = logits[t, 3] + logits[key, 3] + 3 - distance
            same = (labels[t] == labels[key]).all().float()
            total += functional.binary_cross_entropy_with_logits(odds, same) / (len(keys) + 1)
    return total


def planted(labels):
    """The logits of a network that is right, with the two voices at random places."""
    voices = 2.5 * torch.randn(2, NUM_CLASSES - 4)
    points = labels @ voices + 0.3 * torch.randn(len(labels), NUM_CLASSES - 4)
    counts = 8 * functional.one_hot(labels.sum(1).long(), 3)
    return torch.cat([counts, torch.zeros(len(labels), 1), points], 1)


def wrong_frames(logits, labels):
    weights = torch.ones(len(labels))
    return frame_errors(OUTPUT.activity(logits, weights)[None], labels[None], weights[None])


def test_the_loss_is_that_of_the_counts_and_of_the_pairs():
    torch.manual_seed(0)
    lengths = [20, 1, 13]
    logits, labels = torch.randn(3, 20, NUM_CLASSES), torch.randint(2, (3, 20, 2)).float()
    weights = (torch.arange(20) < torch.tensor(lengths)[:, None]).float()
    plain = torch.stack([plain_loss(logits[i, :n], labels[i, :n]) for i, n in enumerate(lengths)])
    torch.testing.assert_close(OUTPUT.loss(logits[None], labels, weights)[0], plain)
    torch.testing.assert_close(OUTPUT.loss(logits, labels.flip(-1), weights), plain)


@given(st.integers(0, 9999), st.integers(30, 300), st.integers(30, 300))
def test_planted_speakers_are_found_however_unequal(seed, first, second):
    torch.manual_seed(seed)
    rows = [FIRST] * first + [NOBODY] * 20 + [SECOND] * second + [BOTH] * 9
    labels = torch.stack(rows)
    assert wrong_frames(planted(labels), labels) == 0


def test_one_voice_is_not_divided():
    torch.manual_seed(0)
    labels = torch.stack([FIRST] * 200 + [NOBODY] * 50)
    assert wrong_frames(planted(labels), labels) == 0


def test_a_slip_makes_no_second_speaker():
    torch.manual_seed(0)
    logits = planted(torch.stack([FIRST] * 100 + [SECOND] * 4 + [BOTH] * 5))
    assert (OUTPUT.activity(logits, torch.ones(109)) > 0.5).sum(0).tolist() == [109, 0]


def test_speakers_who_were_told_apart_are_not_merged():
    torch.manual_seed(0)
    labels = torch.stack(([FIRST] * 60 + [SECOND] * 60) * 3)
    logits, weights = planted(labels), torch.ones(len(labels))
    logits[:, 4:] /= 6  # now they seem to be one
    assert wrong_frames(logits, labels) == 180
    activity = OUTPUT.activity(logits, weights, known=labels[:120])
    assert frame_errors(activity[None], labels[None], weights[None]) == 0


def test_frames_without_weight_have_no_say():
    torch.manual_seed(0)
    labels = torch.stack([FIRST] * 40 + [SECOND] * 40)
    logits = planted(labels)
    padded = torch.cat([logits, planted(torch.stack([FIRST] * 500))])
    activity = OUTPUT.activity(padded, (torch.arange(580) < 80).float())
    torch.testing.assert_close(activity[:80], OUTPUT.activity(logits, torch.ones(80)))


def test_silence_is_nobodys():
    logits = planted(torch.stack([NOBODY] * 7))
    assert OUTPUT.activity(logits, torch.zeros(7)).max() < 0.01


def test_it_is_for_two_speakers():
    with pytest.raises(InputError, match="for two speakers"):
        ModelConfig(num_speakers=3, output="affinity")
