"""A training's ``history.jsonl``: one JSON object an epoch."""

import json
import math
from pathlib import Path
from typing import NamedTuple

from eend.errors import InputError
from eend.formats.text import numbered_lines


class EpochFigures(NamedTuple):
    """One epoch. A figure that was not measured is NaN."""

    epoch: float
    train_loss: float
    valid_loss: float
    valid_der: float
    audio_hours: float


def read_history(path: Path) -> list[EpochFigures]:
    history = [_parse(line, f"{path}:{number}") for number, line in numbered_lines(path)]
    if not history:
        raise InputError(f"{path}: holds no epochs; let the training finish one, or leave it out")
    return history


def _parse(line: str, where: str) -> EpochFigures:
    try:
        row = json.loads(line)
        measured = (row.get(name) for name in ("valid_loss", "valid_der", "audio_hours"))
        values = (row["epoch"], row["train_loss"], *measured)
        return EpochFigures(*(math.nan if value is None else float(value) for value in values))
    except (
        ValueError,
        TypeError,
        KeyError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        raise InputError(
            f"{where}: not a one-line JSON object with numbers for epoch and train_loss; "
            "give the history.jsonl that eend train wrote"
        ) from error
