"""The error that users are meant to read, and help in wording it."""

from collections.abc import Iterable
from pathlib import Path


class InputError(Exception):
    """Bad input. The message is one line: where, what is wrong, and how to fix it."""


def first_few(names: Iterable[str], most: int = 3) -> str:
    """Name the first few of a collection, such as ``a, b, c and 7 more``."""
    ordered = sorted(names)
    shown = ", ".join(ordered[:most])
    return shown if len(ordered) <= most else f"{shown} and {len(ordered) - most} more"


def refuse_newer(path: Path, found: int, known: int) -> None:
    """The check that every stored format makes of its version."""
    if found > known:
        raise InputError(f"{path}: written by a newer cb-eend; upgrade to read it")
