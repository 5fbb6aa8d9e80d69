from dataclasses import replace

import pytest
import torch

from eend.config import ModelConfig
from eend.formats.settings import read_config
from eend.model.network import Network
from eend.model.subsampling import Conv2d
from tests.conftest import ROOT

SMALL = ModelConfig(width=16, num_heads=2, feed_forward=16, num_blocks=2, channels=4)
KINDS = {
    "SA": replace(SMALL, subsampling="stack", context=7, encoder="transformer"),
    "TB": replace(SMALL, encoder="transformer"),
    "CB": SMALL,
    "CB stacked": replace(SMALL, context=7, channels=1),
    "fast": replace(SMALL, subsampling="conv1d", normalization="power_mean", key_stride=3),
    "bundled": replace(SMALL, subsampling="residual", normalization="level", output="embedding"),
}


@pytest.mark.parametrize(
    ("name", "changes", "least", "most"),
    [
        ("SA", [], 3.245, 3.255),
        ("TB", [], 4.3, 4.5),
        ("CB", [], 4.1, 4.3),
        ("CB", ["features.num_bins=80"], 4.1, 4.3),
        ("CB", ["model.context=7", "model.channels=1"], 2.95, 3.05),
    ],
)
def test_parameter_counts_are_the_papers(name, changes, least, most):
    config = read_config(ROOT / f"egs/simu/conf/{name}.yaml", changes)
    network = Network(config.model, config.features.num_bins)
    assert least <= sum(p.numel() for p in network.parameters()) / 1e6 <= most


@pytest.mark.parametrize(("bins", "stacked", "columns"), [(23, 345, 345), (80, 1200, 300)])
def test_shapes_of_the_stacked_reading(bins, stacked, columns):
    layer = Conv2d(ModelConfig(context=7, channels=1), bins)
    seen = []
    for part in (layer.first_depthwise, layer.project):
        part.register_forward_pre_hook(lambda _, inputs: seen.append(inputs[0].shape))
    assert layer(torch.randn(1, 120, bins)).shape == (1, 12, 256)
    assert (seen[0][-1], seen[1]) == (stacked, (1, 12, columns))


@pytest.mark.parametrize("bins", [23, 80])
@pytest.mark.parametrize("kind", KINDS)
def test_every_length_has_an_output_for_each_label(kind, bins):
    network = Network(KINDS[kind], bins).eval()
    with torch.no_grad():
        lengths = [network(torch.randn(1, n, bins)).shape[2] for n in range(1, 51)]
    assert lengths == [1] * 10 + [2] * 10 + [3] * 10 + [4] * 10 + [5] * 10


@pytest.mark.parametrize("kind", ["SA", "CB", "fast"])
def test_subsampling_sees_fifteen_frames_around_its_own(kind):
    torch.manual_seed(0)
    x = torch.randn(1, 60, 23, requires_grad=True)
    Network(KINDS[kind], 23).subsampling(x)[0, 3].square().sum().backward()
    assert x.grad[0].abs().sum(1).nonzero().flatten().tolist() == list(range(27, 42))


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize("kind", KINDS)
def test_padding_does_not_reach_the_output(kind, training):
    torch.manual_seed(0)
    network = Network(replace(KINDS[kind], dropout=0), 23).train(training)
    batch = torch.randn(2, 400, 23)
    with torch.set_grad_enabled(training):
        alone = network(batch[:1, :133])[0, 0]
        beside = network(batch, torch.tensor([133, 400]))[0, 0, :14]
    torch.testing.assert_close(beside, alone, atol=1e-5, rtol=1e-4)


def test_powerset_classes_add_up_to_speakers():
    network = Network(replace(SMALL, output="powerset"), 23)
    activity = network.output.activity(torch.tensor([[0.1, 0.2, 0.3, 0.4]]).log(), torch.ones(1))
    torch.testing.assert_close(activity, torch.tensor([[0.6, 0.7]]))
