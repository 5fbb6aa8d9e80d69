"""AMI and VoxConverse: open corpora whose standard references are an RTTM a recording.

The references lie in a folder for each split, so those folders define the splits.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from eend.corpora.files import FileIndex, walk
from eend.datadir.directory import DataDir, with_durations
from eend.datadir.validation import MAX_OVERRUN_S
from eend.errors import InputError, first_few
from eend.formats.rttm import read_rttm
from eend.formats.uem import read_uem
from eend.turns import Interval, Turn

logger = logging.getLogger(__name__)

AMI_MICROPHONES = {"mix": "Mix-Headset", "sdm": "Array1-01"}
_AMI_SIZES = {"train": 136, "dev": 18, "test": 16}  # the Full-corpus-ASR partition
_VOXCONVERSE_SIZES = {"dev": 216, "test": 232}


def prepare_ami(roots: Sequence[Path], microphone: str) -> dict[str, DataDir]:
    """The splits, references of words alone and scored regions of BUT's AMI-diarization-setup."""
    remedy = "name a clone of https://github.com/BUTSpeechFIT/AMI-diarization-setup as a SOURCE"
    references = _find_references(roots, "only_words/rttms/", _AMI_SIZES, remedy)
    splits = _read_splits(roots, references, f".{AMI_MICROPHONES[microphone]}", _AMI_SIZES)
    for split, data in splits.items():
        uem = {name: _ami_region(references[split][name], remedy) for name in data.wavs}
        splits[split] = replace(data, uem=uem)
    return splits


def _ami_region(rttm: Path, remedy: str) -> list[Interval]:
    path = rttm.parents[3] / "uems" / rttm.parent.name / f"{rttm.stem}.uem"
    if not (region := path.is_file() and read_uem(path).get(rttm.stem)):
        raise InputError(f"{path}: is missing or has no line for {rttm.stem}; {remedy}")
    return region


def prepare_voxconverse(roots: Sequence[Path]) -> dict[str, DataDir]:
    remedy = "name a clone of https://github.com/joonson/voxconverse as a SOURCE"
    references = _find_references(roots, "", _VOXCONVERSE_SIZES, remedy)
    return _read_splits(roots, references, "", _VOXCONVERSE_SIZES)


def _find_references(
    roots: Sequence[Path], prefix: str, sizes: Mapping[str, int], remedy: str
) -> dict[str, dict[str, Path]]:
    """For each split, the files ``PREFIXSPLIT/RECORDING.rttm`` by recording."""
    rttms = [Path(path) for root in roots for path in walk(root) if path.endswith(".rttm")]
    references: dict[str, dict[str, Path]] = {}
    for split in sizes:
        for path in rttms:
            if path.match(f"{prefix}{split}/*"):
                first = references.setdefault(split, {}).setdefault(path.stem, path)
                if first != path and read_rttm(first) != read_rttm(path):
                    raise InputError(f"{path}: differs from {first}; name only one of the copies")
    if not references:
        raise InputError(
            f"{', '.join(map(str, roots))}: no {prefix}test/*.rttm below here; {remedy}"
        )
    return references


def _read_splits(
    roots: Sequence[Path],
    references: Mapping[str, Mapping[str, Path]],
    ending: str,
    sizes: Mapping[str, int],
) -> dict[str, DataDir]:
    """The splits that have audio, named ``RECORDING{ending}.wav`` or ``.flac``.

    Only the training split may lack some of it: a score on part of a test set would mislead.
    """
    files = FileIndex(roots)
    splits = {}
    for split, rttms in references.items():
        wavs = {
            name: str(path)
            for name in rttms
            if (path := files.find(f"{name}{ending}.wav") or files.find(f"{name}{ending}.flac"))
        }
        if not wavs:
            continue
        if missing := [f"{name}{ending}.wav" for name in rttms if name not in wavs]:
            if split != "train":
                raise InputError(
                    f"{files.where}: lacks {first_few(missing)} of the {split} set; "
                    "download the rest, or list some recordings with eend make-data"
                )
            logger.warning("%s: going on without %s", files.where, first_few(missing))
        if len(rttms) != sizes[split]:
            logger.warning(
                "the %s set has references for %d recordings, not the standard %d, so results "
                "cannot be compared with published ones",
                *(split, len(rttms), sizes[split]),
            )
        data = with_durations(DataDir(wavs=wavs))
        turns = {name: _read_turns(rttms[name], data.durations_s[name]) for name in wavs}
        splits[split] = replace(data, turns=turns)
    if not splits:
        example = min(name for rttms in references.values() for name in rttms)
        raise InputError(
            f"{files.where}: no audio such as {example}{ending}.wav below here; "
            "name the folder of the audio as a SOURCE"
        )
    if absent := sizes.keys() - splits.keys():
        logger.warning("left out %s, for lack of audio or references", first_few(absent))
    return splits


def _read_turns(path: Path, duration_s: float) -> list[Turn]:
    """A recording's reference. Its microphones stop at different times, so it may be too long."""
    recordings = read_rttm(path)
    if len(recordings) > 1:
        raise InputError(f"{path}: labels {first_few(recordings)}, not one recording; restore it")
    turns = next(iter(recordings.values()), [])
    if all(turn.end_s <= duration_s + MAX_OVERRUN_S for turn in turns):
        return turns
    logger.warning("%s: cut the turns at %.2f s, where the audio ends", path, duration_s)
    inside = (turn for turn in turns if turn.start_s < duration_s)
    return [turn._replace(end_s=min(turn.end_s, duration_s)) for turn in inside]
