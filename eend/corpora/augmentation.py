"""What simulation adds to speech: MUSAN's noises and music (OpenSLR 17), and rooms (OpenSLR 26)."""

from collections.abc import Sequence
from pathlib import Path

from eend.corpora.files import FileIndex, walk
from eend.corpora.openslr import fetch
from eend.datadir.directory import DataDir
from eend.errors import InputError
from eend.formats.text import numbered_lines

_NOISES = "noise/free-sound"
_MUSIC = "music"
_INCOMPLETE = "this copy of MUSAN is incomplete"
_ROOM_SIZES = ("smallroom", "mediumroom", "largeroom")
_RIRS = "simulated_rirs_8k"


def download_musan(mirror: str, folder: Path, with_music: bool) -> None:
    """The noises are always unpacked, since they are small and the archive is 11 GB."""
    parts = [_NOISES, _MUSIC] if with_music else [_NOISES]
    lacking = [f"musan/{part}" for part in parts if not (folder / part).is_dir()]
    fetch(mirror, "17/musan.tar.gz", lacking, folder)


def _musan_folder(root: Path, part: str) -> Path:
    for folder in (root / part, root / "musan" / part):
        if folder.is_dir():
            return folder
    raise InputError(f"{root}: has no {part}; name MUSAN's folder, or add --download")


def _listing(files: FileIndex, names: Sequence[str], what: str) -> DataDir:
    if not names:
        raise InputError(f"{files.where}: no ANNOTATIONS file names any {what}; {_INCOMPLETE}")
    return DataDir(wavs={name: str(files.require(f"{name}.wav", _INCOMPLETE)) for name in names})


def prepare_musan_noises(root: Path) -> DataDir:
    """Only the background noises, as in the EEND papers."""
    files = FileIndex([_musan_folder(root, _NOISES)])
    lines = list(numbered_lines(files.require("ANNOTATIONS", _INCOMPLETE)))[1:]  # after a heading
    return _listing(files, [line.split()[0] for _, line in lines], "noises")


def prepare_musan_music(root: Path) -> DataDir:
    """Only the music without vocals, so that a model never learns that a voice is nobody's."""
    folder = _musan_folder(root, _MUSIC)
    rows = (
        line.split()  # the piece, its genres, Y or N for vocals, the artist
        for path in sorted(folder.glob("*/ANNOTATIONS"))
        for _, line in numbered_lines(path)
    )
    names = [row[0] for row in rows if row[2:3] == ["N"]]
    return _listing(FileIndex([folder]), names, "music without vocals")


def download_rirs(mirror: str, folder: Path) -> None:
    if not any((folder / size).is_dir() for size in _ROOM_SIZES):
        fetch(mirror, "26/sim_rir_8k.zip", [_RIRS], folder)


def prepare_rirs(root: Path) -> DataDir:
    """Files lie in SIZE/ROOM/, and each size numbers its rooms afresh."""
    data = DataDir()
    for path in map(Path, walk(root / _RIRS if (root / _RIRS).is_dir() else root)):
        size = path.parent.parent.name.lower()
        if size in _ROOM_SIZES and path.suffix.lower() == ".wav":
            data.wavs.setdefault(f"{size}-{path.stem}", str(path))
    if not data.wavs:
        raise InputError(
            f"{root}: no files like smallroom/Room001/Room001-00001.wav; "
            f"name the folder {_RIRS}, or add --download"
        )
    return data
