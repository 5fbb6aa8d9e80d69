import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from eend.model.file import load_model
from tests.conftest import ROOT

DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]
SCALED_DOWN = [
    *("model.width=32", "model.feed_forward=32", "model.num_blocks=1", "model.channels=16"),
    *("training.batch_size=4", "training.chunk_s=15", "training.epochs=70"),
    *("training.warmup_steps=30", "training.schedule=linear", "training.lr=0.01"),
]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["SA", "TB", "CB"])
def test_the_papers_systems_learn(runs, name, device):
    runs.train("a", f"--config={ROOT}/egs/simu/conf/{name}.yaml", *SCALED_DOWN, device=device)
    ders = runs.history("a", "valid_der")
    assert ders[0] > 30
    assert ders[-1] < 15


@pytest.mark.parametrize("speakers", [1, 3, 4])
def test_other_numbers_of_speakers(runs, eend, voices, tmp_path, speakers):
    eend("simulate", "--num=2", f"--num-speakers={speakers}", voices / "train", tmp_path / "set")
    eend("make-feats", tmp_path / "set", tmp_path / "feats")
    runs.feats = tmp_path / "feats"
    runs.train("a", f"model.num_speakers={speakers}")
    losses = runs.history("a", "valid_loss")
    assert losses[-1] < 0.9 * losses[0]


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("output", ["powerset", "affinity"])
def test_learning_from_fresh_conversations(runs, voices, output, device):
    sounds = [f"--{kind}={voices / kind}" for kind in ("noise", "rirs")]
    options = "online.steps_per_epoch=30", "training.optimizer=muon", f"model.output={output}"
    log = runs.train(
        "a", f"--speech={voices / 'train'}", *sounds, *options, "training.lr=0.1", device=device
    )
    losses = runs.history("a", "valid_loss")
    assert losses[-1] < 0.8 * losses[0]
    assert "h of audio/s" in log
    assert "waiting for data" in log


def test_averaging_adapting_and_tensorboard(runs, eend, tmp_path):
    runs.train("a")
    events = EventAccumulator(str(tmp_path / "a" / "tensorboard")).Reload()
    logged = [event.value for event in events.Scalars("epoch/valid_der")]
    assert logged == pytest.approx(runs.history("a", "valid_der"))

    assert eend("average", "--last=3", tmp_path / "a", tmp_path / "mean")[0] == 0
    mean = torch.cat([p.flatten() for p in load_model(tmp_path / "mean").network.parameters()])
    torch.testing.assert_close(mean, sum(runs.weights("a", epoch) for epoch in (2, 3, 4)) / 3)

    runs.train("b", f"--init={tmp_path / 'mean'}", "model.width=64")  # the model's own width holds
    assert runs.history("b", "learning_rate") == [1e-5]
    assert 0 < (runs.weights("b", 1) - mean).abs().max() < 1e-4
