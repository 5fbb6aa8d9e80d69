"""The result for one recording, and the formats in which it is written."""

import json
import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

from eend.errors import InputError
from eend.formats.audacity import audacity_lines
from eend.formats.audio_source import AudioSource
from eend.formats.rttm import rttm_lines
from eend.formats.spreadsheet import csv_line
from eend.formats.subtitles import clock_time, srt_lines, vtt_lines
from eend.formats.transcript import Segment, Utterance
from eend.formats.whisper import whisper_segments
from eend.inference.attribution import attribute_words
from eend.inference.transcripts import read_transcript
from eend.scoring.turn_taking import speech_and_overlap_s
from eend.turns import Turn

logger = logging.getLogger(__name__)

SUFFIXES = {name: name for name in ("rttm", "json", "csv", "txt", "srt", "vtt")} | {
    "audacity": "txt"
}
FORMATS_WITHOUT_WORDS = ("rttm", "audacity")
FORMATS_WITH_PATH = ("json", "csv")
_TRANSCRIPT_OVERRUN_S = 30.0  # Whisper's last window can reach this far past the audio's end


class Diarization(list[Turn]):
    """A list of ``(start_s, end_s, speaker)`` in order of time, and what follows from it.

    ``path`` is None for audio that is no file, and ``utterances`` is None without a transcript.
    """

    def __init__(
        self,
        turns: Iterable[tuple[float, float, str]] = (),
        recording: str = "audio",
        duration_s: float | None = None,
        path: str | None = None,
        utterances: list[Utterance] | None = None,
    ) -> None:
        super().__init__(sorted(Turn(*turn) for turn in turns))
        self.recording, self.path, self.utterances = recording, path, utterances
        last_s = max((turn.end_s for turn in self), default=0.0)
        self.duration_s = last_s if duration_s is None else duration_s

    @classmethod
    def found_in(
        cls, source: AudioSource, turns: Sequence[Turn], duration_s: float
    ) -> "Diarization":
        """The turns just found in a recording. Finding none is worth a warning."""
        if not turns:
            logger.warning("%s: found no speech", source)
        return cls(turns, source.name, duration_s, source.path)

    @property
    def speakers(self) -> list[str]:
        """In the order in which they first talk."""
        return list(dict.fromkeys(turn.speaker for turn in self))

    @property
    def talk_times_s(self) -> dict[str, float]:
        """How long each speaker talks, alone or not."""
        return {
            name: round(_speech_s(turn for turn in self if turn.speaker == name), 3)
            for name in self.speakers
        }

    @property
    def overlap_times_s(self) -> dict[str, float]:
        """How long each speaker talks while another does."""
        speech_s = _speech_s(self)
        return {
            name: abs(round(talk_s + _speech_s(t for t in self if t.speaker != name) - speech_s, 3))
            for name, talk_s in self.talk_times_s.items()
        }

    @property
    def overlap_s(self) -> float:
        """How long two or more speakers talk at once."""
        return round(speech_and_overlap_s(self)[1], 3)

    def without_overlaps(self) -> "Diarization":
        """One speaker at a time: whoever is talking keeps the floor until their turn ends."""
        turns: list[Turn] = []
        for start_s, end_s, speaker in sorted(self, key=lambda turn: (turn.start_s, -turn.end_s)):
            free_from_s = max(start_s, turns[-1].end_s) if turns else start_s
            if end_s > free_from_s:
                turns.append(Turn(free_from_s, end_s, speaker))
        return Diarization(turns, self.recording, self.duration_s, self.path, self.utterances)

    def with_transcript(
        self, transcript: str | os.PathLike[str] | Mapping[str, Any] | Sequence[Any]
    ) -> "Diarization":
        """A copy with ``utterances``, from a transcript's file or from what Whisper returned."""
        if isinstance(transcript, str | os.PathLike):
            name, segments = str(transcript), read_transcript(Path(transcript), self.recording)
        elif isinstance(transcript, list) and all(isinstance(s, Segment) for s in transcript):
            name, segments = "the transcript", transcript
        else:
            name, segments = "the transcript", whisper_segments(transcript, "the transcript")
        last_s = max((segment.start_s for segment in segments if segment.words), default=0.0)
        if last_s > self.duration_s + _TRANSCRIPT_OVERRUN_S:
            raise InputError(
                f"{name}: has words at {last_s:.0f} s, but {self.recording} lasts "
                f"{self.duration_s:.0f} s; give the transcript of this audio"
            )
        utterances = attribute_words(segments, self)
        if self and not utterances:
            logger.warning("%s: has speech, but its transcript has no words", self.recording)
        return Diarization(self, self.recording, self.duration_s, self.path, utterances)

    def to_pyannote(self) -> Any:
        """A ``pyannote.core.Annotation``."""
        try:
            from pyannote import core
        except ImportError as error:
            raise ImportError("to_pyannote needs pyannote.core; pip install it") from error
        annotation = core.Annotation(uri=self.recording)
        for track, (start_s, end_s, speaker) in enumerate(self):
            annotation[core.Segment(start_s, end_s), track] = speaker
        return annotation

    def format(self, kind: str) -> str:
        """The text that ``eend diarize --format KIND`` prints."""
        return "".join(f"{line}\n" for line in self.lines(kind))

    def lines(self, kind: str) -> Iterable[str]:
        match kind:
            case "rttm":
                return rttm_lines(self.recording, self)
            case "audacity":
                return audacity_lines(self)
            case "json":
                return [json.dumps(self._as_json())]
            case "csv":
                return self._csv_lines()
            case "txt":
                return self._text_lines()
            case "srt":
                return srt_lines(self._cues())
            case "vtt":
                return vtt_lines(self._cues())
        raise InputError(f"format {kind!r}: choose from {', '.join(SUFFIXES)}")

    def _as_json(self) -> dict[str, Any]:
        content: dict[str, Any] = {
            "recording": self.recording,
            "path": self.path,
            "duration_s": self.duration_s,
            "turns": [turn._asdict() for turn in self],
        }
        if self.utterances is not None:
            content["utterances"] = [
                {
                    **said._asdict(),
                    "text": said.text,
                    "words": [
                        word._replace(text=word.text.strip())._asdict() for word in said.words
                    ],
                }
                for said in self.utterances
            ]
        return content

    def _csv_lines(self) -> Iterator[str]:
        header = "path,recording,start_s,end_s,speaker"
        if self.utterances is None:
            yield header
            yield from (csv_line(self.path, self.recording, *turn) for turn in self)
        else:
            yield f"{header},text"
            yield from (csv_line(self.path, self.recording, *turn) for turn in self._spoken_turns())

    def _text_lines(self) -> Iterator[str]:
        if self.utterances is None:
            return (f"[{clock_time(t.start_s)} - {clock_time(t.end_s)}] {t.speaker}" for t in self)
        return (
            f"[{clock_time(start_s)} - {clock_time(end_s)}] {speaker}: {text}"
            for start_s, end_s, speaker, text in self._spoken_turns()
        )

    def _spoken_turns(self) -> Iterator[tuple[float, float, str, str]]:
        """The utterances, joined for as long as the speaker stays the same."""
        for speaker, run in groupby(self.utterances or (), lambda said: said.speaker):
            joined = list(run)
            end_s = max(said.end_s for said in joined)
            yield joined[0].start_s, end_s, speaker, " ".join(said.text for said in joined)

    def _cues(self) -> list[tuple[float, float, str]]:
        if self.utterances is None:
            return list(self)
        return [(u.start_s, u.end_s, f"{u.speaker}: {u.text}") for u in self.utterances]


def _speech_s(turns: Iterable[Turn]) -> float:
    return speech_and_overlap_s(turns)[0]
