"""The processes that train one model together; often just one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed

from eend.errors import InputError
from eend.model.hardware import choose_device, expects_gpu


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1
    local_size: int = 1

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def total(self, *values: float) -> list[float]:
        """Sums over the processes. They go by the CPU, so no GPU has to wait."""
        if self.size == 1:
            return list(values)
        sums = torch.tensor(values, dtype=torch.float64)
        torch.distributed.all_reduce(sums)
        return list(sums.tolist())


def under_torchrun() -> bool:
    return "LOCAL_RANK" in os.environ


def check_devices(device_name: str, num_processes: int) -> None:
    """Count the GPUs without opening one: in exclusive mode, that would lock a process out."""
    if not expects_gpu(device_name):
        return
    if not torch.cuda.is_available():
        choose_device(device_name)  # raises, with the reason
    if num_processes > (count := torch.cuda.device_count()):
        raise InputError(
            f"{num_processes} processes need a GPU each, but there are {count}; ask for fewer"
        )


@contextmanager
def join_team(device_name: str) -> Iterator[Team]:
    if not under_torchrun():
        yield Team(choose_device(device_name))
        return
    device = torch.device("cpu")
    if expects_gpu(device_name):
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    torch.distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        rank, size = torch.distributed.get_rank(), torch.distributed.get_world_size()
        yield Team(device, rank, size, int(os.environ["LOCAL_WORLD_SIZE"]))
    finally:
        torch.distributed.destroy_process_group()
