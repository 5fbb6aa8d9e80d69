"""Kaldi tables: on each line an id, white space, and a value that runs to the end of the line."""

import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from eend.errors import InputError
from eend.formats.text import normalize_id, numbered_lines, write_lines

OnFault = Callable[[str], None]


def refuse(fault: str) -> None:
    raise InputError(f"{fault}; correct it, or let eend fix-data drop the line")


def table_rows(
    path: Path, on_fault: OnFault = refuse, skip: re.Pattern[str] | None = None
) -> Iterator[tuple[int, str, str]]:
    """Each row's line number, id and value. A row that says nothing new goes to ``on_fault``.

    Lines whose start matches ``skip`` are passed over, as comments are.
    """
    seen: dict[str, tuple[int, str]] = {}
    for number, line in numbered_lines(path):
        if line.startswith("#") or (skip and skip.match(line)):
            continue
        key, *value = line.split(maxsplit=1)
        key = normalize_id(key)
        if not value:
            on_fault(f"{path}:{number}: {key[:60]!r} is not an id, a space and a value")
            continue
        first_number, first_value = seen.setdefault(key, (number, value[0]))
        if first_number == number:
            yield number, key, first_value
        elif first_value.split() == value[0].split():
            on_fault(f"{path}:{number}: the id {key} is a duplicate of line {first_number}")
        else:
            raise InputError(
                f"{path}:{number}: the id {key} is a duplicate of line {first_number}, with "
                "another value; rename or remove one (ids cannot hold spaces)"
            )


def read_table(path: Path, on_fault: OnFault = refuse) -> dict[str, str]:
    return {key: value for _, key, value in table_rows(path, on_fault)}


def read_ids(path: Path) -> set[str]:
    """The first field of each line, so that any table serves as a list."""
    lines = (line for _, line in numbered_lines(path) if not line.startswith("#"))
    return {normalize_id(line.split()[0]) for line in lines}


def write_table(path: Path, table: Mapping[str, object]) -> None:
    """Write the rows in the order of ``LC_ALL=C sort``, which is that of code points."""
    write_lines(path, (f"{key} {table[key]}" for key in sorted(table)))
