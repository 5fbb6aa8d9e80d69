"""Keep a bank's audio on disk, so that the next training need not prepare it again.

The file is a line of JSON, followed by the rows' bytes. It only saves time: one that is missing or
changed is made again.
"""

import json
import logging
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from eend import __version__
from eend.config import Config
from eend.formats.atomic import atomic_path
from eend.outputs.fingerprint import digest, fingerprint
from eend.outputs.kinds import BANK
from eend.outputs.owner import claim, locked
from eend.outputs.record import Record
from eend.simulation.acoustics import Sound
from eend.simulation.voice import Voice
from eend.training.online.data import OnlineData

logger = logging.getLogger(__name__)

VERSION = 1
_NAME = "bank.bin"
_ROWS_AT_ONCE = 1 << 18
_DTYPES = {str(dtype): dtype for dtype in (torch.bfloat16, torch.float16)}


class Prepared(NamedTuple):
    """All that a bank learns by reading the audio. ``voices`` has one for each speaker."""

    rows: Tensor
    voices: list[Voice]
    sounds: list[Sound]


def bank_folder(data: OnlineData, config: Config) -> Path | None:
    """Trainings that differ only in their network, schedule or scenes share a folder."""
    if not data.bank:
        return None
    online = config.online
    settings = online.rendering, online.speeds, online.codecs, online.max_bank_hours
    sources = [path and fingerprint(path) for path in (data.speech, data.noise, data.music)]
    return data.bank / digest([VERSION, __version__, asdict(config.features), settings, sources])


def read_or_prepare(
    folder: Path, prepare: Callable[[], Prepared], device: torch.device
) -> Prepared:
    """Of several processes that want the same bank, one prepares it, and the others wait."""
    if not Record(folder).intact(_NAME):
        with locked(folder, "bank", wait=True):
            if not Record(folder).intact(_NAME):
                with claim(folder, BANK):
                    _write(folder / _NAME, prepared := prepare())
                logger.info("the prepared speech is kept in %s", folder)
                return prepared
    logger.info("reading the prepared speech from %s", folder)
    return _read(folder / _NAME, device)


def _write(path: Path, prepared: Prepared) -> None:
    header = {
        "version": VERSION,
        "dtype": str(prepared.rows.dtype),
        "shape": prepared.rows.shape,
        "voices": [asdict(voice) for voice in prepared.voices],
        "sounds": prepared.sounds,
    }
    with atomic_path(path) as scratch, scratch.open("wb") as file:
        file.write(json.dumps(header, default=np.ndarray.tolist).encode() + b"\n")
        for block in prepared.rows.split(_ROWS_AT_ONCE):
            file.write(block.cpu().view(torch.uint8).numpy().data)


def _read(path: Path, device: torch.device) -> Prepared:
    with path.open("rb") as file:
        header = json.loads(file.readline())
        rows = torch.empty(header["shape"], dtype=_DTYPES[header["dtype"]], device=device)
        buffer = torch.empty_like(rows[:_ROWS_AT_ONCE], device="cpu")
        for block in rows.split(_ROWS_AT_ONCE):
            file.readinto(buffer[: len(block)].view(torch.uint8).numpy().data)
            block.copy_(buffer[: len(block)])
    voices = [
        Voice(**voice | {key: np.array(voice[key]) for key in ("spectrum_db", "background_db")})
        for voice in header["voices"]
    ]
    return Prepared(rows, voices, [Sound(*sound) for sound in header["sounds"]])
