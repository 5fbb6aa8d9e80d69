"""A feature directory: archives of features and labels, their tables, and their settings.

Each job leaves two archives and a ``part.N.json``; merging the parts writes the tables, and
``features.json`` last of all.
"""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from eend.config import FeatureConfig
from eend.errors import InputError, refuse_newer
from eend.formats.ark import read_rows
from eend.formats.settings import build
from eend.formats.tables import read_table, write_table
from eend.formats.text import read_text, write_lines
from eend.frames import num_output_frames
from eend.outputs.owner import OutputFolder

VERSION = 1
TABLES = ("feats.scp", "labels.scp", "utt2num_frames", "reco2num_spk")
_ABOUT = "features.json"


@dataclass(frozen=True)
class FeatureDir:
    """``checksum`` stands for the features and labels, whatever the number of jobs was."""

    path: Path
    config: FeatureConfig
    checksum: int


def open_feature_dir(path: Path) -> FeatureDir:
    if not (path / _ABOUT).exists():
        raise InputError(f"{path}: holds no finished features; make them with steps/make_feats.sh")
    try:
        about = json.loads(read_text(path / _ABOUT))
        refuse_newer(path, about["version"], VERSION)
        config = build(FeatureConfig, about["features"], path / _ABOUT)
        return FeatureDir(path, config, about["checksum"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path / _ABOUT}: damaged; make the features again") from error


def read_entries(scp: Path) -> dict[str, str]:
    """An scp table. That of a copied or moved directory is made to point at its own archives."""
    entries = read_table(scp)
    archives = {entry.rpartition(":")[0] for entry in entries.values()}
    one_folder = len({os.path.dirname(archive) for archive in archives}) == 1
    if one_folder and all(scp.with_name(Path(ark).name or "_").is_file() for ark in archives):
        return _in_folder(entries, scp.parent)
    return entries


def _in_folder(entries: Mapping[str, str], folder: Path) -> dict[str, str]:
    prefix = os.path.realpath(folder)
    return {key: f"{prefix}/{os.path.basename(entry)}" for key, entry in entries.items()}


def _part_files(job: int) -> tuple[str, str, str]:
    return f"part.{job}.json", f"feats.{job}.ark", f"labels.{job}.ark"


def forget_part(folder: OutputFolder, job: int) -> None:
    """Call this before a job's archives are replaced, so that no table points into them."""
    folder.remove([_ABOUT, f"part.{job}.json"])


def read_part(folder: OutputFolder, share: slice, config: FeatureConfig) -> dict[str, Any] | None:
    """A job's tables, if it was run with these settings and its archives are whole."""
    names = _part_files(share.start + 1)
    if not all(map(folder.is_intact, names)):
        return None
    part: dict[str, Any] = json.loads(read_text(folder.path / names[0]))
    if (build(FeatureConfig, part["features"], names[0]), part["num_jobs"]) != (config, share.step):
        return None
    feats, labels, num_frames, _ = part["tables"]
    part["tables"][:2] = feats, labels = [
        _in_folder(table, folder.path) for table in (feats, labels)
    ]
    try:  # the record cannot vouch for the archives of release 0.1
        for name, count in list(num_frames.items())[-1:]:
            read_rows(feats[name], count - 1, count)
            read_rows(labels[name], num_output_frames(count) - 1, num_output_frames(count))
    except InputError:
        return None
    return part


def write_part(
    path: Path,
    share: slice,
    tables: Sequence[Mapping[str, object]],
    checksum: int,
    config: FeatureConfig,
) -> None:
    """``tables`` holds this job's rows of each of ``TABLES``."""
    part = {
        "tables": tables,
        "checksum": checksum,
        "features": asdict(config),
        "num_jobs": share.step,
    }
    write_lines(path / f"part.{share.start + 1}.json", [json.dumps(part)])


def merge_parts(folder: OutputFolder, num_jobs: int, config: FeatureConfig) -> float:
    """Finish the directory, and drop the archives of other jobs. Returns its hours of audio."""
    path, parts = folder.path, []
    for job in range(num_jobs):
        if (part := read_part(folder, slice(job, None, num_jobs), config)) is None:
            raise InputError(
                f"{path}: share {job + 1} of {num_jobs} is missing, damaged or made with other "
                "settings; run it again"
            )
        parts.append(part)
    wanted = {name for job in range(num_jobs) for name in _part_files(job + 1)}
    folder.remove(sorted(set(folder.names()) - wanted - set(TABLES)))
    tables = {
        name: {key: value for part in parts for key, value in part["tables"][index].items()}
        for index, name in enumerate(TABLES)
    }
    for name, table in tables.items():
        write_table(path / name, table)
    checksum = sum(part["checksum"] for part in parts)
    about = {"version": VERSION, "features": asdict(config), "checksum": checksum}
    write_lines(path / _ABOUT, [json.dumps(about, indent=2)])
    return float(sum(tables["utt2num_frames"].values())) * config.clock.frame_s / 3600
