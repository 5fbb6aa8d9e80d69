"""What the LDC's telephone corpora share: SPHERE files, and tables of each side's speaker."""

import logging
import math
import re
import shlex
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from eend.corpora.files import FileIndex
from eend.datadir.directory import UNKNOWN_SPEAKER, DataDir, Segment
from eend.errors import InputError, first_few
from eend.formats.tables import table_rows
from eend.formats.text import parse_seconds

DECODER = "sph2pipe"
_HEADER_BYTES = 1024


class Sphere(NamedTuple):
    """``entry`` is for wav.scp, and gives all the channels."""

    entry: str
    is_mono: bool


def inspect_sphere(path: Path) -> Sphere:
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    compressed = re.search(rb"sample_coding .*embedded-", header)
    return Sphere(
        f"{DECODER} -f wav -p {shlex.quote(str(path))} |" if compressed else str(path),
        is_mono=bool(re.search(rb"channel_count -i 1\s", header)),
    )


logger = logging.getLogger(__name__)


class SideSpeaker(NamedTuple):
    """``speaker`` is on ``side`` A or B of the file ``stem``.sph."""

    stem: str
    side: str
    speaker: str


def calls_directory(
    side_speakers: Iterable[SideSpeaker], table: Path, files: FileIndex, call_prefix: str = ""
) -> DataDir:
    """A recording for each call whose audio is there, with the speakers of its known sides."""
    calls: dict[str, dict[str, str]] = {}
    for stem, side, speaker in side_speakers:
        calls.setdefault(stem.lower(), {})[side] = speaker
    data, left_out = DataDir(), []
    for stem, speakers in calls.items():
        path = files.find(f"{stem}.sph")
        sphere = inspect_sphere(path) if path else None
        if sphere is None or (sphere.is_mono and len(speakers) > 1):
            left_out.append(f"{stem}.sph{' (its sides are mixed)' if sphere else ''}")
            continue
        call = call_prefix + stem
        data.wavs[call] = sphere.entry
        for side, speaker in speakers.items():
            name = call if sphere.is_mono else f"{call}-{side}"
            data.segments[name] = Segment(name, 0.0, math.inf, speaker)
    if not data.wavs:
        raise InputError(
            f"{files.where}: has none of the calls in {table}: "
            f"{first_few(left_out) or 'it lists none'}; check that this is the right corpus"
        )
    if left_out:
        logger.warning("%s: going on without %s", files.where, first_few(left_out))
    return data


def with_given_segments(calls: DataDir, path: Path) -> DataDir:
    """The calls that a Kaldi segments file mentions, with its utterances as their speech."""
    call_of = {f"{call}-{side}": call for call in calls.wavs for side in "AB"}
    for call in calls.wavs.keys() & calls.segments.keys():  # a mono call is its own one side
        del call_of[f"{call}-A"], call_of[f"{call}-B"]
        call_of[call] = call
    data, strays = DataDir(), set()
    for number, utterance, text in table_rows(path):
        side, *times = text.split()
        if len(times) != 2:
            raise InputError(f"{path}:{number}: expected 'UTTERANCE CALL-A START END'")
        if side not in call_of:
            strays.add(side)
            continue
        start_s, end_s = (parse_seconds(time, f"{path}:{number}") for time in times)
        speaker = calls.segments[side].speaker if side in calls.segments else UNKNOWN_SPEAKER + side
        data.wavs[call_of[side]] = calls.wavs[call_of[side]]
        data.segments[utterance] = Segment(side, start_s, end_s, speaker)
    if not data.wavs:
        raise InputError(f"{path}: names no side of a call; write them like {first_few(call_of)}")
    if strays:
        logger.warning("%s: no call has the side %s", path, first_few(strays))
    if unsegmented := calls.wavs.keys() - data.wavs.keys():
        logger.warning("%s: has nothing on %s, which are left out", path, first_few(unsegmented))
    return data
