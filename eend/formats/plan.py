"""A simulation plan: a header line, then one JSON line a scene, with no audio.

Version 2 appends fields to scenes and tracks. Their defaults are what version 1 meant.
"""

import json
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

from eend.errors import InputError, refuse_newer
from eend.formats.text import write_lines
from eend.turns import Turn

VERSION = 2
PLAN = "plan.jsonl"  # its name in a simulated set's directory

# The source recording, the start there, and the length and the start in the scene, in seconds.
Piece = tuple[str, float, float, float]
# Unlabelled seconds played before and after a piece, its gain in dB, and the share of the
# previous sample that is added to each sample, which tilts the spectrum.
Variation = tuple[float, float, float, float]


class Track(NamedTuple):
    """One speaker or, with no ``speaker``, one sound that gets no label.

    ``source`` says where the pieces' recordings are: speech, noise, music or generated.
    ``level_db`` is in dB re full scale; without it the source's level is kept.
    ``direct_db`` is the direct-to-reverberant ratio; without it the response is used as it is.
    ``gain_db`` is a frequency response, an array with a value for each of ``channel.KNOTS_HZ``.
    """

    speaker: str | None
    pieces: list[Piece]
    rir: str | None = None
    level_db: float | None = None
    direct_db: float | None = None
    gain_db: Any = None
    variations: list[Variation] | None = None
    speed: float = 1.0
    codec: str = "none"
    source: str = "speech"


class Scene(NamedTuple):
    """One simulated recording, which can be rendered at any sample rate.

    ``noise`` is looped at ``snr_db`` below the mixture, as in the paper.
    ``one_channel`` gives all voices the same long-term spectrum, and a telephone codec.
    Nothing above ``bandwidth_hz`` is recorded. ``level_step`` is a time in seconds, and the gain
    in dB of all that follows it.
    """

    name: str
    duration_s: float
    tracks: list[Track]
    noise: str | None = None
    snr_db: float = 0.0
    one_channel: bool = False
    bandwidth_hz: float | None = None
    level_step: tuple[float, float] | None = None

    def turns(self) -> list[Turn]:
        return [
            Turn(at_s, at_s + length_s, track.speaker)
            for track in self.tracks
            if track.speaker is not None
            for _, _, length_s, at_s in track.pieces
        ]


def write_plan(path: Path, scenes: Iterable[Scene]) -> None:
    def as_list(array: Any) -> list[float]:
        return [round(value, 2) for value in array.tolist()]

    encode = json.JSONEncoder(separators=(",", ":"), check_circular=False, default=as_list).encode
    write_lines(path, map(encode, chain([{"version": VERSION}], scenes)))


def read_plan(path: Path, share: slice = slice(None)) -> Iterator[Scene]:
    """The scenes that ``share`` picks; the other lines are not parsed."""
    try:
        with path.open(encoding="utf-8") as file:
            refuse_newer(path, json.loads(file.readline())["version"], VERSION)
            for line in islice(file, share.start, share.stop, share.step):
                name, duration_s, tracks, *rest = json.loads(line)
                yield Scene(name, duration_s, [Track(*track) for track in tracks], *rest)
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: damaged; run eend simulate again") from error
