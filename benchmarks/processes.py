"""Start the contestants, each in a process of its own, and let them take turns."""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

_THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "MKL", "OPENBLAS", "NUMBA")]


class Skipped(Exception):
    """A row lacks its data or its peer."""


class Failed(Exception):
    """A command of a row went wrong."""

    def __init__(self, command, status, output):
        ending = "\n".join(output.splitlines()[-15:])
        super().__init__(f"status {status} from {shlex.join(map(str, command))}\n{ending}")


def environment(threads):
    return os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads))


def run(*command, threads=1):
    """Run a command that is not timed; returns its standard output."""
    words = [*map(str, command)]
    done = subprocess.run(words, capture_output=True, text=True, env=environment(threads))
    if done.returncode:
        raise Failed(command, done.returncode, done.stdout + done.stderr)
    return done.stdout


@contextmanager
def _on_cores(count):
    """Processes started meanwhile get this many cores, whatever threads they choose to make."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


@dataclass
class Timing:
    """``costs`` has a value a round: seconds, or for a worker seconds a second of audio."""

    costs: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    facts: dict = field(default_factory=dict)

    @property
    def cost(self):
        return statistics.median(self.costs)

    def add(self, cost, peak_bytes):
        self.costs.append(cost)
        self.peak_bytes = max(self.peak_bytes, peak_bytes)


class Command:
    """Timed as a whole process. Its timing's facts hold its last ``output``."""

    def __init__(self, *words, variables=None, statuses=(0,)):
        self.words, self.variables, self.statuses = [*map(str, words)], variables or {}, statuses

    @contextmanager
    def started(self, threads, timing):
        yield lambda: self._time(threads, timing)

    def _time(self, threads, timing):
        stopwatch = [sys.executable, "-IS", Path(__file__).with_name("stopwatch.py")]
        with tempfile.NamedTemporaryFile("r") as report, _on_cores(threads):
            done = subprocess.run(
                [*stopwatch, report.name, *self.words],
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                env=environment(threads) | self.variables,
            )
            if done.returncode not in self.statuses:
                raise Failed(self.words, done.returncode, done.stdout)
            seconds, peak_bytes = report.read().split()
        timing.add(float(seconds), int(peak_bytes))
        timing.facts["output"] = done.stdout


class Worker:
    """A module that calls ``worker.serve``. It sleeps while the others have their turns."""

    def __init__(self, python, module, **arguments):
        as_json = json.dumps(arguments, default=str)
        self.words = [str(python), "-m", f"{__package__}.{module}", as_json]

    @contextmanager
    def started(self, threads, timing):
        reading, writing = os.pipe()
        with open(reading) as replies, tempfile.TemporaryFile("w+") as log:
            with _on_cores(threads):
                process = subprocess.Popen(
                    self.words,
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=log,
                    stderr=log,
                    pass_fds=[writing],
                    env=environment(threads) | {"BENCH_REPLY_FD": str(writing)},
                )
            os.close(writing)

            def reply():
                if line := replies.readline():
                    return json.loads(line)
                status = process.wait()
                log.seek(0)
                raise Failed(self.words, status, log.read())

            def take_turn():
                process.stdin.write(b"\n")
                timing.add(*reply())

            with process:
                timing.facts = reply()
                yield take_turn


def race(contestants, rounds, threads, quiet):
    """A ``Timing`` for each. The order is reversed every round, so drift favours nobody.

    The context ``quiet`` is entered once all have warmed up.
    """
    timings = [Timing() for _ in contestants]
    with ExitStack() as stack:
        turns = [
            stack.enter_context(contestant.started(threads, timing))
            for contestant, timing in zip(contestants, timings, strict=True)
        ]
        stack.enter_context(quiet)
        for _ in range(rounds):
            for take_turn in turns:
                take_turn()
            turns.reverse()
    return timings
