"""Start a command with no shell, pass signals on to it, and learn how it ended."""

from __future__ import annotations

import os
import signal
import subprocess
import time

from launcher.signals import Signals

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")
_CANNOT_START = 127


def thread_limits(asked: int, share: int) -> dict[str, str]:
    """The environment for ``asked`` threads; if none were, for ``share`` or the user's fewer.

    More threads than cores wait for each other, which can make a job twenty times slower.
    """
    limits = [os.environ.get(name, "") for name in _THREAD_VARIABLES]
    threads = asked or min([share, *(int(n) or share for n in limits if n.isdecimal())])
    return dict.fromkeys(_THREAD_VARIABLES, str(threads)) if threads else {}


def _handles(pid: int, number: int) -> bool:
    try:
        with open(f"/proc/{pid}/status", "rb") as file:
            status = dict(line.partition(b":")[::2] for line in file)
    except OSError:
        return False
    mask = int(status[b"SigCgt"], 16)
    if status[b"Name"].strip() == b"srun":  # before Slurm 26.05 it blocks signals and awaits them
        mask |= int(status[b"SigBlk"], 16)
    return bool(mask >> (number - 1) & 1)


class Process:
    """A running command whose output is appended to ``log``."""

    def __init__(self, command: list[str], log: str | None, environment: dict[str, str]) -> None:
        self._started_s = time.monotonic()
        self._sent: set[int] = set()
        self._child: subprocess.Popen[bytes] | None = None
        with open(log, "ab") if log else open(2, "wb", closefd=False) as output:
            try:
                self._child = subprocess.Popen(
                    command,
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    env={**os.environ, **environment},
                )
            except OSError as error:
                output.write(os.fsencode(f"cannot run {command[0]}: {error.strerror}\n"))

    @property
    def elapsed_s(self) -> float:
        return time.monotonic() - self._started_s

    def poll(self, signals: Signals) -> int | None:
        """Pass on new signals; return the status as a shell would, or None while it runs."""
        if self._child is None:
            return _CANNOT_START
        if signals.stop:
            self._send_once(self._child, signal.SIGTERM)
        # USR1 kills a program that does not handle it, or has not got that far in starting up.
        if signals.warned and _handles(self._child.pid, signal.SIGUSR1):
            self._send_once(self._child, signal.SIGUSR1)
        status = self._child.poll()
        return status if status is None or status >= 0 else 128 - status

    def _send_once(self, child: subprocess.Popen[bytes], number: int) -> None:
        if number not in self._sent:
            self._sent.add(number)
            child.send_signal(number)

    def pause(self) -> None:
        """Wait before the next poll: briefly at first, so that short jobs lose no time."""
        time.sleep(min(0.1, 0.001 + self.elapsed_s / 100))

    def wait(self, signals: Signals) -> int:
        while (status := self.poll(signals)) is None:
            self.pause()
        return status
