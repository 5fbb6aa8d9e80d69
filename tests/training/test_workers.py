"""The loader's worker processes, which only a GPU's training has, run here on the CPU."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="CUDA trains only on Linux")

WITH_WORKERS = """
from eend.cli import run_and_exit
from eend.training import loader
loader._count_workers = lambda group: 2
run_and_exit()
"""


@contextmanager
def training(runs):
    arguments = runs.arguments("run", "training.epochs=500")
    command = [sys.executable, "-c", WITH_WORKERS, *(a for a in arguments if "--valid" not in a)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, start_new_session=True) as process:
        try:
            while not (runs.root / "run" / "epoch-1.safetensors").exists():
                assert process.poll() is None, process.stderr.read()
                time.sleep(0.01)
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def test_a_killed_worker_ends_the_training(runs):
    with training(runs) as process:
        children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
        os.kill(int(children[-1]), signal.SIGKILL)
        _, errors = process.communicate(timeout=60)  # the pipe closes when the workers have gone
    assert process.returncode == 1 and b"a data-loading worker died" in errors.splitlines()[-1]


def test_a_signal_to_the_whole_job_lets_the_trainer_save(runs):
    with training(runs) as process:
        os.killpg(process.pid, signal.SIGTERM)
        _, errors = process.communicate(timeout=60)
    assert process.returncode == 75, errors
