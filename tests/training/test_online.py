from random import Random

import numpy as np
import pytest
import torch

from eend.config import Config, OnlineConfig, TrainingConfig
from eend.training.materials import Materials
from eend.training.online.layout import Change, Track, pack, render
from eend.training.online.source import OnlineSource


def tensors(inputs):
    return {name: torch.from_numpy(array) for name, array in inputs.items()}


@pytest.fixture(scope="module")
def source(voices):
    online = OnlineConfig(1, (0.9, 1.0, 1.1), ("none", "gsm"), reverberation=0)
    materials = Materials(voices / "train", voices / "noise", voices / "rirs")
    training = TrainingConfig(chunk_s=20, batch_size=200)
    return OnlineSource(materials, Config(online=online), training, torch.device("cpu"))


def test_rendering_adds_the_pieces_powers():
    rng = np.random.default_rng(0)
    power, room = rng.random((400, 3), "f"), rng.random(50, "f")
    dry, wet = Track(120, np.array([0.0, 10, 20])), Track(120, np.zeros(3), room)
    dry.lay(-5, 200, 30)
    dry.lay(20, 300, 500, Change(10))
    wet.lay(40, 130, 25)
    features = render(torch.from_numpy(power), tensors(pack([[dry, wet]], np.zeros((2, 3)))))
    expected = np.concatenate([power[205:230], 10 * power[305:400]]) * [1, 10, 100]
    for column in range(3):
        expected[40:, column] += np.append(np.convolve(power[130:155, column], room), np.zeros(6))
    np.testing.assert_allclose(features[0].exp(), expected, rtol=1e-4)


def test_each_speakers_track_sounds_where_their_labels_say(source):
    agree = total = 0
    for seed in range(40):
        tracks, labels = source.scenes.draw(Random(seed))
        for track, marks in zip(tracks, labels.T, strict=False):
            track.gain_db = np.zeros(23)
            features = source.features(tensors(pack([[track]], source.scenes.channels.ripples)))
            sounding = features[0, 5::10].exp().mean(1).numpy() > 1e-3
            agree, total = (
                agree + (sounding & (marks > 0)).sum(),
                total + (sounding | (marks > 0)).sum(),
            )
    assert agree / total > 0.96


def test_scenes_are_fresh_repeatable_and_of_every_kind(source):
    first, again, later = (source.load(source.batch(0, step)).labels for step in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, later)
    counts = np.bincount(np.concatenate([first, later]).any(1).sum(1))
    assert 0 < counts[0] < counts[1] < counts[2]


def test_the_bank_keeps_to_its_size(voices):
    config = Config(online=OnlineConfig(1, max_bank_hours=0.02))
    source = OnlineSource(
        Materials(voices / "train"), config, TrainingConfig(), torch.device("cpu")
    )
    talkers = source.scenes.bank.talkers
    assert len(talkers) == 16
    assert sum(sum(talker.lengths_s[:-1]) for talker in talkers) <= 72
