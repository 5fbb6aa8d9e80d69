import json
import pickle
from pathlib import Path

import pytest
import safetensors.torch
import torch

from eend.config import DecodingConfig, FeatureConfig, ModelConfig
from eend.errors import InputError
from eend.model.file import Model, load_model, save_model
from eend.model.network import Network


@pytest.fixture
def model():
    network = Network(ModelConfig(width=16, channels=2, num_speakers=3), 40).eval()
    return Model(network, FeatureConfig(num_bins=40), DecodingConfig(median=5))


def test_a_model_file_needs_nothing_else(tmp_path, model):
    save_model(tmp_path / "m", model)
    loaded, x = load_model(tmp_path / "m"), torch.randn(1, 90, 40)
    assert (loaded.features, loaded.decoding) == (model.features, model.decoding)
    assert torch.equal(loaded.network(x), model.network(x))


def test_a_pickle_is_refused_and_not_run(tmp_path):
    class Toucher:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    (tmp_path / "m").write_bytes(pickle.dumps(Toucher()))
    with pytest.raises(InputError, match="not a cb-eend model"):
        load_model(tmp_path / "m")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("header", "message"),
    [
        ({"version": 99}, "newer"),
        ({"version": 1, "settings": {}}, "not a cb-eend model"),
        ({"version": 1, "settings": {"model": {"width": 10**9}}}, "from 8 to 1024"),
        ([], "not a cb-eend model"),
    ],
)
def test_other_headers(tmp_path, model, header, message):
    weights = model.network.state_dict()
    safetensors.torch.save_file(weights, tmp_path / "m", {"cb-eend": json.dumps(header)})
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "m")


def test_a_cut_file(tmp_path, model):
    save_model(tmp_path / "m", model)
    (tmp_path / "m").write_bytes((tmp_path / "m").read_bytes()[:-100])
    with pytest.raises(InputError, match="damaged"):
        load_model(tmp_path / "m")
