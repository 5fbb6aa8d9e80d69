from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from eend.config import DecodingConfig, FeatureConfig, ModelConfig
from eend.inference.chunks import chunks
from eend.inference.tracking import track_speakers
from eend.model.file import Model


class FickleNetwork(torch.nn.Module):
    """Hears speaker s in bin s without fault, but orders its outputs at random on each call."""

    def __init__(self, num_speakers):
        super().__init__()
        self.config = ModelConfig(num_speakers=num_speakers)
        self.output = SimpleNamespace(activity=lambda logits, weights, known: logits)
        self.longest = 0

    def forward(self, features):
        self.longest = max(self.longest, features.shape[1])
        return features[None, :, ::10, torch.randperm(self.config.num_speakers)]


@given(st.integers(0, 9000), st.integers(100, 200), st.integers(1, 5000))
def test_chunks_decide_every_output_once(num_frames, chunk_outputs, block):
    frames = torch.arange(num_frames)[:, None]
    pieces = chunks(frames.split(block), 10 * chunk_outputs, 15)
    decided = [index for own, new in pieces for index in own[::10, 0][new].tolist()]
    assert decided == list(range(0, num_frames, 10))


@pytest.mark.parametrize("num_speakers", [2, 3])
@pytest.mark.parametrize("silent", [slice(1, 2), slice(None)], ids=["one", "all"])
def test_labels_last_through_ten_minutes_of_silence(num_speakers, silent):
    torch.manual_seed(0)
    rng = np.random.default_rng(0)
    talking = np.repeat(rng.integers(0, num_speakers + 1, 1200), 30)
    truth = (talking[:, None] == np.arange(num_speakers)).astype(np.float32)
    truth[:2000, -1] = 0  # and one joins late
    truth[12_000:18_000, silent] = 0
    features = torch.zeros(len(truth) * 10, 23)
    features[:, :num_speakers] = torch.from_numpy(truth).repeat_interleave(10, 0)
    network = FickleNetwork(num_speakers)
    model = Model(network, FeatureConfig(), DecodingConfig(chunk_s=60, memory_s=10))
    activity = track_speakers(model, torch.device("cpu"), features.split(777))
    assert np.array_equal(activity[:, (truth.T @ activity).argmax(1)], truth)
    assert network.longest <= 100 * (1.5 * 60 + 2 + 10 * num_speakers)
