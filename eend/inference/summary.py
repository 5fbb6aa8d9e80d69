"""The summary of a batch: a CSV row for each recording and speaker."""

from collections import Counter
from collections.abc import Iterator

from eend.errors import InputError
from eend.formats.audio_source import AudioSource
from eend.formats.spreadsheet import csv_line
from eend.inference.diarization import Diarization
from eend.outputs.kinds import FileKind, contains

HEADER = (
    "path,recording,status,error,duration_s,num_speakers,speaker,talk_time_s,num_turns,overlap_s"
)
SUMMARY = FileKind(
    "a summary from eend diarize",
    lambda path: contains(path, rb"^(\xef\xbb\xbf)?" + HEADER.encode() + b"\n"),
)


def summary_lines(source: AudioSource, outcome: Diarization | InputError) -> Iterator[str]:
    """A recording that failed, or has no speech, gets one row without a speaker."""
    if isinstance(outcome, InputError):
        yield csv_line(source.path, source.name, "error", str(outcome), *[None] * 6)
        return
    talk_times_s, overlap_times_s = outcome.talk_times_s, outcome.overlap_times_s
    num_turns = Counter(turn.speaker for turn in outcome)
    shared = source.path, source.name, "ok", None, round(outcome.duration_s, 3), len(talk_times_s)
    if not outcome:
        yield csv_line(*shared, None, 0, 0, 0)
    for name, talk_s in talk_times_s.items():
        yield csv_line(*shared, name, talk_s, num_turns[name], overlap_times_s[name])
