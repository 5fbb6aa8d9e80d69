"""Join data directories."""

import logging
from collections.abc import Mapping
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, TypeVar

from eend.datadir.directory import DataDir, with_durations
from eend.datadir.storage import Extras
from eend.errors import InputError, first_few

logger = logging.getLogger(__name__)

Value = TypeVar("Value")


def combine(parts: Mapping[Path, DataDir]) -> DataDir:
    """The union. An id may be in several parts only if they say the same about it."""
    unlabelled = [path for path, data in parts.items() if data.turns is None]
    if 0 < len(unlabelled) < len(parts):
        raise InputError(
            f"{unlabelled[0]}: has no rttm while others have, so it would count as silence; "
            "label it or leave it out"
        )
    has_uem = any(data.uem is not None for data in parts.values())
    filled = {path: _made_explicit(data, has_uem) for path, data in parts.items()}
    joined: dict[str, Any] = {}
    for column in fields(DataDir):
        tables = {path: getattr(data, column.name) for path, data in filled.items()}
        joined[column.name] = None if None in tables.values() else _union(tables)
    return DataDir(**joined)


def _made_explicit(data: DataDir, needs_uem: bool) -> DataDir:
    """Write down what absence means: no turns for silence, and no UEM for scoring everything."""
    if data.turns is not None:
        data = replace(data, turns={name: [] for name in data.wavs} | data.turns)
    if needs_uem and data.uem is None:
        data = with_durations(data)
        data = replace(data, uem={name: [(0.0, data.durations_s[name])] for name in data.wavs})
    return data


def _union(tables: Mapping[Path, Mapping[str, Value]]) -> dict[str, Value]:
    joined: dict[str, Value] = {}
    for path, table in tables.items():
        for key, value in table.items():
            if joined.setdefault(key, value) != value:
                first = next(other for other in tables if key in tables[other])
                raise InputError(
                    f"{path}: the id {key} is also in {first}, with other content; rename one"
                )
    return joined


def combine_extras(parts: Mapping[Path, Extras]) -> Extras:
    """The tables that every part has."""
    names = {name for extras in parts.values() for name in extras}
    common = {name for name in names if all(name in extras for extras in parts.values())}
    if names - common:
        logger.warning("left out %s, which not every source has", first_few(names - common))
    return {
        name: _union({path / name: extras[name] for path, extras in parts.items()})
        for name in common
    }
