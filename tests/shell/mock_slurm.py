"""Stands in for sbatch, squeue, scontrol, scancel and srun, by the name that it is called by.

sbatch runs the tasks before it returns. MOCK_FATES gives a task another fate than its command's:
a state, which it gets without running, or None to be forgotten. Calls are noted in ``calls``.
With MOCK_CLUSTER, the job lives on that cluster, and a call from outside it must name it.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

JOB = "42"
FOLDER = Path(sys.argv[0]).parent
NAME, ARGS = Path(sys.argv[0]).name, sys.argv[1:]
CLUSTER = os.environ.get("MOCK_CLUSTER")


def sees_the_job():
    if "SQUEUE_PARTITION" in os.environ or "SQUEUE_ACCOUNT" in os.environ:
        return False
    return not CLUSTER or "SLURM_JOB_ID" in os.environ or f"--clusters={CLUSTER}" in ARGS


def note_state(task, state):
    (FOLDER / f"state.{task}").write_text(state)


def run_task(task, script):
    environment = {
        "SLURM_JOB_ID": JOB,
        "SLURM_ARRAY_JOB_ID": JOB,
        "SLURM_ARRAY_TASK_ID": task.partition("_")[2],
        "SLURM_JOB_NODELIST": "node[1-2]",
        "SLURM_CPUS_ON_NODE": "3",
    }
    note_state(task, "RUNNING")
    status = subprocess.run(script, env={**os.environ, **environment}).returncode
    state = (FOLDER / f"state.{task}").read_text()
    if state == "PENDING":
        run_task(task, script)
    elif state == "RUNNING":
        note_state(task, "FAILED" if status else "COMPLETED")


def sbatch():
    flags = dict(arg.partition("=")[::2] for arg in ARGS[: len(ARGS) - len(command())])
    if flags.get("--time") == "never":
        sys.exit("sbatch: error: Invalid --time specification")
    tasks = [JOB]
    if "--array" in flags:
        first, last = map(int, flags["--array"].split("%")[0].split("-"))
        if last > 1000:
            sys.exit("sbatch: error: Batch job submission failed: Invalid job array specification")
        tasks = [f"{JOB}_{number}" for number in range(first, last + 1)]
    (FOLDER / "script").write_text(json.dumps(command()))
    fates = json.loads(os.environ.get("MOCK_FATES", "{}"))
    for task in tasks:
        if task not in fates:
            run_task(task, command())
        elif fates[task]:
            note_state(task, fates[task])
    print(f"{JOB};{CLUSTER}" if CLUSTER else JOB)


def squeue():
    if (FOLDER / "outage").exists():
        (FOLDER / "outage").unlink()
        sys.exit("slurm_load_jobs error: Unable to contact slurm controller")
    states = [f"{path.suffix[1:]} {path.read_text()}" for path in FOLDER.glob("state.*")]
    if not states or "MOCK_FORGETS" in os.environ or not sees_the_job():
        sys.exit("slurm_load_jobs error: Invalid job id specified")
    if CLUSTER:
        print(f"CLUSTER: {CLUSTER}")
    print("\n".join(states))


def scontrol():
    if ARGS[0] == "show":
        print("node1\nnode2")
    elif "SLURM_ARRAY_JOB_ID" in os.environ:
        note_state(ARGS[-1], "PENDING")
    else:
        run_task(ARGS[-1], json.loads((FOLDER / "script").read_text()))


def srun():
    if manner := os.environ.get("MOCK_SRUN_AWAITS_USR1"):
        return await_warning(manner)
    nodes = [subprocess.run(command(), env={**os.environ, "SLURM_NODEID": rank}) for rank in "01"]
    sys.exit(max(node.returncode for node in nodes))


def await_warning(manner):
    """Slurm's srun catches USR1 from release 26.05 on; earlier ones block it and wait."""
    if manner == "catching":
        signal.signal(signal.SIGUSR1, lambda *_: sys.exit(0))
    else:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    os.kill(os.getppid(), signal.SIGUSR1)
    for _ in range(500):
        time.sleep(0.02)
        if signal.SIGUSR1 in signal.sigpending():
            return
    sys.exit("srun was never warned")


def command():
    return ARGS[[arg.startswith("-") for arg in ARGS].index(False) :]


if __name__ == "__main__":
    with (FOLDER / "calls").open("a") as calls:
        print(json.dumps([NAME, *ARGS]), file=calls)
    if NAME != "scancel":
        {"sbatch": sbatch, "squeue": squeue, "scontrol": scontrol, "srun": srun}[NAME]()
