"""Decide what is scored against what, and where; say so wherever the files disagree."""

import logging
from collections.abc import Collection, Iterator, Mapping
from itertools import chain
from typing import NamedTuple, TypeVar

from eend.errors import first_few
from eend.formats.rttm import ByChannel
from eend.scoring.regions import ROUNDING_S, extent
from eend.turns import Interval, Turn

logger = logging.getLogger(__name__)

REGIONS = ("union", "reference")
_CHANNEL = " channel "  # joins a recording's id, which has no spaces, to a channel's

Uem = Mapping[str, Mapping[str, list[Interval]]]
Item = TypeVar("Item")


class Pair(NamedTuple):
    """A recording, or one channel of it, ready to score."""

    name: str
    reference: list[Turn]
    hypothesis: list[Turn]
    region: list[Interval]

    @property
    def recording(self) -> str:
        return self.name.partition(_CHANNEL)[0]


def pair_recordings(
    reference: Mapping[str, ByChannel],
    hypothesis: Mapping[str, ByChannel],
    uem: Uem,
    region: str | None,
    prefix: str = "",
) -> list[Pair]:
    """A pair for each recording of the reference.

    ``region`` serves for recordings that the UEM lacks, and ``prefix`` starts each warning.
    """
    pairs, pooled, cut_short = [], [], []
    for recording, labelled in sorted(reference.items()):
        found, stretches = hypothesis.get(recording, {}), uem.get(recording, {})
        by_channel = len(labelled) > 1 and len(found) > 1 and found.keys() <= labelled.keys()
        if not by_channel and labelled and found and max(len(labelled), len(found)) > 1:
            pooled.append(recording)
        for pair in _pairs(recording, labelled, found, stretches, by_channel):
            if not stretches:
                both = extent(pair.reference + pair.hypothesis)
                pair = pair._replace(region=both if region == "union" else extent(pair.reference))
                if _is_shorter(pair.region, both):
                    cut_short.append(pair.name)
            pairs.append(pair)
    absent = [name for name, turns in reference.items() if turns and not hypothesis.get(name)]
    for names, what in (
        (absent, "not in the hypothesis, scored as all missed"),
        (hypothesis.keys() - reference.keys(), "only in the hypothesis, not scored"),
        (pooled, "with channels that do not pair up, scored as one channel"),
        (cut_short, "with hypothesis speech outside the reference's extent, which is not scored"),
    ):
        warn(names, what, prefix)
    return pairs


def _pairs(
    recording: str,
    reference: ByChannel,
    hypothesis: ByChannel,
    stretches: Mapping[str, list[Interval]],
    by_channel: bool,
) -> Iterator[Pair]:
    if not by_channel:
        turns = all_channels(reference), all_channels(hypothesis)
        yield Pair(recording, *turns, all_channels(stretches))
        return
    for channel, labelled in sorted(reference.items()):
        region = stretches.get(channel) or all_channels(stretches)
        yield Pair(recording + _CHANNEL + channel, labelled, hypothesis.get(channel, []), region)


def all_channels(channels: Mapping[str, list[Item]]) -> list[Item]:
    return list(chain.from_iterable(channels.values()))


def _is_shorter(part: list[Interval], whole: list[Interval]) -> bool:
    part_s, whole_s = (sum(end_s - start_s for start_s, end_s in span) for span in (part, whole))
    return part_s < whole_s - ROUNDING_S


def warn(names: Collection[str], what: str, prefix: str = "") -> None:
    if names:
        logger.warning("%s%s %s: %s", prefix, count_recordings(len(names)), what, first_few(names))


def count_recordings(count: int) -> str:
    return "1 recording" if count == 1 else f"{count} recordings"
