import pytest
import torch

from eend.errors import InputError
from eend.model.hardware import choose_device
from eend.training.process_group import check_devices

TOO_OLD = "CUDA error: no kernel image is available for execution on the device\nCompile with..."
TAKEN = "CUDA error: CUDA-capable device(s) is/are busy or unavailable\nCompile with..."


@pytest.fixture
def gpus(monkeypatch):
    """Make torch list ``count`` GPUs, on which computing raises ``error``. Returns those opened."""
    for variable in "SLURM_JOB_GPUS", "SLURM_STEP_GPUS":
        monkeypatch.delenv(variable, raising=False)

    def pretend(count, error=None):
        opened = []

        def ones(size, device):
            opened.append(str(device))
            if error:
                raise RuntimeError(error)
            return torch.zeros(size)

        monkeypatch.setattr(torch.cuda, "is_available", lambda: count > 0)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: count)
        monkeypatch.setattr(torch, "ones", ones)
        return opened

    return pretend


def test_only_the_chosen_gpu_is_opened(gpus):
    opened = gpus(2)
    check_devices("auto", 2)
    assert [str(choose_device(name)) for name in ("cpu", "cuda:1")] == ["cpu", "cuda:1"]
    assert opened == ["cuda:1"] and choose_device().type == "cuda"
    with pytest.raises(InputError, match="only 2 GPU"):
        choose_device("cuda:2")
    with pytest.raises(InputError, match="3 processes need a GPU each"):
        check_devices("auto", 3)


@pytest.mark.parametrize(("error", "words"), [(TOO_OLD, "torch built for it"), (TAKEN, "busy")])
def test_a_gpu_that_is_listed_but_cannot_compute(gpus, caplog, error, words):
    gpus(1, error)
    assert choose_device().type == "cpu" and words in caplog.text
    with pytest.raises(InputError, match=words) as raised:
        choose_device("cuda")
    assert "\n" not in str(raised.value)


@pytest.mark.parametrize(("count", "error"), [(0, None), (1, TOO_OLD)])
def test_a_slurm_job_that_holds_a_gpu_does_not_fall_back(gpus, monkeypatch, count, error):
    gpus(count, error)
    assert choose_device().type == "cpu"
    monkeypatch.setenv("SLURM_JOB_GPUS", "0")
    with pytest.raises(InputError, match="was given a GPU, but torch"):
        choose_device()
    assert choose_device("cpu").type == "cpu"


def test_several_processes_that_ask_for_gpus_and_have_none(gpus):
    gpus(0)
    check_devices("auto", 2)
    with pytest.raises(InputError, match=r"CUDA.*--device cpu"):
        check_devices("cuda", 2)
