"""A stamp: the settings and the inputs' fingerprints that a step's results were made from."""

import json
from pathlib import Path
from typing import NamedTuple

from eend.errors import InputError
from eend.formats.text import read_text, write_lines
from eend.formats.version import refuse_newer

VERSION = 1


class Stamp(NamedTuple):
    made_from: dict[str, str]
    finished: bool


def write_stamp(path: Path, stamp: Stamp) -> None:
    write_lines(path, [json.dumps({"version": VERSION, **stamp._asdict()}, indent=2)])


def read_stamp(path: Path) -> Stamp | None:
    if not path.exists():
        return None
    try:
        content = json.loads(read_text(path))
        refuse_newer(path, content["version"], VERSION)
        return Stamp(dict(content["made_from"]), content["finished"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: damaged; remove it to have its step run again") from error
