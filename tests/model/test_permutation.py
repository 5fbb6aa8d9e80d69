from itertools import permutations

import pytest
import torch
from torch.nn import functional

from eend.config import ModelConfig
from eend.model.permutation import PowersetOutput, SigmoidOutput, frame_errors
from eend.scoring.der import score_recording
from eend.turns import Turn


def plain_loss(logits, labels):
    if logits.shape == labels.shape:
        return functional.binary_cross_entropy_with_logits(logits, labels) * len(labels)
    classes = [sum(2**s for s, on in enumerate(frame) if on) for frame in labels.tolist()]
    return functional.cross_entropy(logits, torch.tensor(classes), reduction="sum")


@pytest.mark.parametrize("powerset", [False, True])
@pytest.mark.parametrize("speakers", [1, 2, 3, 4])
def test_loss_is_the_least_over_all_orders(speakers, powerset):
    torch.manual_seed(speakers)
    lengths = [20, 7, 13]
    logits = torch.randn(3, 20, 2**speakers if powerset else speakers, requires_grad=True)
    labels = torch.randint(2, (3, 20, speakers)).float()
    weights = (torch.arange(20) < torch.tensor(lengths)[:, None]).float()
    orders = [list(order) for order in permutations(range(speakers))]
    plain = torch.stack(
        [
            min(plain_loss(logits[item, :n], labels[item, :n][:, order]) for order in orders)
            for item, n in enumerate(lengths)
        ]
    )
    output = (PowersetOutput if powerset else SigmoidOutput)(ModelConfig(num_speakers=speakers))
    torch.testing.assert_close(output.loss(logits[None], labels, weights)[0], plain)


def test_frame_errors_are_the_scorers():
    torch.manual_seed(0)
    activity, labels = torch.rand(1, 60, 3), torch.randint(2, (1, 60, 3)).float()

    def turns(marks):
        return [Turn(t, t + 1, str(s)) for t, s in marks[0].nonzero().tolist()]

    errors = score_recording(turns(labels), turns(activity > 0.5), collar_s=0)
    wrong = frame_errors(activity, labels, torch.ones(1, 60))
    assert 100 * wrong.item() / labels.sum().item() == pytest.approx(errors.der)
