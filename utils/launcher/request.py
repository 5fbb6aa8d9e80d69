"""Kaldi's launcher command line: ``[--option VALUE]... [JOB=1:N] LOG COMMAND...``."""

from __future__ import annotations

import os
import re
from typing import NamedTuple

MAX_TASKS = 10_000
_LEAST = {"gpu": 0, "nodes": 1, "num_threads": 1, "max_jobs_run": 1}
_ARRAY = re.compile(r"([A-Za-z_]\w*)=([0-9]{1,9})(?::([0-9]{1,9}))?")


class LaunchError(Exception):
    """Nothing could be run. The message is one line."""


class Task(NamedTuple):
    number: int
    log: str
    command: list[str]


class Request(NamedTuple):
    """``variable`` is the array's placeholder, usually JOB; a single job has none."""

    arguments: list[str]
    options: dict[str, str]
    variable: str | None
    numbers: range
    log: str
    command: list[str]

    def count(self, option: str, default: int = 0) -> int:
        return int(self.options.get(option, default))

    def pieces(self, text: str) -> list[str]:
        """Split at the placeholder.

        It counts only as a word of its own (not in JOBS or MYJOB), and not within a path that
        exists as written, such as a user's /data/JOB_2024/calls.
        """
        if self.variable is None or self.variable not in text:
            return [text]
        kept = _existing_prefix(text)
        first, *rest = re.split(rf"(?<![^\W_]){self.variable}(?![^\W_])", text[len(kept) :])
        return [kept + first, *rest]

    def tasks(self, numbers: range | None = None) -> list[Task]:
        split = [self.pieces(text) for text in (self.log, *self.command)]
        tasks = []
        for number in numbers or self.numbers:
            log, *command = (str(number).join(pieces) for pieces in split)
            tasks.append(Task(number, log, command))
        return tasks

    @property
    def log_glob(self) -> str:
        return "*".join(self.pieces(self.log))


def _existing_prefix(text: str) -> str:
    """The longest start of ``PATH`` or ``--option=PATH`` that exists and holds a slash."""
    option = text[: text.find("=") + 1] if text.startswith("--") else ""
    path = text[len(option) :]
    if "/" in path and os.path.exists(path):
        return text
    while "/" in path:
        path = path[: path.rfind("/")]
        if os.path.isdir(path):
            return f"{option}{path}/"
    return ""


def flag(option: str) -> str:
    return "--" + option.replace("_", "-")


def _take_option(rest: list[str]) -> tuple[str, str]:
    given, equals, value = rest.pop(0).partition("=")
    if not given.startswith("--") and given != "-tc":
        raise LaunchError(
            f"unknown option {given}; of Grid Engine's, only -tc is taken; see --help"
        )
    if not equals:
        if not rest:
            raise LaunchError(f"{given} needs a value")
        value = rest.pop(0)
    option = "max_jobs_run" if given == "-tc" else given[2:].replace("-", "_")
    least = _LEAST.get(option)
    if least is not None and not (re.fullmatch("[0-9]{1,9}", value) and int(value) >= least):
        raise LaunchError(f"{given} takes a whole number of at least {least}, not {value!r}")
    return option, value


def _parse_array(text: str) -> tuple[str, range]:
    match = _ARRAY.fullmatch(text)
    numbers = range(int(match[2]), int(match[3] or match[2]) + 1) if match else range(0)
    if not match or not 0 < len(numbers) <= MAX_TASKS:
        raise LaunchError(f"{text} is not a range of 1 to {MAX_TASKS} jobs, such as JOB=1:4")
    return match[1], numbers


def parse_request(arguments: list[str]) -> Request:
    """Options may come before or after the array's range; of two alike, the later counts."""
    rest = list(arguments)
    options: dict[str, str] = {}
    variable, numbers = None, range(1, 2)
    while rest:
        if rest[0].startswith("-"):
            option, value = _take_option(rest)
            options[option] = value
        elif variable is None and re.fullmatch(r"\w+=[^/.]*", rest[0]):
            variable, numbers = _parse_array(rest.pop(0))
        else:
            break
    if len(rest) < 2:
        raise LaunchError("a log file and a command are needed; see --help")
    request = Request(arguments, options, variable, numbers, rest[0], rest[1:])
    if len(numbers) > 1 and len(request.pieces(request.log)) == 1:
        raise LaunchError(
            f"{request.log}: each job needs a log of its own; name it like NAME.{variable}.log"
        )
    return request
