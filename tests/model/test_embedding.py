from dataclasses import replace

import pytest
import torch
from torch.nn import functional

from eend.config import ModelConfig
from eend.model.embedding import EmbeddingOutput
from eend.model.normalization import normalize
from eend.model.residual import Residual

CONFIG = ModelConfig(num_speakers=4, subsampling="residual", output="embedding", embedding_size=16)


def planted(labels, voices):
    """The outputs of a network that is right."""
    counts = 20 * functional.one_hot(labels.sum(-1).clamp(max=2).long(), 3)
    return torch.cat([counts, labels @ voices, labels @ voices], -1)[None]


@pytest.fixture
def labels():
    speakers = torch.arange(120) // 40
    return functional.one_hot(speakers, 4).float()[None]


def test_the_loss_is_least_for_the_true_speakers_in_any_order(labels):
    output, weights, voices = EmbeddingOutput(CONFIG), torch.ones(1, 120), torch.eye(4, 16)
    right = output.loss(planted(labels, voices), labels, weights)
    assert right.item() < 0.01
    reordered = output.loss(planted(labels, voices), labels.flip(-1), weights)
    torch.testing.assert_close(reordered, right)
    merged = output.loss(planted(labels, voices[[0, 0, 2, 3]]), labels, weights)
    assert merged.item() == pytest.approx(80 * 0.693, rel=0.01)


def test_the_identity_loss_is_an_additive_margin_softmax(labels):
    torch.manual_seed(0)
    output, weights, voices = EmbeddingOutput(CONFIG), torch.ones(1, 120), torch.randn(4, 16)
    output.identities = torch.nn.Parameter(torch.randn(50, 16))
    identities, outputs = torch.tensor([[7, 3, 41, 0]]), planted(labels, voices)
    extra = output.loss(outputs, labels, weights, identities) - output.loss(
        outputs, labels, weights
    )
    cosines = functional.normalize(voices) @ functional.normalize(output.identities).T
    logits = 30 * (cosines - 0.2 * functional.one_hot(identities[0], 50))
    each = functional.cross_entropy(logits, identities[0], reduction="none")[:3]
    weight = 0.3 * 40 + 0.1 * 12 * torch.tensor([3, 4, 3])  # windows, then every twelfth frame
    assert extra.item() == pytest.approx(0.5 * (each * weight).sum().item(), rel=5e-3)


def test_validation_gives_an_overlap_to_both_of_its_speakers(labels):
    labels[0, 35:45, :2] = 1
    outputs = planted(labels, torch.eye(4, 16))[0]
    activity = EmbeddingOutput(CONFIG).validation_activity(outputs, labels, torch.ones(1, 120))
    assert torch.equal(activity, labels)


def test_level_normalization_follows_the_level_and_keeps_the_spectrum():
    torch.manual_seed(0)
    features = torch.randn(1, 2000, 80) - torch.linspace(0, 4, 80)
    dropped = features - 2.3 * (torch.arange(2000) >= 1000)[:, None]  # by 10 dB
    plain, changed = (normalize(x, None, "level")[0] for x in (features, dropped))
    torch.testing.assert_close(changed[1200:], plain[1200:], atol=0.01, rtol=0)
    assert (plain[:, 0] - plain[:, -1]).mean().item() == pytest.approx(4 * 0.3, abs=0.05)


def test_a_voice_must_match_itself_in_another_chunk(labels):
    output, weights, voices = EmbeddingOutput(CONFIG), torch.ones(2, 120), torch.eye(4, 16)
    output.identities = torch.nn.Parameter(torch.ones(4, 16))  # so that classifying says nothing
    identities, both = torch.arange(4).expand(2, 4), labels.expand(2, -1, -1)

    def loss(other_voices):
        outputs = torch.cat([planted(labels, voices), planted(labels, other_voices)], 1)
        return output.loss(outputs, both, weights, identities).sum().item()

    # In the other chunk the voices are strangers: one of five candidates, all alike, is right.
    weight = 2 * (0.3 * 120 + 0.1 * 120)
    assert loss(voices.roll(8, 1)) - loss(voices) == pytest.approx(2 * weight * 1.609, rel=0.01)


def test_the_trunk_computes_the_same_in_training_and_in_inference():
    torch.manual_seed(0)
    for front_channels in (0, 4):
        trunk = Residual(replace(CONFIG, channels=8, front_channels=front_channels), 23)
        features = torch.randn(2, 133, 23)
        with torch.no_grad():
            inferred = trunk(features)
        torch.testing.assert_close(trunk(features), inferred, atol=1e-4, rtol=1e-4)
