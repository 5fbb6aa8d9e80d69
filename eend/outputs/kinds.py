"""The kinds of output: single files known by their content, and the layouts of folders."""

import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from eend.outputs.references import is_data_dir

_END_BYTES = 1 << 16


class FileKind(NamedTuple):
    """``description`` completes "is not ...", and ``recognises`` is given an existing file."""

    description: str
    recognises: Callable[[Path], bool]


class Layout(NamedTuple):
    """The files that a command writes in a folder, as glob patterns.

    Release 0.1 kept no record. In a folder without one, ``is_from_release(folder, file)`` tells
    the files that it wrote.
    """

    patterns: tuple[str, ...]
    is_from_release: Callable[[Path, Path], bool] = lambda folder, file: False


def contains(path: Path, pattern: bytes) -> bool:
    """Whether a regular expression matches near the start or the end of a file."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        head = file.read(_END_BYTES)
        file.seek(max(len(head), file.seek(0, os.SEEK_END) - _END_BYTES))
        return bool(re.search(pattern, head + file.read()))


def _is_hypothesis(path: Path) -> bool:
    """Reference labels are RTTMs too, but lie in a data directory or name their speakers."""
    line = re.compile(rb"SPEAKER \S+ 1 \d+\.\d+ \d+\.\d+ <NA> <NA> speaker\d+ <NA> <NA>\n")
    with path.open("rb") as file:
        return not _is_table(path) and all(map(line.fullmatch, file))


def _is_table(path: Path) -> bool:
    return path.name == "rttm" and is_data_dir(path.parent)


MODEL = FileKind(
    "a cb-eend model", lambda path: contains(path, rb'(?s)^.{8}\{"__metadata__":\{"cb-eend"')
)
HYPOTHESIS = FileKind("an RTTM that cb-eend decoded", _is_hypothesis)
REPORT = FileKind(
    "a cb-eend report",
    lambda path: contains(path, rb'<h1>Diarization report</h1>|name="generator" content="cb-eend'),
)
PICTURE = FileKind(
    "a plot",
    lambda path: contains(path, rb"^(\x89PNG|%PDF|<\?xml)") and contains(path, rb"matplotlib\.org"),
)
SCORES = FileKind("a table of scores", lambda path: contains(path, rb"DER .*recordings?;"))
LOG = FileKind("a job's log", lambda path: contains(path, rb"(?m)^# Started at "))


def _has_features(folder: Path, _: Path) -> bool:
    markers = folder / "features.json", *folder.glob("part.*.json")
    return any(contains(path, rb'"features": \{\s*"sample_rate"') for path in markers)


def _is_in_simulated_set(folder: Path, file: Path) -> bool:
    if not contains(folder / "plan.jsonl", rb'^\{"version":1\}\n'):
        return False
    if file.suffix == ".flac":
        return bool(re.fullmatch(r".+-\d{7}", file.stem))
    return file.name in ("plan.jsonl", "rttm", "reco2dur", "wav.scp")


def _is_posteriors(_: Path, file: Path) -> bool:
    return contains(file, b"T_hat") and contains(file, b"frame_s")


def _is_in_experiment(_: Path, file: Path) -> bool:
    return MODEL.recognises(file) or contains(file, rb'^\{"epoch": 1, |(?s:^PK.{0,200}identity)')


FEATURES = Layout(
    (
        *("feats.*.ark", "labels.*.ark", "part.*.json", "features.json"),
        *("feats.scp", "labels.scp", "utt2num_frames", "reco2num_spk"),
    ),
    _has_features,
)
RENDERED_AUDIO = Layout(
    ("audio/*.flac", "wav.scp", "segments", "utt2spk", "spk2utt", "text"), _is_in_simulated_set
)
SIMULATED_SET = Layout(
    (
        *("plan.jsonl", "rttm", "uem", "reco2dur", "reco2num_spk"),
        *("sources/*/*", *RENDERED_AUDIO.patterns),
    ),
    _is_in_simulated_set,
)
BANK = Layout(("bank.bin",))
POSTERIORS = Layout(("*.h5",), _is_posteriors)
EXPERIMENT = Layout(("checkpoint.pt", "epoch-*.safetensors", "history.jsonl"), _is_in_experiment)
# Nothing tells the audio that release 0.1 wrote from a user's originals, so none is taken for ours.
AUDIO_COPIES = Layout(("audio/*.flac", "audio/*.wav"))
