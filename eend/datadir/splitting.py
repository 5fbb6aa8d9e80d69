"""Divide a data directory by whole calls: among jobs, or to hold some out."""

import heapq
import random

from eend.datadir.directory import DataDir
from eend.datadir.selection import named_speakers, partition
from eend.errors import InputError


def split_evenly(data: DataDir, most: int) -> list[DataDir]:
    """Up to ``most`` parts, none empty, of about equal length. A call's sides stay together."""
    calls = [
        (sum(data.durations_s.get(name, 1.0) for name in names), names)
        for names in data.calls().values()
    ]
    groups: list[list[str]] = [[] for _ in range(min(most, len(calls)))]
    loads_s = [(0.0, index) for index in range(len(groups))]
    for duration_s, names in sorted(calls, key=lambda call: -call[0]):
        load_s, index = loads_s[0]
        groups[index] += names
        heapq.heapreplace(loads_s, (load_s + duration_s, index))
    return partition(data, groups)


def hold_out(data: DataDir, fraction: float, by_speaker: bool, seed: int) -> list[DataDir]:
    """The rest, and about ``fraction`` of the recordings. Neither is empty."""
    calls = list(data.calls().values())
    groups = _speaker_groups(data) if by_speaker else calls
    if len(groups) < 2:
        raise InputError(
            "the recordings all share speakers, so none can be held out; add others, or if names "
            "such as spk0 mean other people in each recording, leave out --by-speaker"
            if by_speaker and len(calls) > 1
            else "one recording cannot be divided in two; add recordings, or cut it into parts"
        )
    total = len(data.recordings)
    random.Random(seed).shuffle(calls)
    held = _draw(calls, groups, target=min(max(1, round(fraction * total)), total - 1))
    return partition(data, [[name for name in data.recordings if name not in held], sorted(held)])


def _draw(calls: list[list[str]], groups: list[list[str]], target: int) -> set[str]:
    """Whole groups, taken call by call so that both speakers of some calls are held out."""
    group_of = {name: index for index, group in enumerate(groups) for name in group}
    taken: set[int] = set()
    count = 0
    for call in calls:
        new = {group_of[name] for name in call} - taken
        size = sum(len(groups[index]) for index in new)
        if size < 2 * (target - count) and count + size < len(group_of):
            taken |= new
            count += size
    if not taken:  # every call brings too much along: take the least
        options = [{group_of[name] for name in call} for call in calls]
        options = [option for option in options if len(option) < len(groups)] or [{0}]
        taken = min(options, key=lambda option: sum(len(groups[index]) for index in option))
    return {name for index in taken for name in groups[index]}


def _speaker_groups(data: DataDir) -> list[list[str]]:
    """The smallest groups of recordings such that no speaker is in two of them."""
    if data.turns is None and not data.segments:
        raise InputError("--by-speaker needs a utt2spk or an rttm; add one, or leave it out")
    speakers = named_speakers(data)
    recordings: dict[str, list[str]] = {}
    for name, people in speakers.items():
        for speaker in people:
            recordings.setdefault(speaker, []).append(name)
    groups = []
    for first in data.recordings:
        group, waiting = [], [first]
        while waiting:
            if (name := waiting.pop()) in speakers:
                group.append(name)
                waiting += [
                    other for who in speakers.pop(name) for other in recordings.pop(who, ())
                ]
        if group:
            groups.append(group)
    return groups
