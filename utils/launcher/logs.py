"""A task's log: its header and footer, and the report on those that failed."""

from __future__ import annotations

import os
import re
import shlex
import signal
import time
from typing import NamedTuple

from launcher.request import LaunchError, Request, Task

_HEAD_BYTES = 1 << 20
_TAIL_BYTES = 16_384
_TAIL_LINES = 15
_MOST_LISTED = 10


class Failure(NamedTuple):
    task: Task
    cause: str


def clear_log(task: Task) -> None:
    """Start afresh, so that an earlier run's footer is never taken for this one's."""
    if os.path.isfile(task.log) and not _is_log(task.log):
        raise LaunchError(
            f"{task.log}: exists and is no job's log; name the log before the command"
        )
    os.makedirs(os.path.dirname(task.log) or ".", exist_ok=True)
    with open(task.log, "wb"):
        pass


def _is_log(path: str) -> bool:
    """The name counts too, since the log of a job that never started has no header."""
    with open(path, "rb") as file:
        head = file.read(_HEAD_BYTES)
    return path.endswith(".log") or not head or b"\n# Started at " in head


def add_comment(task: Task, text: str) -> None:
    with open(task.log, "ab") as log:
        log.write(os.fsencode("".join(f"# {line}\n" for line in text.split("\n"))))


def write_header(task: Task, where: str) -> None:
    add_comment(task, f"{shlex.join(task.command)}\nStarted at {time.ctime()} on {where}")


def write_footer(task: Task, status: int, elapsed_s: float) -> None:
    add_comment(task, f"Ended (code {status}) at {time.ctime()} after {elapsed_s:.0f} s")


def read_tail(task: Task) -> str:
    try:
        with open(task.log, "rb") as log:
            log.seek(max(0, os.path.getsize(task.log) - _TAIL_BYTES))
            return log.read().decode(errors="replace")
    except OSError:
        return ""


def logged_status(task: Task) -> int | None:
    """The exit status of the latest attempt, if it got as far as its footer."""
    marks = re.findall(r"# (?:Started|Ended \(code (\d+)\)) at ", read_tail(task))
    return int(marks[-1]) if marks and marks[-1] else None


def describe_status(status: int) -> str:
    names = {128 + number: number.name for number in signal.Signals}
    return f"was killed by {names[status]}" if status in names else f"exited with status {status}"


def describe_failures(name: str, request: Request, failures: list[Failure]) -> str:
    """The end of the first log that has one, a line for each failure, and the count."""
    failures = sorted(failures)
    lines = []
    for task, _ in failures:
        tail = read_tail(task).splitlines()[-_TAIL_LINES:]
        if tail:
            lines = [f"{name}: the end of {task.log}:", *(f"  {line}" for line in tail)]
            break
    if request.variable is None:
        lines.append(f"{name}: the job {failures[0].cause}, log is in {request.log}")
        return "\n".join(lines)
    for task, cause in failures[:_MOST_LISTED]:
        lines.append(f"{name}: job {task.number} {cause}: {task.log}")
    count = f"{len(failures)} / {len(request.numbers)}"
    return "\n".join([*lines, f"{name}: {count} failed, log is in {request.log_glob}"])
