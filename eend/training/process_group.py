"""The processes that train one model together, often just one: starting and joining them."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.distributed

from eend.errors import InputError
from eend.model.hardware import choose_device, expects_gpu
from eend.training.stopping import STOP_FILE_VARIABLE, StopRequest


@dataclass(frozen=True)
class ProcessGroup:
    device: torch.device
    rank: int = 0
    size: int = 1
    local_size: int = 1

    @property
    def is_main(self) -> bool:
        return self.rank == 0

    def all_reduce(self, *values: float) -> list[float]:
        """Each value summed over the processes. This runs on the CPU, so no GPU has to wait."""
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
def join_process_group(device_name: str) -> Iterator[ProcessGroup]:
    if not under_torchrun():
        yield ProcessGroup(choose_device(device_name))
        return
    device = torch.device("cpu")
    if expects_gpu(device_name):
        device = choose_device(f"cuda:{os.environ['LOCAL_RANK']}")
        torch.cuda.set_device(device)
    torch.distributed.init_process_group("cpu:gloo,cuda:nccl" if device.type == "cuda" else "gloo")
    try:
        rank, size = torch.distributed.get_rank(), torch.distributed.get_world_size()
        yield ProcessGroup(device, rank, size, int(os.environ["LOCAL_WORLD_SIZE"]))
    finally:
        torch.distributed.destroy_process_group()


def launch(arguments: Sequence[str], num_processes: int, num_nodes: int, stop: StopRequest) -> int:
    """Run ``eend ARGUMENTS`` in this node's processes, by torchrun; returns the exit status."""
    command = [sys.executable, "-m", "torch.distributed.run", f"--nproc-per-node={num_processes}"]
    if num_nodes == 1:
        command += ["--standalone", "--local-addr=localhost"]
    else:
        needed = {
            "--master-addr": "MASTER_ADDR",
            "--master-port": "MASTER_PORT",
            "--node-rank": "NODE_RANK",
        }
        if missing := [name for name in needed.values() if name not in os.environ]:
            raise InputError(f"--nodes needs {', '.join(missing)} set; use utils/slurm.py")
        command += [f"--nnodes={num_nodes}", *(f"{k}={os.environ[v]}" for k, v in needed.items())]
    cores = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
    with tempfile.TemporaryDirectory() as scratch:
        stop_file = Path(scratch) / "stop"
        environment = os.environ | {
            STOP_FILE_VARIABLE: str(stop_file),
            "OMP_NUM_THREADS": str(max(1, cores // num_processes)),
        }
        with subprocess.Popen([*command, "-m", "--", "eend", *arguments], env=environment) as run:
            while run.poll() is None:
                if stop:
                    stop_file.touch()
                time.sleep(0.1)
        return run.returncode
