"""Find each recording's transcript, and read it in the format that its suffix names."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection, Sequence
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from eend.errors import InputError, first_few
from eend.formats.audio_source import as_id, find_files
from eend.formats.ctm import read_ctm
from eend.formats.subtitles import read_subtitles
from eend.formats.transcript import Segment
from eend.formats.whisper import read_whisper

if TYPE_CHECKING:
    from eend.inference.inputs import Input

_SUFFIXES = (".json", ".ctm", ".vtt", ".srt")  # those that can have word times come first


def read_transcript(path: Path, recording: str) -> list[Segment]:
    """``recording`` picks from a CTM that holds several."""
    suffix = path.suffix.lower()
    if suffix not in _SUFFIXES:
        raise InputError(f"{path}: a transcript's name ends in {', '.join(_SUFFIXES)}; give one")
    if suffix != ".ctm":
        return read_whisper(path) if suffix == ".json" else read_subtitles(path)
    recordings = read_ctm(path)
    if len(recordings) > 1:
        return _pick(path, recordings, recording)
    return next(iter(recordings.values()), [])


def _pick(path: Path, recordings: dict[str, list[Segment]], recording: str) -> list[Segment]:
    if recording not in recordings:
        raise InputError(
            f"{path}: has no words of {recording}, only of {first_few(recordings) or 'nothing'}; "
            "name the audio as the first column does"
        )
    return recordings[recording]


class Transcripts:
    """The transcripts of a batch: one file for one recording, a folder, or one CTM for all."""

    def __init__(self, given: Path, inputs: Sequence[Input], left_out: Collection[str]) -> None:
        """Files whose real paths are in ``left_out`` are not picked up from a folder."""
        self._given = given
        self._shared_ctm: dict[str, list[Segment]] | None = None
        self.paths = {each.source.name: given for each in inputs}
        if not given.exists():
            raise InputError(f"{given}: no such file or folder; check the path")
        if given.is_dir():
            self.paths = _match_folder(given, inputs, left_out)
        elif len(inputs) > 1 and given.suffix.lower() == ".ctm":
            self._shared_ctm = read_ctm(given)
        elif len(inputs) > 1:
            raise InputError(
                f"{given}: is one transcript for {len(inputs)} recordings; name a folder of them"
            )

    def read(self, recording: Input) -> list[Segment]:
        name = recording.source.name
        if self._shared_ctm is not None:
            return _pick(self._given, self._shared_ctm, name)
        if name not in self.paths:
            raise recording.source.error(
                f"has no transcript of its own; put it at {self._given / recording.stem}.json, "
                "or .ctm, .vtt or .srt"
            )
        return read_transcript(self.paths[name], name)


def _match_folder(
    folder: Path, inputs: Sequence[Input], left_out: Collection[str]
) -> dict[str, Path]:
    """``a/call.wav`` has ``a/call.wav.json`` or ``a/call.json``.

    Whisper writes all its results side by side, so ``call.json`` serves too. No name is used that
    fits two recordings equally well.
    """
    found: dict[str, Path] = {}
    files = [f for f in find_files([folder], _SUFFIXES) if os.path.realpath(f) not in left_out]
    for file in sorted(files, key=lambda file: _SUFFIXES.index(file.suffix.lower())):
        found.setdefault(as_id(str(file.relative_to(folder).with_suffix(""))), file)
    matched: dict[str, Path] = {}
    claims: Counter[str] = Counter()
    for is_mirrored in (True, False):
        names = {each.source.name: _possible_names(each, is_mirrored) for each in inputs}
        claims.update(name for possible in names.values() for name in possible)
        for recording, possible in names.items():
            for name in possible:
                if name in found and claims[name] == 1:
                    matched.setdefault(recording, found[name])
    return matched


def _possible_names(recording: Input, is_mirrored: bool) -> list[str]:
    file, folder = PurePath(recording.source.path or recording.stem.name), recording.stem.parent
    if not is_mirrored and not folder.parts:
        return []
    names = file.name, recording.stem.name, file.stem
    return list(dict.fromkeys(as_id(str(folder / name) if is_mirrored else name) for name in names))
