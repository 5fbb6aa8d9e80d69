"""Submit a request to Slurm and follow each task to its end."""

from __future__ import annotations

import os
import re
import sys
import time
from collections import Counter
from collections.abc import Iterable

from launcher.config import SlurmConfig
from launcher.logs import Failure, clear_log, describe_status, logged_status, read_tail
from launcher.request import LaunchError, Request, Task
from launcher.scheduler import MAX_REQUEUES, REQUEUE_STATUS, Cluster, call
from launcher.signals import Signals

_HERE = os.path.dirname(os.path.realpath(__file__))
_WARNING_S = 120  # how long before the time limit USR1 comes
_LONGEST_POLL_S = 30.0
_LONGEST_LOG_POLL_S = 3.0
_ENDINGS = {
    "COMPLETED": "",
    "FAILED": "",
    "CANCELLED": "was cancelled",
    "TIMEOUT": "reached its time limit (raise --time)",
    "OUT_OF_MEMORY": "ran out of memory (raise --mem)",
    "PREEMPTED": "was pre-empted",
    "NODE_FAIL": "lost its node",
    "BOOT_FAIL": "lost its node",
    "DEADLINE": "missed its deadline",
}


def _output_pattern(request: Request) -> str:
    """Where Slurm's own messages go: the task's log, unless sbatch has no way to spell it."""
    pieces = request.pieces(request.log)
    pieces[0] = os.path.join(os.getcwd(), pieces[0])
    if any("\\" in piece for piece in pieces):
        return os.devnull
    return "%a".join(piece.replace("%", "%%") for piece in pieces)


def _sbatch_command(request: Request) -> list[str]:
    config = SlurmConfig(request.options.get("config"))
    name = os.path.basename(request.log).split(".")[0] or "job"
    # Of two flags alike sbatch takes the later, so the configuration can override these.
    defaults = [f"--job-name={name}", "--requeue", f"--signal=B:USR1@{_WARNING_S}"]
    needed = ["--parsable", "--open-mode=append", f"--output={_output_pattern(request)}"]
    if request.variable:
        most = request.count("max_jobs_run")
        throttle = f"%{most}" if most else ""
        needed.append(f"--array={request.numbers[0]}-{request.numbers[-1]}{throttle}")
    program, *site = config.command
    script = [os.path.join(_HERE, "job.sh"), os.path.dirname(_HERE), *request.arguments]
    return [program, *defaults, *site, *config.flags(request.options), *needed, *script]


def _submit(command: list[str]) -> tuple[str, Cluster]:
    try:
        answer = call(command)
    except FileNotFoundError as error:
        raise LaunchError(
            f"{command[0]} is not on PATH; without Slurm, choose utils/run.py in cmd.sh"
        ) from error
    job_id = re.search(r"^(\d+)(?:;(.*))?$", answer.stdout, re.MULTILINE)
    if answer.returncode or not job_id:
        reason = "; ".join((answer.stderr or answer.stdout).strip().splitlines())
        if "Invalid job array specification" in reason:
            reason += (
                "; job numbers must stay below MaxArraySize in 'scontrol show config'"
                " (1001 by default), so lower --nj"
            )
        raise LaunchError(f"the job was refused: {reason}")
    return job_id[1], Cluster(job_id[2])


def _cause_of_failure(task: Task, state: str | None) -> str | None:
    """Slurm's word if it has one, else the log's. It forgets tasks cancelled while pending."""
    status = logged_status(task)
    if state == "COMPLETED" or (state is None and status == 0):
        return None
    ending = _ENDINGS.get(state or "")
    if not read_tail(task):
        return f"{ending} and never ran" if ending else "never ran"
    return ending or ("was killed" if status is None else describe_status(status))


def _should_go_on(task: Task, state: str | None) -> bool:
    """The endings at which a job cannot requeue itself, as Slurm is already stopping it."""
    return state == "PREEMPTED" or (state == "TIMEOUT" and logged_status(task) == REQUEUE_STATUS)


class _Pacer:
    """Spaces out the calls of squeue, each of which loads a controller that everyone shares.

    The pause between calls doubles. The logs are watched meanwhile, and once they all have their
    footer the pause starts short again, so that a finished job is not kept waiting.
    """

    def __init__(self, signals: Signals) -> None:
        self._signals = signals
        self._started_s = time.monotonic()
        self._pause_s = 1.0
        self._logs_ended = False

    def wait(self, tasks: Iterable[Task]) -> None:
        until_s = time.monotonic() + self._pause_s
        self._pause_s = min(_LONGEST_POLL_S, 2 * self._pause_s)
        running = list(tasks)
        while not self._signals.stop and (left_s := until_s - time.monotonic()) > 0:
            glance_s = 0.1 + (time.monotonic() - self._started_s) / 20
            self._signals.sleep(min(left_s, glance_s, _LONGEST_LOG_POLL_S))
            while running and logged_status(running[-1]) not in (None, REQUEUE_STATUS):
                running.pop()
            ended_before, self._logs_ended = self._logs_ended, not running
            if self._logs_ended and not ended_before:
                self._pause_s = 0.25
                return


def _follow(
    cluster: Cluster, job_id: str, tasks: dict[str, Task], signals: Signals
) -> list[Failure]:
    """Wait for the tasks, taking each out of ``tasks`` as it ends."""
    pacer = _Pacer(signals)
    requeues: Counter[str] = Counter()
    failures = []
    answered = True
    while tasks and not signals.stop:
        pacer.wait(tasks.values())
        states = cluster.job_states(job_id)
        if states is None and answered:
            print(f"slurm.py: squeue fails; still waiting for job {job_id}", file=sys.stderr)
        answered = states is not None
        if states is None:
            continue
        for task_id, task in list(tasks.items()):
            state = states.get(task_id)
            if state is not None and state not in _ENDINGS:
                continue
            may_go_on = _should_go_on(task, state) and requeues[task_id] < MAX_REQUEUES
            if may_go_on and cluster.requeue(task_id):
                requeues[task_id] += 1
                continue
            del tasks[task_id]
            if cause := _cause_of_failure(task, state):
                failures.append(Failure(task, cause))
    return failures


def run_on_slurm(request: Request, signals: Signals) -> list[Failure]:
    command = _sbatch_command(request)
    tasks = request.tasks()
    for task in tasks:
        clear_log(task)
    job_id, cluster = _submit(command)
    unfinished = {f"{job_id}_{task.number}" if request.variable else job_id: task for task in tasks}
    try:
        return _follow(cluster, job_id, unfinished, signals)
    finally:
        if unfinished and not cluster.cancel(job_id):
            remedy = cluster.cancel_command(job_id)
            print(f"slurm.py: could not cancel the job; run: {remedy}", file=sys.stderr)
