"""Decode once what would otherwise be decoded for every recording that draws on it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from eend.datadir.directory import with_durations
from eend.datadir.storage import check_destination, save
from eend.datadir.validation import check_tables, check_times
from eend.errors import InputError
from eend.formats.atomic import file_stem
from eend.formats.audio import measure_audio, read_audio
from eend.formats.audio_output import write_audio

_QUICK_TO_READ = (".wav", ".flac", ".sph")


def unpack(source: Path, dest: Path, need: str, rate: int, num_threads: int) -> None:
    if source.resolve() == dest.resolve():
        raise InputError(f"{dest}: is the source too; name another directory")
    check_destination(dest)
    data = check_tables(source, need)

    def place(recording: str) -> tuple[str, float]:
        audio = data.audio(recording)
        if not audio.is_command and audio.location.lower().endswith(_QUICK_TO_READ):
            return str(Path(audio.location).absolute()), measure_audio(audio).duration_s
        samples = read_audio(audio, rate)
        path = (dest / "audio" / f"{file_stem(recording)}.wav").absolute()
        write_audio(path, samples / max(1, np.abs(samples).max()), rate)
        return str(path), len(samples) / rate

    with ThreadPoolExecutor(num_threads) as pool:
        placed = dict(zip(data.wavs, pool.map(place, data.wavs), strict=True))
    wavs = {name: path for name, (path, _) in placed.items()}
    durations_s = {name: length_s for name, (_, length_s) in placed.items()}
    check_times(source, data, durations_s)
    save(dest, with_durations(replace(data, wavs=wavs, durations_s=durations_s)))
