"""From the sides of calls back to conversations, labelled by the speech on each side."""

import logging
from collections.abc import Sequence
from pathlib import Path

from eend.calls.audio import open_call
from eend.datadir.audio import copy_path, each_recording, write_mix
from eend.datadir.directory import DataDir
from eend.errors import InputError, first_few
from eend.turns import Turn

logger = logging.getLogger(__name__)


def label_calls(sides: DataDir, dest: Path, min_length_s: float) -> tuple[DataDir, int]:
    """A mono recording a call, labelled by its sides' utterances, and how many calls failed.

    Utterances shorter than ``min_length_s`` stay audible but get no label.
    """
    calls = _whole_calls(sides)
    done = each_recording(calls, lambda call: _mix_call(sides, call, calls[call], dest))
    turns: dict[str, list[Turn]] = {name: [] for name in sides.wavs}
    for name, start_s, end_s, speaker in sides.segments.values():
        turns[name].append(Turn(start_s, end_s, speaker))
    conversations = DataDir(
        wavs={call: str(path) for call, (path, _) in done.items()},
        durations_s={call: duration_s for call, (_, duration_s) in done.items()},
        turns={
            call: _labels({name: turns[name] for name in calls[call]}, duration_s, min_length_s)
            for call, (_, duration_s) in done.items()
        },
    )
    return conversations, len(calls) - len(done)


def _labels(sides: dict[str, list[Turn]], duration_s: float, min_length_s: float) -> list[Turn]:
    """The sides' turns together. If two sides share a speaker's name, their ids stand in."""
    speakers = [who for turns in sides.values() for who in {turn.speaker for turn in turns}]
    are_distinct = len(set(speakers)) == len(speakers)
    clipped = (
        Turn(start_s, min(end_s, duration_s), speaker if are_distinct else side)
        for side, turns in sides.items()
        for start_s, end_s, speaker in turns
    )
    return sorted(
        turn for turn in clipped if round(turn.end_s - turn.start_s, 6) >= max(min_length_s, 1e-6)
    )


def _whole_calls(sides: DataDir) -> dict[str, list[str]]:
    calls = sides.calls()
    whole = {call: names for call, names in calls.items() if len(names) > 1}
    if not whole:
        raise InputError(
            "no call has both of its sides in reco2file_and_channel; "
            "give label-calls what eend segment made of two-channel calls"
        )
    if halves := calls.keys() - whole.keys():
        logger.warning("left out %d calls with one side: %s", len(halves), first_few(halves))
    return whole


def _mix_call(sides: DataDir, name: str, names: Sequence[str], dest: Path) -> tuple[Path, float]:
    path = copy_path(dest, name)
    with open_call(sides, names) as call:
        columns = list(call.columns.values())
        return path, write_mix(path, (block[:, columns] for block in call.blocks), call.rate)
