"""The recordings in the files, folders and data directories that a user names."""

from collections.abc import Sequence
from pathlib import Path

import soundfile

from eend.datadir.validation import require
from eend.formats.audio_source import AudioSource, add_source, find_audio


def find_inputs(paths: Sequence[Path]) -> list[AudioSource]:
    """Only the wav.scp of a directory that is itself named can give a command."""
    directories = [path for path in dict.fromkeys(paths) if (path / "wav.scp").is_file()]
    sources = find_audio(path for path in paths if path not in directories)
    for data in (require(directory, "audio") for directory in directories):
        for source in map(data.audio, data.recordings):
            add_source(sources, source)
    return list(sources.values())


def total_seconds(sources: Sequence[AudioSource]) -> float | None:
    """A guess for a progress bar, from headers alone; None if any does not say."""
    if any(source.is_command or not Path(source.location).is_file() for source in sources):
        return None
    try:
        return float(sum(soundfile.info(source.location).duration for source in sources))
    except (soundfile.SoundFileError, TypeError, UnicodeError):
        return None
