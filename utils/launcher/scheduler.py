"""Slurm's commands: ask about a job, requeue it, cancel it."""

from __future__ import annotations

import os
import re
import subprocess

REQUEUE_STATUS = 75  # EX_TEMPFAIL: the command has saved its work and wants to run again
MAX_REQUEUES = 200

# A user's profile may set these to filter what the commands see, which would hide our job.
_FILTER_VARIABLES = ("SQUEUE_", "SCANCEL_", "SLURM_CLUSTERS")


def call(
    command: list[str], environment: dict[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    # A session of its own, so that Ctrl-C cannot cut sbatch off before it tells the job's id.
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        env=environment,
        start_new_session=True,
    )


class Cluster:
    """The cluster that sbatch named when it took a job; without a name, the local one."""

    def __init__(self, name: str | None = None) -> None:
        self._flags = [f"--clusters={name}"] if name else []

    def _call(self, program: str, *arguments: str) -> subprocess.CompletedProcess[str]:
        unfiltered = {k: v for k, v in os.environ.items() if not k.startswith(_FILTER_VARIABLES)}
        return call([program, *self._flags, *arguments], unfiltered)

    def job_states(self, job_id: str) -> dict[str, str] | None:
        """The state of each task that Slurm remembers, by its id; None if Slurm does not answer."""
        answer = self._call(
            "squeue", "--noheader", "--array", "--states=all", f"--jobs={job_id}", "--format=%i %T"
        )
        if answer.returncode:
            return {} if "Invalid job id" in answer.stderr else None
        return dict(re.findall(r"^ *(\d\S*) +(\S+) *$", answer.stdout, re.MULTILINE))

    def requeue(self, task_id: str) -> bool:
        return self._call("scontrol", "requeue", task_id).returncode == 0

    def cancel(self, job_id: str) -> bool:
        return self._call("scancel", job_id).returncode == 0

    def cancel_command(self, job_id: str) -> str:
        return " ".join(["scancel", *self._flags, job_id])

    def host_names(self, node_list: str) -> list[str]:
        return self._call("scontrol", "show", "hostnames", node_list).stdout.split()
