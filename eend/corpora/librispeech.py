"""LibriSpeech (OpenSLR 12, and its miniature, 31): each file is one reader's utterance."""

import math
import os
import re
from collections.abc import Sequence
from pathlib import Path

from eend.corpora.files import walk
from eend.corpora.openslr import fetch
from eend.datadir.directory import DataDir, Segment, with_durations
from eend.errors import InputError

_FULL = "dev-clean dev-other test-clean test-other train-clean-100 train-clean-360 train-other-500"
_RESOURCES = dict.fromkeys(_FULL.split(), 12) | {"dev-clean-2": 31, "train-clean-5": 31}
_UTTERANCE = re.compile(r"((\d+)-\d+-\d+)\.(?:flac|wav)", re.IGNORECASE)


def download_librispeech(mirror: str, folder: Path, parts: Sequence[str]) -> None:
    if not parts or not _RESOURCES.keys() >= set(parts):
        raise InputError(f"choose what to download with --parts, from {', '.join(_RESOURCES)}")
    for part in parts:
        if not (folder / part).is_dir():
            fetch(mirror, f"{_RESOURCES[part]}/{part}.tar.gz", [f"LibriSpeech/{part}"], folder)


def part_folder(root: Path, part: str) -> Path:
    for folder in (root / part, root / "LibriSpeech" / part):
        if folder.is_dir():
            return folder
    raise InputError(f"{root}: has no folder {part}; check the path and --parts, or add --download")


def prepare_librispeech(root: Path, parts: Sequence[str] = ()) -> DataDir:
    """The named parts, or with none named every utterance below ``root``."""
    data = DataDir()
    for folder in [part_folder(root, part) for part in parts] or [root]:
        found = [
            (match, path)
            for path in walk(folder)
            if (match := _UTTERANCE.fullmatch(os.path.basename(path)))
        ]
        if not found:
            raise InputError(f"{folder}: no files like 19-198-0001.flac; name LibriSpeech's folder")
        for match, path in found:
            utterance, reader = match.groups()
            data.wavs.setdefault(utterance, path)  # the miniature parts repeat the full ones
            data.segments[utterance] = Segment(utterance, 0.0, math.inf, reader)
    return with_durations(data)
