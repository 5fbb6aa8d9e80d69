"""From calls with a speaker on each channel to single-speaker sides, with their speech."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eend.calls.activity import SpeechFinder, detect_speech
from eend.calls.audio import open_call, sides_of
from eend.datadir.audio import copy_path, each_recording
from eend.datadir.directory import (
    CHANNEL_LETTERS,
    UNKNOWN_SPEAKER,
    DataDir,
    Segment,
    Side,
    is_unsegmented,
)
from eend.datadir.validation import overrun_error, segment_overruns
from eend.errors import InputError, first_few
from eend.formats.audio_decoder import open_audio
from eend.formats.audio_output import audio_writer
from eend.formats.audio_source import AudioSource
from eend.turns import Interval, Turn

logger = logging.getLogger(__name__)


class _DecodedSide(NamedTuple):
    """The file written for one side, and the speech found in it."""

    path: Path
    duration_s: float
    speech: list[Interval]
    side: Side | None


def channel_turns(
    source: AudioSource, find_speech: SpeechFinder | None = None
) -> tuple[list[Turn], float]:
    """The turns of a recording with a speaker on each channel, and its length in seconds."""
    with open_audio(source) as decoder:
        if not 1 < decoder.channels <= len(CHANNEL_LETTERS):
            raise source.error(
                f"has {decoder.channels} channel(s), and a speaker a channel needs 2 to "
                f"{len(CHANNEL_LETTERS)}; give labels with --labels"
            )
        speech, duration_s = detect_speech(source, decoder.blocks(), decoder.rate, find_speech)
        named = zip(sides_of(decoder), speech, strict=True)
        return sorted(Turn(*span, name) for name, spans in named for span in spans), duration_s


def segment_calls(
    data: DataDir, dest: Path, find_speech: SpeechFinder | None = None
) -> tuple[DataDir, int]:
    """A mono recording a side with its speech as utterances, and how many calls failed.

    Segments that ``data`` already has are kept in place of the detector's.
    """
    calls = data.calls()
    if not is_unsegmented(data):
        find_speech = None  # its answer would not be used
    done = each_recording(calls, lambda call: _split_call(data, calls[call], dest, find_speech))
    decoded = {name: each for call in done.values() for name, each in call.items()}
    if len(decoded) < sum(map(len, done.values())):
        raise InputError("a recording has the id of another's side, CALL-A or CALL-B; rename it")
    _check_side_names(data, [name for call in done for name in calls[call]], decoded)
    unnamed = decoded.keys() - {each.recording for each in data.segments.values()}
    if mono := [name for name in unnamed if decoded[name].side is None]:
        logger.warning("took each mono recording to hold one speaker only: %s", first_few(mono))
    segments = _detected(data, decoded) if is_unsegmented(data) else _given(data, decoded)
    sides = DataDir(
        wavs={name: str(each.path) for name, each in decoded.items()},
        segments=segments,
        durations_s={name: each.duration_s for name, each in decoded.items()},
        sides={name: each.side for name, each in decoded.items() if each.side},
    )
    languages = {who: data.languages[who] for who in sides.speakers & data.languages.keys()}
    return replace(sides, languages=languages), len(calls) - len(done)


def _check_side_names(
    data: DataDir, recordings: list[str], decoded: dict[str, _DecodedSide]
) -> None:
    """Only decoding tells which channels there are, and so which names utt2spk could use."""
    named = {segment.recording for segment in data.segments.values()}
    possible = {side for name in recordings for side in data.side_names(name)}
    if strays := named & possible - decoded.keys():
        raise InputError(
            f"{first_few(strays)}: no such side; in utt2spk and segments write CALL-A and CALL-B "
            "for the channels of a call, and a mono recording's own id"
        )


def _split_call(
    data: DataDir, names: Sequence[str], dest: Path, find_speech: SpeechFinder | None
) -> dict[str, _DecodedSide]:
    with open_call(data, names) as call, ExitStack() as stack:
        paths = {name: copy_path(dest, name) for name in call.columns}
        files = {
            name: stack.enter_context(audio_writer(paths[name], call.rate, 1)) for name in paths
        }

        def written() -> Iterator[np.ndarray]:
            for block in call.blocks:
                for name, column in call.columns.items():
                    files[name].write(np.ascontiguousarray(block[:, column]))
                yield block

        speech, duration_s = detect_speech(call.source, written(), call.rate, find_speech)
    return {
        name: _DecodedSide(paths[name], duration_s, speech[column], call.sides.get(name))
        for name, column in call.columns.items()
    }


def _detected(data: DataDir, decoded: dict[str, _DecodedSide]) -> dict[str, Segment]:
    segments = {}
    for name, each in decoded.items():
        speaker = data.segments[name].speaker if name in data.segments else UNKNOWN_SPEAKER + name
        for start_s, end_s in each.speech:
            utterance = f"{speaker}-{name}-{round(start_s * 100):08d}"
            segments[utterance] = Segment(name, start_s, end_s, speaker)
    if silent := [name for name, each in decoded.items() if not each.speech]:
        logger.warning("found no speech in %s", first_few(silent))
    return segments


def _given(data: DataDir, decoded: dict[str, _DecodedSide]) -> dict[str, Segment]:
    segments = {}
    for utterance, segment in data.segments.items():
        if each := decoded.get(segment.recording):
            if segment_overruns(segment, each.duration_s):
                raise overrun_error(f"the segment {utterance}", segment.recording, each.duration_s)
            segments[utterance] = segment._replace(end_s=min(segment.end_s, each.duration_s))
    return segments
