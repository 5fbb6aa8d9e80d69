"""Which device and precision to compute in."""

import logging
import os
import re
import warnings

import torch

from eend.errors import InputError

logger = logging.getLogger(__name__)

# Slurm sets these only in a job or step to which it has given GPUs.
_SLURM_GPU_VARIABLES = ("SLURM_JOB_GPUS", "SLURM_STEP_GPUS")


def choose_device(name: str = "auto") -> torch.device:
    """The device of that name, tried out first if it is a GPU.

    ``auto`` is the GPU if it works, and otherwise the CPU. A Slurm job that holds a GPU never
    falls back, since it would spend its allocation computing slowly.
    """
    if not re.fullmatch(r"auto|cpu|cuda(:\d{1,2})?", name):
        raise InputError(f"device {name!r}: choose auto, cpu, cuda or cuda:N")
    if not expects_gpu(name):
        return torch.device("cpu")
    device = torch.device("cuda" if name == "auto" else name)
    problem = _gpu_problem(device)
    if problem is None:
        return device
    if name != "auto":
        raise InputError(f"{name}: {problem}, or use --device cpu")
    if _slurm_gave_gpus():
        raise InputError(f"this Slurm job was given a GPU, but {problem}, or use --device cpu")
    logger.warning("computing on the CPU, because %s", problem)
    return torch.device("cpu")


def expects_gpu(name: str) -> bool:
    """Whether the device of that name should be a GPU. This opens none."""
    if name == "auto":
        return torch.cuda.is_available() or _slurm_gave_gpus()
    return name != "cpu"


def _slurm_gave_gpus() -> bool:
    return any(os.environ.get(variable) for variable in _SLURM_GPU_VARIABLES)


def _gpu_problem(device: torch.device) -> str | None:
    """Why torch cannot compute on the GPU, and the remedy; None if it can."""
    if not torch.cuda.is_available():
        if not torch.backends.cuda.is_built():
            return f"torch {torch.__version__} is built without CUDA; install a CUDA build"
        return "torch finds no CUDA device; check nvidia-smi and CUDA_VISIBLE_DEVICES"
    if (device.index or 0) >= (count := torch.cuda.device_count()):
        return f"torch finds only {count} GPU(s); choose one below cuda:{count}"
    # A GPU that torch lists may still be too old for its build, full, or in exclusive use.
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch's own warning about an old GPU fills a screen
            torch.ones(1, device=device).add(1).item()
    except RuntimeError as error:
        reason = str(error).partition("\n")[0]
        remedy = "install a torch built for it" if "kernel image" in reason else "see nvidia-smi"
        return f"torch cannot compute on the GPU ({reason}); {remedy}"
    return None


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


def autocast(device: torch.device, precision: str = "auto") -> torch.autocast:
    """A context that computes in bf16 when asked to, or under ``auto`` where that is fast."""
    enabled = precision == "bf16" or (precision == "auto" and has_fast_bf16(device))
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)
