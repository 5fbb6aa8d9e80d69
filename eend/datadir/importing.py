"""Make a data directory of audio files and the label files that describe them."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from eend.datadir.batch import each_recording
from eend.datadir.directory import DataDir
from eend.datadir.validation import check_turns
from eend.errors import InputError, first_few
from eend.formats.audacity import read_audacity
from eend.formats.audio import measure_audio
from eend.formats.audio_source import AudioSource, as_id, find_files
from eend.formats.rttm import read_rttm
from eend.formats.text import numbered_lines
from eend.formats.uem import read_uem
from eend.turns import Interval, Turn, merge_intervals

logger = logging.getLogger(__name__)

_SUFFIXES = (".rttm", ".txt", ".uem")


class Labelling(NamedTuple):
    """One recording's turns, with the file that they came from and the id that it gave them."""

    turns: list[Turn]
    path: Path
    written_id: str


def import_audio(
    sources: Mapping[str, AudioSource], label_files: Sequence[Path], *, by_channel: bool = False
) -> tuple[DataDir, int]:
    """The usable recordings, and how many failed to decode or to fit their labels.

    Those that fail are logged and left out, as is any without labels among others that have some.
    """
    labels = _read_labels(label_files, sources)
    names = [name for name in sources if labels is None or name in labels]
    uem_files = [file for file in label_files if _kind(file) == ".uem"]
    regions = _read_regions(uem_files, sources, labels or {}, names)

    def examine(name: str) -> tuple[str, list[Turn], float]:
        entry = _scp_entry(sources[name])
        if by_channel:
            from eend.datadir.sides import channel_turns  # scipy is slow to import

            return entry, *channel_turns(sources[name])
        duration_s = measure_audio(sources[name], decode=True).duration_s
        if labels is None:
            return entry, [], duration_s
        turns, path, written_id = labels[name]
        check_turns(path, written_id, turns, duration_s)
        return entry, turns, duration_s

    found = each_recording(names, examine)
    durations_s = {name: duration_s for name, (_, _, duration_s) in found.items()}
    is_labelled = by_channel or labels is not None
    data = DataDir(
        wavs={name: entry for name, (entry, _, _) in found.items()},
        durations_s=durations_s,
        turns={name: turns for name, (_, turns, _) in found.items()} if is_labelled else None,
    )
    if uem_files:
        uem = {name: regions.get(name, [(0.0, end_s)]) for name, end_s in durations_s.items()}
        data = replace(data, uem=uem)
    return data, len(names) - len(found)


def _scp_entry(source: AudioSource) -> str:
    """The absolute path, written so that wav.scp gives it back and never as a command."""
    path = str(Path(source.location).absolute())
    if any(letter in "\n\r\ufeff" or "\ud800" <= letter <= "\udfff" for letter in path):
        raise source.error(
            "wav.scp cannot hold this path, which is not one line of UTF-8; rename it"
        )
    return f'"{path}"' if path.endswith("|") or path != path.strip() else path


def find_label_files(paths: Sequence[Path], sources: Mapping[str, AudioSource]) -> list[Path]:
    """Label files among ``paths``: those named, those in folders, and those beside audio files.

    A .txt file that was not named counts only if it has a recording's name and no RTTM has.
    """
    audio = {Path(source.location) for source in sources.values()}
    named = [path for path in paths if path not in audio and not path.is_dir()]
    beside = [path.with_suffix(suffix) for path in paths if path in audio for suffix in _SUFFIXES]
    folders = [path for path in paths if path.is_dir()]
    found = find_files([*folders, *filter(Path.is_file, beside)], _SUFFIXES)
    wanting = sources.keys() - {as_id(file.stem) for file in found if _kind(file) == ".rttm"}
    return named + [file for file in found if _kind(file) != ".txt" or as_id(file.stem) in wanting]


def _kind(path: Path) -> str:
    return ".uem" if path.name == "uem" else path.suffix.lower()


def _read_labels(
    files: Sequence[Path], sources: Mapping[str, AudioSource]
) -> dict[str, Labelling] | None:
    """The labels of each recording that has any; None if no file holds turns."""
    files = [file for file in files if _kind(file) != ".uem"]
    labels: dict[str, Labelling] = {}
    for file in files:
        for name, labelling in _read_file(file, sources).items():
            first = labels.setdefault(name, labelling)
            if first.turns != labelling.turns and name in sources:
                raise InputError(
                    f"{file}: {name} has other labels in {first.path}; choose with --labels"
                )
    strays, unlabelled = labels.keys() - sources.keys(), sources.keys() - labels.keys()
    if files and len(unlabelled) == len(sources):
        raise InputError(
            f"{files[0]}: the labels are for {first_few(strays) or 'no recording'} but the audio "
            f"is {first_few(sources)}; give each label file its audio file's name"
        )
    if strays:
        logger.warning("left out the labels of %s, for which there is no audio", first_few(strays))
    if files and unlabelled:
        logger.warning(
            "left out %s, which no label file mentions; an empty NAME.rttm marks NAME as silent",
            first_few(unlabelled),
        )
    return {name: labels[name] for name in labels.keys() - strays} if files else None


def _read_file(path: Path, sources: Mapping[str, AudioSource]) -> dict[str, Labelling]:
    stem = as_id(path.stem)
    if _kind(path) == ".txt" and not _starts_as_rttm(path):
        return {stem: Labelling(read_audacity(path), path, stem)}
    recordings = read_rttm(path)
    if not recordings and stem in sources:
        return {stem: Labelling([], path, stem)}
    matched = _match_ids(path, recordings, sources)
    return {matched[name]: Labelling(turns, path, name) for name, turns in recordings.items()}


def _match_ids(path: Path, ids: Collection[str], sources: Collection[str]) -> dict[str, str]:
    """The recording that each id in an RTTM or UEM means; an id that means none stays as it is."""
    # Tools that write a file a recording often put "audio", "<NA>" or a file name as its id.
    stem = as_id(path.stem)
    fallback = stem if len(ids) == 1 and stem in sources else None
    return {name: name if name in sources else fallback or name for name in ids}


def _starts_as_rttm(path: Path) -> bool:
    return next(numbered_lines(path), (0, ""))[1].startswith(("SPEAKER", "SPKR-INFO", ";;"))


def _read_regions(
    files: Sequence[Path],
    sources: Collection[str],
    labels: Mapping[str, Labelling],
    wanted: Collection[str],
) -> dict[str, list[Interval]]:
    """The stretches that the UEMs give each recording, which they may name as its RTTM does."""
    aliases: dict[str, list[str]] = {}
    for name, labelling in labels.items():
        aliases.setdefault(labelling.written_id, []).append(name)
    regions: dict[str, list[Interval]] = {}
    strays: dict[str, Path] = {}
    for file in files:
        uem = read_uem(file)
        for written_id, name in _match_ids(file, uem, sources).items():
            if name not in sources and len(aliases.get(name, ())) == 1:
                name = aliases[name][0]
            if name not in sources:
                strays[name] = file
            regions[name] = merge_intervals(regions.get(name, []) + uem[written_id])
    if strays and (uncovered := set(wanted) - regions.keys()):
        raise InputError(
            f"{strays[min(strays)]}: there is no recording {first_few(strays)}, and no UEM has "
            f"{first_few(uncovered)}; correct the ids, or remove those lines"
        )
    return regions
