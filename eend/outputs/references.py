"""The files that an input stands for: a data directory's tables, and the audio that they name."""

import glob
import os
import shlex
from collections.abc import Iterable, Iterator
from pathlib import Path

from eend.formats.audio_source import AudioSource
from eend.formats.tables import read_table

_TABLES_READ = (
    *("wav.scp", "segments", "utt2spk", "spk2lang", "spk2gender", "text", "rttm", "uem"),
    *("reco2dur", "reco2file_and_channel", "plan.jsonl", "sources/*/wav.scp"),
    "sources/*/reco2file_and_channel",
)


def is_data_dir(path: Path) -> bool:
    return any((path / name).is_file() for name in ("wav.scp", "reco2dur"))


def files_of(path: Path) -> list[Path]:
    """A file itself, the tables of a data directory, or the visible files of another folder."""
    if not path.is_dir():
        return [path]
    patterns = _TABLES_READ if is_data_dir(path) else ["[!.]*"]
    return sorted(file for pattern in patterns for file in path.glob(pattern) if file.is_file())


def words_of(source: AudioSource) -> list[str]:
    """A file's path, or a command's words as a shell would expand them: its inputs among them."""
    return list(_expand(source.location)) if source.is_command else [source.location]


def _expand(command: str) -> Iterator[str]:
    lexer = shlex.shlex(command, posix=True, punctuation_chars=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        words = list(lexer)
    except ValueError:  # an open quote, which the shell will report
        words = command.split()
    for word in words:
        path = os.path.expanduser(os.path.expandvars(word))
        if os.path.isfile(path):
            yield path
        elif word != command and ("=" in word or " " in word):  # --in=FILE, or bash -c "..."
            name, _, value = word.partition("=")
            yield from [name, *_expand(shlex.quote(value))] if value else _expand(word)
        else:
            yield from sorted(glob.glob(path) if glob.has_magic(path) else []) or [word]


def audio_words(wav_scp: Path) -> dict[str, list[str]]:
    """``words_of`` each recording in a wav.scp."""
    table = read_table(wav_scp, on_fault=lambda _: None)
    return {name: words_of(AudioSource.from_scp(name, entry)) for name, entry in table.items()}


def files_read(inputs: Iterable[Path | AudioSource | None]) -> Iterator[str]:
    """Every path that reading these inputs may open. Some of them may not exist."""
    for source in filter(None, inputs):
        if isinstance(source, AudioSource):
            yield from words_of(source)
            continue
        if source.is_dir() and not is_data_dir(source):
            continue  # only the command knows which files of a plain folder it reads
        for file in files_of(source):
            yield str(file)
            if file.name == "wav.scp" and file.is_file():
                for words in audio_words(file).values():
                    yield from words
