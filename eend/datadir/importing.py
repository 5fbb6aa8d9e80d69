"""Make a data directory of audio files or lhotse's manifests, and of their labels."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from eend.datadir.audio import copy_path, each_recording, side_by_side, write_mix
from eend.datadir.directory import DataDir
from eend.datadir.validation import check_turns
from eend.errors import InputError, first_few
from eend.formats.audacity import read_audacity
from eend.formats.audio import measure_audio
from eend.formats.audio_decoder import open_audio
from eend.formats.audio_source import AudioSource, as_id, find_files
from eend.formats.lhotse import Manifests
from eend.formats.rttm import read_rttm
from eend.formats.text import numbered_lines
from eend.formats.uem import read_uem
from eend.turns import Interval, Turn, merge_intervals

logger = logging.getLogger(__name__)

_SUFFIXES = (".rttm", ".txt", ".uem")
_CUT_GAP_S = 0.001  # cuts that touch may differ by the rounding of their times


class Labelling(NamedTuple):
    """One recording's turns, with the file that they came from and the id that it gave them."""

    turns: list[Turn]
    path: Path
    written_id: str


class Labels(NamedTuple):
    """By recording. ``turns`` is None if no file holds turns, and ``regions`` without any UEM."""

    turns: dict[str, Labelling] | None
    regions: dict[str, list[Interval]] | None


class Decoded(NamedTuple):
    """A recording's entry for wav.scp, its length, and its turns if they come from the audio."""

    entry: str
    duration_s: float
    turns: list[Turn] | None = None


def import_recordings(
    recordings: Collection[str], labels: Labels, decode: Callable[[str], Decoded]
) -> tuple[DataDir, int]:
    """The usable recordings, and how many failed to decode or to fit their labels.

    Those that fail are logged and left out, as is any without labels among others that have some.
    """
    names = [name for name in recordings if labels.turns is None or name in labels.turns]

    def examine(name: str) -> Decoded:
        decoded = decode(name)
        if labels.turns is None:
            return decoded
        turns, path, written_id = labels.turns[name]
        check_turns(path, written_id, turns, decoded.duration_s)
        return decoded._replace(turns=turns)

    found = each_recording(names, examine)
    data = DataDir(
        wavs={name: each.entry for name, each in found.items()},
        durations_s={name: each.duration_s for name, each in found.items()},
        turns={name: each.turns for name, each in found.items() if each.turns is not None} or None,
    )
    if labels.regions is not None:
        whole = {name: [(0.0, each.duration_s)] for name, each in found.items()}
        data = replace(data, uem={name: labels.regions.get(name, whole[name]) for name in found})
    return data, len(names) - len(found)


def decode_source(source: AudioSource) -> Decoded:
    return Decoded(scp_entry(source), measure_audio(source, decode=True).duration_s)


def scp_entry(source: AudioSource) -> str:
    """The entry that wav.scp gives back as this source. A path never reads as a command."""
    text = source.location if source.is_command else str(Path(source.location).absolute())
    if any(letter in "\n\r\ufeff" or "\ud800" <= letter <= "\udfff" for letter in text):
        raise source.error(
            "wav.scp cannot hold this path, which is not one line of UTF-8; rename it"
        )
    if source.is_command:
        return f"{text} |"
    return f'"{text}"' if text.endswith("|") or text != text.strip() else text


def needs_mixing(manifests: Manifests, name: str) -> bool:
    """Whether the recording is anything but the whole of one file or command."""
    first, *others = manifests.sources[name]
    return bool(others) or manifests.channels[name] != set(first.channels)


def decode_listed(manifests: Manifests, dest: Path, name: str) -> Decoded:
    """A manifest's recording. One that no single source gives is mixed into ``dest``."""
    if not needs_mixing(manifests, name):
        return decode_source(manifests.sources[name][0].audio)
    used = manifests.channels[name]
    with ExitStack() as stack:
        streams, rates = [], set()
        for audio, channels in manifests.sources[name]:
            if columns := [index for index, channel in enumerate(channels) if channel in used]:
                decoder = stack.enter_context(open_audio(audio))
                if decoder.channels != len(channels):
                    raise audio.error(
                        f"has {decoder.channels} channel(s), not {len(channels)}; "
                        "correct the manifest"
                    )
                streams.append(map(itemgetter((slice(None), columns)), decoder.blocks()))
                rates.add(decoder.rate)
        if len(rates) > 1:
            raise InputError(f"{name}: its sources differ in rate; resample them to one")
        path = copy_path(dest, name)
        return Decoded(str(path), write_mix(path, side_by_side(streams), rates.pop()))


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


def read_labels(
    files: Sequence[Path], recordings: Collection[str], manifests: Manifests | None = None
) -> Labels:
    """What label files and UEMs, and the supervisions and cuts of manifests, say of recordings."""
    manifests = manifests or Manifests()
    supervised = {
        name: Labelling(sorted(turns), manifests.labelled_in[name], name)
        for name, turns in manifests.turns.items()
    }
    turns = _read_turns([file for file in files if _kind(file) != ".uem"], recordings, supervised)
    if uems := [file for file in files if _kind(file) == ".uem"]:
        return Labels(turns, _read_regions(uems, recordings, turns or {}, turns or recordings))
    cuts = {name: merge_intervals(spans, _CUT_GAP_S) for name, spans in manifests.cuts.items()}
    return Labels(turns, cuts or None)


def _read_turns(
    files: Sequence[Path], sources: Collection[str], supervised: dict[str, Labelling]
) -> dict[str, Labelling] | None:
    """The turns of each recording that has labels; None if nothing holds any."""
    if not files and not supervised:
        return None
    labels = dict(supervised)
    for file in files:
        for name, labelling in _read_file(file, sources).items():
            first = labels.setdefault(name, labelling)
            if first.turns != labelling.turns and name in sources:
                raise InputError(
                    f"{file}: {name} has other labels in {first.path}; choose with --labels"
                )
    strays, unlabelled = labels.keys() - set(sources), set(sources) - labels.keys()
    if len(unlabelled) == len(sources):
        where = files[0] if files else labels[min(labels)].path
        raise InputError(
            f"{where}: the labels are for {first_few(strays) or 'no recording'} but the audio "
            f"is {first_few(sources)}; give each label file its audio file's name"
        )
    if strays:
        logger.warning("left out the labels of %s, for which there is no audio", first_few(strays))
    if unlabelled:
        logger.warning(
            "left out %s, which no label file mentions; an empty NAME.rttm marks NAME as silent",
            first_few(unlabelled),
        )
    return {name: labels[name] for name in labels.keys() - strays}


def _read_file(path: Path, sources: Collection[str]) -> dict[str, Labelling]:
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
