"""Each fast path against the plain layers that it stands for: outputs and gradients."""

import pytest
import torch
from scipy.fft import dct
from torch.nn import functional

from eend.config import ModelConfig
from eend.model import attention, depthwise, encoder, fast_paths, residual
from eend.model.depthwise import depthwise_over_time, over_time_by_products
from eend.model.dropout import Dropout
from eend.model.hardware import autocast
from eend.model.network import Network
from eend.model.subsampling import Conv1d, Conv2d

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def assert_same(fast, plain, inputs):
    torch.testing.assert_close(fast, plain)
    direction = torch.randn_like(plain)
    gradients = (
        torch.autograd.grad(y, inputs, direction, retain_graph=True) for y in (fast, plain)
    )
    torch.testing.assert_close(*gradients)


def random(*shape, device):
    return torch.randn(*shape, dtype=torch.float64, device=device, requires_grad=True)


@pytest.mark.parametrize("transposed", [False, True])
def test_a_linear_layer_as_a_convolution(transposed, monkeypatch):
    monkeypatch.setattr(fast_paths, "HAS_AVX512", True)
    layer, x = fast_paths.Linear(12, 7), torch.randn(3, 90, 12, requires_grad=True)
    given = x.mT.contiguous().mT if transposed else x
    plain = functional.linear(given.double(), layer.weight.double(), layer.bias.double())
    fast, direction = layer(given), torch.randn(3, 90, 7)
    results = (
        (y, *torch.autograd.grad(y, [x, *layer.parameters()], direction, retain_graph=True))
        for y in (fast, plain.float())
    )
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("kernel", "time"), [(32, 70), (32, 1), (15, 48), (1, 5), (33, 64)])
def test_depthwise_over_time(kernel, time, device):
    x, weight = random(3, time, 6, device=device), random(6, 1, kernel, device=device)
    padded = functional.pad(x.mT, ((kernel - 1) // 2, kernel // 2))
    plain = functional.conv1d(padded, weight, groups=6).mT
    assert_same(depthwise_over_time(x, weight), plain, [x, weight])
    assert_same(over_time_by_products(x, weight), plain, [x, weight])
    with torch.no_grad():
        torch.testing.assert_close(depthwise_over_time(x, weight), plain)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("bins", [23, 80])
@pytest.mark.parametrize("form", ["_middle_in_tiles", "_middle_by_products"])
def test_two_dimensional_subsampling(form, bins, device, monkeypatch):
    monkeypatch.setattr(Conv2d, "_middle_in_tiles", getattr(Conv2d, form))
    monkeypatch.setattr(depthwise, "_TILE_FRAMES", 3)
    monkeypatch.setattr(depthwise, "_TILE_CHANNELS", 2)
    layer = Conv2d(ModelConfig(channels=5, width=8), bins).to(device, torch.float64)
    x = random(3, 70, bins, device=device)

    def pointwise(image, linear):
        return functional.conv2d(image, linear.weight[..., None, None], linear.bias).relu()

    image = functional.pad(x, (0, 0, 3, 2))[:, None]
    image = pointwise(layer.first_depthwise(image), layer.first_pointwise)
    image = pointwise(layer.second_depthwise(image), layer.second_pointwise)
    plain = layer.project(image.permute(0, 2, 3, 1).flatten(2))
    assert_same(layer(x), plain, [x, *layer.parameters()])


@pytest.mark.parametrize("bins", [23, 80])
def test_a_whole_network_has_the_same_gradients_in_fp32_and_fp64(bins):
    """Only fp32 runs on oneDNN's kernels."""
    network = Network(ModelConfig(width=32, channels=72, num_blocks=1, dropout=0), bins)
    x, results = torch.randn(2, 1300, bins), []
    for dtype in (torch.float32, torch.float64):
        loss = network.to(dtype)(x.to(dtype)).square().sum()
        results.append(torch.autograd.grad(loss, list(network.parameters())))
    for rounded, exact in zip(*results, strict=True):
        assert (rounded - exact).norm() < 2e-3 * exact.norm()


@pytest.mark.parametrize("device", DEVICES)
def test_one_dimensional_subsampling(device):
    layer = Conv1d(ModelConfig(channels=5, width=8), 9).to(device, torch.float64)
    x = random(3, 70, 9, device=device)

    def convolve(signal, linear, kernel, stride):
        weight = linear.weight.unflatten(1, (kernel, -1)).mT
        return functional.conv1d(signal, weight, linear.bias, stride)

    hidden = functional.silu(convolve(functional.pad(x.mT, (3, 2)), layer.first, 3, 2))
    assert_same(layer(x), convolve(hidden, layer.second, 7, 5).mT, [x, *layer.parameters()])


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("at_once", [100, 5000, 10**6])
@pytest.mark.parametrize("stride", [1, 3])
def test_attention(stride, at_once, device, monkeypatch):
    monkeypatch.setattr(attention, "_SCORES_AT_ONCE", at_once)
    config = ModelConfig(width=8, num_heads=2, dropout=0, key_stride=stride)
    layer = attention.SelfAttention(config).to(device, torch.float64)
    x = random(3, 31, 8, device=device)
    valid = torch.arange(31, device=device) < torch.tensor([[31], [4], [20]], device=device)
    queries = layer.norm(x).transpose(0, 1)
    keys = queries[::stride]
    plain, _ = functional.multi_head_attention_forward(
        *(queries, keys, keys, 8, 2),
        torch.cat([layer.query.weight, layer.key_value.weight]),
        torch.cat([layer.query.bias, layer.key_value.bias]),
        *(None, None, False, 0.0, layer.out.weight, layer.out.bias),
        key_padding_mask=~valid[:, ::stride],
    )
    assert_same(layer(x, valid), plain.transpose(0, 1), [x, *layer.parameters()])


@pytest.mark.parametrize("at_once", [30, 10**6])
@pytest.mark.parametrize("block", [encoder.TransformerBlock, encoder.ConformerBlock])
def test_gradients_under_dropout_match_finite_differences(block, at_once, monkeypatch):
    monkeypatch.setattr(attention, "_SCORES_AT_ONCE", at_once)
    config = ModelConfig(width=4, num_heads=2, feed_forward=8, kernel_size=4, dropout=0.3)
    layer, valid = block(config).double(), torch.arange(7) < torch.tensor([[7], [4]])

    def with_the_same_masks(x):
        torch.manual_seed(1)
        return layer(x, valid)

    assert torch.autograd.gradcheck(with_the_same_masks, random(2, 7, 4, device="cpu"))


@pytest.mark.parametrize("part", ["attention", "relu", "silu", "residual"])
def test_dropout_varies_an_output_around_its_plain_value(part):
    config = ModelConfig(width=8, num_heads=2, feed_forward=16, dropout=0.3)
    x = torch.randn(1, 6, 8).repeat(4000, 1, 1)
    layer, arguments = {
        "attention": (attention.SelfAttention(config), (x, None)),
        "relu": (encoder.FeedForward(config, torch.nn.ReLU()), (x,)),
        "silu": (encoder.FeedForward(config, torch.nn.SiLU()), (x,)),
        "residual": (Dropout(0.3), (x, x.cos(), 0.5)),
    }[part]
    compute = layer.add if part == "residual" else layer
    dropped = compute(*arguments)
    layer.eval()
    assert dropped.std(0).mean() > 0.05
    torch.testing.assert_close(dropped.mean(0), compute(*arguments)[0], atol=0.02, rtol=0)


def test_dropout_masks_are_unbiased_and_unrelated():
    layer, x = Dropout(0.1), torch.ones(200_000, requires_grad=True)
    first, second = layer(x), layer(x)
    assert first.unique().tolist() == pytest.approx([0, 1 / 0.9])
    assert (first == 0).float().mean().item() == pytest.approx(0.1, abs=0.003)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.01, abs=0.001)
    assert torch.equal(torch.autograd.grad(first.sum(), x)[0], first)
    assert layer.eval()(x) is x


class Elsewhere(torch.Tensor):
    """Sends a network down the paths that a GPU takes."""

    is_cpu = False


@pytest.mark.parametrize("kind", ["transformer", "conformer"])
def test_the_paths_for_a_gpu_agree_with_those_for_a_cpu(kind, monkeypatch):
    network = Network(ModelConfig(width=16, channels=4, encoder=kind, dropout=0), 23).double()
    x, lengths = random(2, 200, 23, device="cpu"), torch.tensor([200, 130])
    on_cpu = network(x, lengths)
    monkeypatch.setattr(attention, "_InPieces", None)
    monkeypatch.setattr(depthwise, "_convolve", None)
    elsewhere = network(x.as_subclass(Elsewhere), lengths).as_subclass(torch.Tensor)
    assert_same(elsewhere, on_cpu, [x, *network.parameters()])


@pytest.mark.parametrize("device", DEVICES)
def test_bf16_follows_fp32(device):
    network = Network(ModelConfig(width=32, channels=8, dropout=0), 23).to(device)
    x, lengths = torch.randn(2, 300, 23, device=device), torch.tensor([300, 170], device=device)
    results = []
    for precision in ("fp32", "bf16"):
        with autocast(torch.device(device), precision):
            logits = network(x, lengths)
        gradients = torch.autograd.grad(logits.square().sum(), list(network.parameters()))
        results.append((logits.flatten(), torch.cat([g.flatten() for g in gradients])))
    for exact, rounded in zip(*results, strict=True):
        assert 0 < (exact - rounded).norm() / exact.norm() < 0.1


@pytest.mark.parametrize("has_avx512", [False, True])
@pytest.mark.parametrize(("kernel", "stride"), [(1, 1), (3, 1), (2, 2), (5, 5)])
def test_a_convolution_over_time(kernel, stride, has_avx512, monkeypatch):
    monkeypatch.setattr(residual, "HAS_AVX512", has_avx512)
    layer, x = (
        residual.TimeConvolution(6, 4, kernel, stride).double(),
        random(3, 20, 6, device="cpu"),
    )
    plain = functional.conv1d(x.mT, layer.weight[..., 0], layer.bias, stride, int(kernel == 3)).mT
    assert_same(layer(x), plain, [x, layer.weight])
    with torch.no_grad():
        torch.testing.assert_close(layer(x), plain)


def test_the_cepstra_are_scaled_coefficients_of_the_dct():
    spectrum = torch.randn(40)
    ratios = (residual.liftered_dct(40) @ spectrum) / torch.tensor(dct(spectrum.numpy()))
    torch.testing.assert_close(
        ratios / ratios[0], torch.arange(1.0, 41).clamp(max=24), rtol=1e-2, atol=0
    )
