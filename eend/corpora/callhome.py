"""CALLHOME (NIST SRE 2000, disk 8; LDC2001S97), labelled by the key in OpenSLR 10."""

import logging
from collections.abc import Iterable, Iterator
from pathlib import Path

from eend.corpora.files import FileIndex
from eend.corpora.openslr import fetch
from eend.corpora.telephone import inspect_sphere
from eend.datadir.directory import DataDir
from eend.datadir.selection import select
from eend.errors import InputError, first_few
from eend.formats.rttm import read_rttm
from eend.formats.tables import table_rows

logger = logging.getLogger(__name__)

_STANDARD_SIZES = [155, 148]
_LEFT_OUT = "iaeu"  # takes part in the draw, but is in neither public list


def download_callhome_key(mirror: str, folder: Path) -> None:
    if not (folder / "reco2num").exists():
        fetch(mirror, "10/sre2000-key.tar.gz", ["sre2000-key"], folder)


def _drand48(seed: int) -> Iterator[int]:
    """The states of POSIX's generator, which order as its values do."""
    state = seed << 16 | 0x330E
    while True:
        state = (state * 0x5DEECE66D + 0xB) % 2**48
        yield state


def split_in_halves(recordings: Iterable[str]) -> tuple[list[str], list[str]]:
    """The standard parts 1 and 2, given all 500 ids: the order of Kaldi's shuffle, seed 0."""
    ids = sorted({*recordings, _LEFT_OUT})
    drawn = [name for _, name in sorted(zip(_drand48(0), ids, strict=False))]
    first = set(drawn[: len(drawn) // 2])
    return sorted(first - {_LEFT_OUT}), sorted(set(drawn) - first - {_LEFT_OUT})


def _read_speaker_counts(path: Path) -> dict[str, int]:
    counts = {}
    for number, recording, text in table_rows(path):
        if not text.isdecimal() or len(text) > 3:
            raise InputError(f"{path}:{number}: expected 'RECORDING SPEAKERS', such as 'iaaa 2'")
        counts[recording] = int(text)
    return counts


def prepare_callhome(root: Path, key: Path) -> dict[str, DataDir]:
    """The two-speaker calls as ``part1`` and ``part2``; all as ``part1_all`` and ``part2_all``."""
    key_files = FileIndex([key / "sre2000-key" if (key / "sre2000-key").is_dir() else key])
    remedy = "name the folder sre2000-key of OpenSLR 10 with --key, or add --download"
    counts_path, rttm = (key_files.require(name, remedy) for name in ("reco2num", "fullref.rttm"))
    counts, turns = _read_speaker_counts(counts_path), read_rttm(rttm)
    halves = split_in_halves(counts)
    parts = [[name for name in half if counts[name] == 2] for half in halves]
    if not all(parts):
        raise InputError(f"{counts_path}: too few two-speaker calls for two parts; {remedy}")
    if unlabelled := {*halves[0], *halves[1]} - turns.keys():
        raise InputError(f"{rttm}: has no turns for {first_few(unlabelled)}; {remedy}")
    if (sizes := list(map(len, parts))) != _STANDARD_SIZES:
        logger.warning(
            "%s: gives parts of %d and %d calls, not the standard %d and %d, so results cannot be "
            "compared with published ones",
            counts_path,
            *sizes,
            *_STANDARD_SIZES,
        )
    files = FileIndex([root])
    paths = {name: path for half in halves for name in half if (path := files.find(f"{name}.sph"))}
    if missing := [f"{name}.sph" for part in parts for name in part if name not in paths]:
        raise InputError(
            f"{root}: lacks {first_few(missing)}; name the whole of LDC2001S97 (NIST SRE 2000), "
            "not the transcribed CALLHOME, LDC97S42"
        )
    calls = DataDir({name: inspect_sphere(path).entry for name, path in paths.items()}, turns=turns)
    sets = {f"part{number}": select(calls, part) for number, part in enumerate(parts, 1)}
    for number, half in enumerate(halves, 1):
        if missing := [f"{name}.sph" for name in half if name not in paths]:
            logger.warning(
                "%s: lacks %s, so part%d_all is left out", root, first_few(missing), number
            )
        else:
            sets[f"part{number}_all"] = select(calls, half)
    return sets
