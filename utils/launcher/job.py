"""One task inside its Slurm allocation: run it, warn it of the time limit, requeue it."""

from __future__ import annotations

import os
import sys

from launcher.logs import add_comment, write_footer, write_header
from launcher.process import Process, thread_limits
from launcher.request import Request, Task, parse_request
from launcher.scheduler import MAX_REQUEUES, REQUEUE_STATUS, Cluster
from launcher.signals import Signals

_STRAGGLER_S = 120  # how long the other nodes may go on, saving, after one has ended


def _this_task(request: Request) -> tuple[str, Task]:
    if request.variable is None:
        return os.environ["SLURM_JOB_ID"], request.tasks()[0]
    number = int(os.environ["SLURM_ARRAY_TASK_ID"])
    # One task's SLURM_JOB_ID is also the whole array's, so it must not be used to requeue.
    task_id = f"{os.environ['SLURM_ARRAY_JOB_ID']}_{number}"
    return task_id, request.tasks(range(number, number + 1))[0]


def _on_every_node(command: list[str]) -> list[str]:
    srun = ["srun", "--ntasks-per-node=1", "--kill-on-bad-exit=0", f"--wait={_STRAGGLER_S}"]
    if cpus := os.environ.get("SLURM_CPUS_PER_TASK"):  # srun does not inherit it
        srun.append(f"--cpus-per-task={cpus}")
    return [*srun, "--export=ALL", sys.executable, sys.argv[0], "node", *command]


def _rendezvous() -> dict[str, str]:
    """Where the nodes meet: the first of them, on a port that a neighbouring job will not take."""
    hosts = Cluster().host_names(os.environ["SLURM_JOB_NODELIST"])
    return {
        "MASTER_ADDR": hosts[0] if hosts else os.uname().nodename,
        "MASTER_PORT": str(20_000 + int(os.environ["SLURM_JOB_ID"]) % 10_000),
    }


def _requeue_self(task_id: str, task: Task, signals: Signals) -> None:
    # A cancelled job's command saves and exits with 75 too, and must stay cancelled.
    states = Cluster().job_states(task_id)
    if signals.stop if states is None else states.get(task_id) != "RUNNING":
        return
    if int(os.environ.get("SLURM_RESTART_COUNT", 0)) >= MAX_REQUEUES:
        add_comment(task, f"Not requeued: it has been {MAX_REQUEUES} times already")
        return
    add_comment(task, "Requeuing, to go on from what was saved")
    if not Cluster().requeue(task_id):
        add_comment(task, "Slurm would not requeue it; run the same command again to go on")


def run_job(arguments: list[str]) -> int:
    signals = Signals()
    request = parse_request(arguments)
    task_id, task = _this_task(request)
    cpus = int(os.environ.get("SLURM_CPUS_ON_NODE", 0))
    command, environment = task.command, thread_limits(request.count("num_threads"), cpus)
    if request.count("nodes") > 1:
        command, environment = _on_every_node(command), {**environment, **_rendezvous()}
    write_header(task, f"{os.uname().nodename} as Slurm job {task_id}")
    process = Process(command, task.log, environment)
    status = process.wait(signals)
    write_footer(task, status, process.elapsed_s)
    if status == REQUEUE_STATUS:
        _requeue_self(task_id, task, signals)
    return status


def run_on_node(command: list[str]) -> int:
    signals = Signals()
    return Process(command, None, {"NODE_RANK": os.environ["SLURM_NODEID"]}).wait(signals)
