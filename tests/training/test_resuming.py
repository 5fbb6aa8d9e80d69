import errno
import random
import signal
import time
from pathlib import Path

import pytest
import torch


def wait_for(path, process):
    while not path.exists():
        assert process.poll() is None
        time.sleep(0.005)


@pytest.mark.parametrize("online", [False, True])
def test_two_and_two_epochs_are_four(runs, voices, online):
    options = [f"--speech={voices / 'dev'}", "online.steps_per_epoch=3", "training.optimizer=muon"]
    options = options if online else []
    runs.train("whole", *options)
    runs.train("halves", *options, "training.epochs=2")
    runs.train("halves", *options)
    assert torch.equal(runs.weights("halves", 4), runs.weights("whole", 4))
    assert "up to date" in runs.train("halves", *options)


def test_killed_at_random_points(runs, tmp_path):
    runs.train("alone", "training.epochs=40")
    rng = random.Random(0)
    for epoch, number in (
        (1, signal.SIGKILL),
        (9, signal.SIGUSR1),
        (17, signal.SIGKILL),
        (25, signal.SIGKILL),
    ):
        process = runs.start("killed", "training.epochs=40")
        wait_for(tmp_path / "killed" / f"epoch-{epoch}.safetensors", process)
        time.sleep(rng.uniform(0, 0.03))
        process.send_signal(number)
        assert process.wait() == (75 if number == signal.SIGUSR1 else -9)
    runs.train("killed", "training.epochs=40")
    assert torch.equal(runs.weights("killed", 40), runs.weights("alone", 40))
    assert runs.history("killed", "train_loss") == pytest.approx(
        runs.history("alone", "train_loss")
    )
    assert not list((tmp_path / "killed").glob(".*.tmp"))


@pytest.mark.parametrize("victim", ["checkpoint", "epoch-3"])
def test_a_full_disk_during_a_save(runs, monkeypatch, victim):
    runs.train("whole")
    runs.train("full", "training.epochs=2")
    write = Path.write_bytes

    def half_write(path, content):
        if victim not in path.name:
            return write(path, content)
        write(path, content[:100])
        raise OSError(errno.ENOSPC, "No space left on device", str(path))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", half_write)
        assert "No space left" in runs.train("full", status=1)
    runs.train("full")
    assert torch.equal(runs.weights("full", 4), runs.weights("whole", 4))


def test_other_settings_or_data_are_refused(runs, eend, conversations, tmp_path):
    runs.train("a", "training.epochs=2")
    before = (tmp_path / "a" / "checkpoint.pt").read_bytes()
    assert "training.lr was 0.3, is now 0.1" in runs.train("a", "training.lr=0.1", status=1)
    assert "more than the 1 asked for" in runs.train("a", "training.epochs=1", status=1)
    eend("make-feats", "--compress", conversations, tmp_path / "other")
    assert "the training data changed" in runs.train("a", f"--train={tmp_path / 'other'}", status=1)
    assert "num_bins was 23, is now 80" in runs.train("b", "features.num_bins=80", status=1)
    assert (tmp_path / "a" / "checkpoint.pt").read_bytes() == before


def test_two_processes_give_the_curve_of_one(runs, tmp_path):
    """Of the 21 chunks the last batch holds one, so the second process goes without."""
    options = "model.dropout=0", "training.epochs=12"
    runs.train("one", *options)
    process = runs.start("two", *options, "--processes=2")
    wait_for(tmp_path / "two" / "epoch-1.safetensors", process)
    process.send_signal(signal.SIGUSR1)
    assert process.wait() == 75
    assert runs.start("two", *options, "--processes=2").wait() == 0
    assert runs.history("one", "step")[0] == 5
    for key in ("train_loss", "valid_loss"):
        assert runs.history("two", key) == pytest.approx(runs.history("one", key), rel=1e-3)


def test_accumulation_gives_the_curve_of_a_larger_batch(runs):
    runs.train("large", "model.dropout=0", "training.batch_size=6")
    runs.train("parts", "model.dropout=0", "training.batch_size=2", "training.accumulation=3")
    expected = runs.history("large", "valid_loss")
    assert runs.history("parts", "valid_loss") == pytest.approx(expected, rel=1e-3)
