import shutil
from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch

from eend.config import Config, ModelConfig, SpecAugmentConfig, TrainingConfig
from eend.formats.tables import read_table
from eend.model.network import Network
from eend.training.archives import ArchiveSource
from eend.training.loader import Loader
from eend.training.muon import Muon
from eend.training.process_group import ProcessGroup
from eend.training.spec_augment import draw_masks, masked_cells
from eend.training.updater import Updater, learning_rate


def test_schedules():
    noam = [learning_rate(TrainingConfig(), 256, n, 10**6) for n in (12_500, 25_000, 100_000)]
    assert noam == pytest.approx([1.976e-4, 3.953e-4, 1.976e-4], rel=1e-3)
    linear = TrainingConfig(schedule="linear", lr=2, warmup_steps=2)
    assert [learning_rate(linear, 8, n, 4) for n in (1, 2, 3, 4)] == [1, 1.5, 1, 0.5]


def test_muon_is_torchs():
    torch.manual_seed(0)
    start = [torch.randn(shape) for shape in ((16, 24), (24, 16), (16, 24))]
    ours, theirs = ([weight.clone().requires_grad_() for weight in start] for _ in range(2))
    mine = Muon(ours, 0.1, torch.float32)
    for group in mine.param_groups:
        group["lr"] = 0.01
    reference = torch.optim.Muon(theirs, 0.01, 0.1, adjust_lr_fn="match_rms_adamw")
    for _ in range(3):
        for a, b in zip(ours, theirs, strict=True):
            a.grad = torch.randn_like(a)
            b.grad = a.grad.clone()
        mine.step()
        reference.step()
    for a, b, first in zip(ours, theirs, start, strict=True):
        assert (a - b).norm() < 0.05 * (b - first).norm()  # torch's rounds to bf16


def test_spec_augment_masks_what_the_paper_says():
    config = SpecAugmentConfig()
    spans = np.stack([draw_masks(Random(seed), config, 5000, 23) for seed in range(200)])
    widths = spans[..., 1] - spans[..., 0]
    assert widths[:, :2].max() == 2
    assert 1150 < widths[:, 2:].max() <= 1200
    expected = np.zeros((5000, 23), bool)
    for start, end in spans[0, :2]:
        expected[:, start:end] = True
    for start, end in spans[0, 2:]:
        expected[start:end] = True
    masked = masked_cells(torch.from_numpy(spans[:1]), config, torch.Size([1, 5000, 23]))
    assert (masked[0].numpy() == expected).all()


def updater_and_parts(feats, optimizer, device):
    training = TrainingConfig(optimizer=optimizer, batch_size=4, chunk_s=7, weight_decay=0.1)
    group, network = (
        ProcessGroup(torch.device(device)),
        Network(ModelConfig(width=32, channels=8), 23),
    )
    loader = Loader(ArchiveSource([feats], Config(), training), Config(), group, 1, augment=True)
    return Updater(network, training, group), loader.updates([(0, 0), (0, 1), (0, 2)])


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_non_finite_loss_leaves_the_weights_untouched(feats, optimizer, device):
    updater, updates = updater_and_parts(feats, optimizer, device)

    def changes_weights(parts):
        before = [parameter.clone() for parameter in updater.network.parameters()]
        updater.update(parts, 1e-3)
        assert all(parameter.isfinite().all() for parameter in updater.network.parameters())
        return not all(map(torch.equal, before, updater.network.parameters()))

    [first], [second], [third] = updates
    poisoned = replace(second, features=second.features * torch.nan)
    assert [changes_weights([part]) for part in (first, poisoned, third)] == [True, False, True]


def test_a_non_finite_loss_is_reported_with_its_id(runs, feats, tmp_path):
    name, entry = next(iter(read_table(feats / "feats.scp").items()))
    copy = shutil.copytree(feats, tmp_path / "feats")
    (copy / "feats.scp").write_text(
        (feats / "feats.scp").read_text().replace(str(feats), str(copy))
    )
    with (copy / "feats.1.ark").open("r+b") as ark:
        ark.seek(int(entry.rpartition(":")[2]) + 15)
        ark.write(np.float32("nan").tobytes())
    assert f"non-finite loss or gradient in {name}; skipped" in runs.train("a", f"--train={copy}")
    assert runs.weights("a", 4).isfinite().all()


@pytest.mark.cuda
@pytest.mark.parametrize("optimizer", ["adam", "muon"])
def test_a_step_never_waits_for_the_gpu(feats, optimizer):
    updater, updates = updater_and_parts(feats, optimizer, "cuda")
    updater.update(next(updates), 1e-3)
    torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [updater.update(parts, 1e-3)[0] for parts in updates]
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.cat(losses).isfinite().all()


@pytest.mark.cuda
@pytest.mark.parametrize("subsampling", ["conv2d", "conv1d"])
def test_compiling_changes_no_update(feats, subsampling):
    training, group = TrainingConfig(batch_size=6, chunk_s=7), ProcessGroup(torch.device("cuda"))
    loader = Loader(ArchiveSource([feats], Config(), training), Config(), group, 1, augment=True)
    curves = []
    for long in (False, True):
        torch.manual_seed(0)
        network = Network(ModelConfig(subsampling=subsampling, dropout=0), 23)
        updater = Updater(network, training, group, long)
        steps = [(epoch, step) for epoch in range(2) for step in range(loader.source.num_steps)]
        curves.append([updater.update(p, 1e-4)[0].sum().item() for p in loader.updates(steps)])
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"]
    assert curves[1] == pytest.approx(curves[0], rel=0.03)


def test_a_batch_too_large_for_the_memory_is_explained(runs, monkeypatch):
    monkeypatch.setattr(Network, "forward", lambda *_: torch.empty(1 << 60, dtype=torch.uint8))
    assert "out of memory; lower batch_size" in runs.train("a", status=1)
