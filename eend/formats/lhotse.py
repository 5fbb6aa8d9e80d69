"""lhotse's manifests of recordings, supervisions and cuts: JSON or JSON lines, plain or gzipped."""

import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from eend.errors import InputError
from eend.formats.audio_source import AudioSource, as_id
from eend.limits import MAX_RECORDING_S, MAX_SPEAKERS_IN_RECORDING
from eend.turns import Interval, Turn

MAX_ENTRY_BYTES = 256 << 20  # of a line, or of the whole of a .json file

_SUFFIXES = (".jsonl", ".jsonl.gz", ".json", ".json.gz")
_CUT_TYPES = ("MonoCut", "MultiCut", "Cut")


class Source(NamedTuple):
    """A file or command, with the numbers that its recording gives to its channels."""

    audio: AudioSource
    channels: tuple[int, ...]


@dataclass
class Manifests:
    """What some manifests say together, by recording. Times count from the recording's start."""

    sources: dict[str, tuple[Source, ...]] = field(default_factory=dict)
    channels: dict[str, set[int]] = field(default_factory=dict)  # those in use
    turns: dict[str, set[Turn]] = field(default_factory=dict)
    cuts: dict[str, list[Interval]] = field(default_factory=dict)
    labelled_in: dict[str, Path] = field(default_factory=dict)


def is_manifest(path: Path) -> bool:
    return path.name.lower().endswith(_SUFFIXES) and not path.is_dir()


def read_manifests(paths: Iterable[Path], with_turns: bool = True) -> Manifests:
    found = Manifests()
    for path in paths:
        for where, entry in _entries(path):
            try:
                supervisions, offset_s = _add_audio(found, entry)
                for supervision in supervisions if with_turns else ():
                    name = as_id(supervision["recording_id"])
                    found.turns.setdefault(name, set()).add(_turn(supervision, offset_s))
                    found.labelled_in.setdefault(name, path)
            except InputError as error:
                raise InputError(f"{where}: {error}") from None
            except (KeyError, TypeError, ValueError, AttributeError, OverflowError) as error:
                raise InputError(
                    f"{where}: not a lhotse recording, supervision or cut ({error!r:.60}); "
                    "name the manifests that lhotse prepare wrote"
                ) from error
    for name, turns in found.turns.items():
        if len({turn.speaker for turn in turns}) > MAX_SPEAKERS_IN_RECORDING:
            raise InputError(
                f"{found.labelled_in[name]}: {name} is past the limit of "
                f"{MAX_SPEAKERS_IN_RECORDING} speakers; a speaker must be a person, not a turn"
            )
    return found


def _entries(path: Path) -> Iterator[tuple[str, Any]]:
    """Each entry, after the file and line to name in a message about it."""
    name, where = path.name.lower(), str(path)
    try:
        with gzip.open(path) if name.endswith(".gz") else path.open("rb") as file:
            read = file.readline if name.removesuffix(".gz").endswith(".jsonl") else file.read
            for number, text in enumerate(iter(partial(read, MAX_ENTRY_BYTES), b""), 1):
                where = f"{path}:{number}"
                if len(text) == MAX_ENTRY_BYTES:
                    raise InputError(
                        f"{where}: past the limit of {MAX_ENTRY_BYTES >> 20} MiB; "
                        "save the manifest as .jsonl, with the audio in files"
                    )
                content = json.loads(text) if text.strip() else []
                for entry in content if isinstance(content, list) else [content]:
                    yield where, entry
    except (gzip.BadGzipFile, zlib.error, EOFError, ValueError, RecursionError) as error:
        raise InputError(f"{where}: damaged, or not JSON ({error}); write it again") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}; check the path") from error


def _add_audio(found: Manifests, entry: Any) -> tuple[list[Any], float]:
    """Note an entry's recording. Returns its supervisions, and the time that they count from."""
    if "sources" in entry:
        _add_recording(found, entry, entry.get("channel_ids"))
        return [], 0.0
    if "type" not in entry:
        return [entry], 0.0
    if entry["type"] not in _CUT_TYPES or not entry.get("recording"):
        raise InputError(
            "only a MonoCut or MultiCut with a recording can be read; "
            "write other cuts out with lhotse's save_audios, or name the corpus's own manifests"
        )
    channel = entry["channel"]
    name = _add_recording(found, entry["recording"], [channel] if type(channel) is int else channel)
    start_s, end_s = _span(entry, 0.0)
    found.cuts.setdefault(name, []).append((start_s, end_s))
    return [each | {"recording_id": name} for each in entry.get("supervisions", [])], start_s


def _add_recording(found: Manifests, entry: Any, channels: list[int] | None) -> str:
    name = as_id(entry["id"])
    # Every reader resamples for itself. Other transforms change the sound or its timing.
    if changes := {each["name"] for each in entry.get("transforms") or []} - {"Resample"}:
        raise InputError(
            f"{name} has the transform {min(changes)}; write it out with lhotse's save_audios, "
            "or name the manifest from before the transform"
        )
    sources = tuple(_source(name, each) for each in entry["sources"])
    if found.sources.setdefault(name, sources) != sources:
        raise InputError(f"another recording has the id {name}; make a directory of each manifest")
    available = {channel for source in sources for channel in source.channels}
    if not available or not available >= set(channels or ()):
        raise InputError(f"{name} uses a channel that none of its sources has; correct it")
    found.channels.setdefault(name, set()).update(channels or available)
    return name


def _source(name: str, entry: Any) -> Source:
    if entry["type"] not in ("file", "command"):
        raise InputError(
            f"{name} has a source of type {entry['type']!r:.20}, not a file or command; "
            "write the audio out with lhotse's save_audios"
        )
    audio = AudioSource(name, entry["source"].strip(), is_command=entry["type"] == "command")
    return Source(audio, tuple(map(int, entry["channels"])))


def _turn(supervision: Any, offset_s: float) -> Turn:
    if supervision.get("speaker") in (None, ""):
        raise InputError(
            f"the supervision {supervision['id']!r:.60} has no speaker; "
            "name one, or list the audio alone with --no-labels"
        )
    return Turn(*_span(supervision, offset_s), as_id(str(supervision["speaker"])))


def _span(entry: Any, offset_s: float) -> Interval:
    start_s = round(offset_s + entry["start"], 6)
    end_s = round(start_s + entry["duration"], 6)
    if not 0 <= start_s <= end_s <= MAX_RECORDING_S:
        raise InputError(
            f"runs from {start_s:g} to {end_s:g} s; give a start and a duration of 0 or more, "
            f"within the limit of {MAX_RECORDING_S / 3600:g} hours"
        )
    return start_s, end_s
