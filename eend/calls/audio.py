"""The audio of a call, whose sides are channels of one file or files of their own."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

import numpy as np

from eend.datadir.audio import side_by_side
from eend.datadir.directory import CHANNEL_LETTERS, DataDir, Side
from eend.formats.audio_decoder import Decoder, open_audio
from eend.formats.audio_source import AudioSource


class Call(NamedTuple):
    """An open call: blocks of frames x channels, and the column and channel of each side."""

    source: AudioSource
    rate: int
    blocks: Iterator[np.ndarray]
    columns: dict[str, int]
    sides: dict[str, Side]


@contextmanager
def open_call(data: DataDir, names: Sequence[str]) -> Iterator[Call]:
    """Open the recordings of one call. Sides with the same entry in wav.scp are decoded once."""
    with ExitStack() as stack:
        sources = {data.wavs[name]: data.audio(name) for name in names}
        decoders = {entry: stack.enter_context(open_audio(each)) for entry, each in sources.items()}
        first = decoders[data.wavs[names[0]]]
        if any(decoder.rate != first.rate for decoder in decoders.values()):
            raise first.source.error("the sides of its call differ in rate; resample one")
        if sum(decoder.channels for decoder in decoders.values()) > len(CHANNEL_LETTERS):
            raise first.source.error(f"over {len(CHANNEL_LETTERS)} channels; keep only speakers'")
        if names[0] in data.sides:
            sides = {name: data.sides[name] for name in names}
            yield _listed_sides({name: decoders[data.wavs[name]] for name in names}, sides)
        else:
            sides = sides_of(first)
            columns = {name: side.channel - 1 for name, side in sides.items()} or {names[0]: 0}
            yield Call(first.source, first.rate, first.blocks(), columns, sides)


def _listed_sides(decoders: dict[str, Decoder], sides: dict[str, Side]) -> Call:
    first = next(iter(decoders.values()))
    columns = {name: _column(decoders[name], sides[name]) for name in sides}
    num_files = len({decoder.source for decoder in decoders.values()})
    if num_files == 1 and len(set(columns.values())) == len(sides):
        return Call(first.source, first.rate, first.blocks(), columns, sides)
    if num_files < len(sides):
        raise first.source.error(
            "give each side of its call a channel of one file, or its own file"
        )
    picked = [_pick(decoders[name], columns[name]) for name in sides]
    columns = {name: index for index, name in enumerate(sides)}
    return Call(first.source, first.rate, side_by_side(picked), columns, sides)


def sides_of(decoder: Decoder) -> dict[str, Side]:
    call = decoder.source.name
    letters = CHANNEL_LETTERS[: decoder.channels] if decoder.channels > 1 else ""
    return {f"{call}-{letter}": Side(call, number) for number, letter in enumerate(letters, 1)}


def _column(decoder: Decoder, side: Side) -> int:
    if side.channel > decoder.channels > 1:
        raise decoder.source.error(f"has no channel {side.channel}; correct reco2file_and_channel")
    return side.channel - 1 if decoder.channels > 1 else 0


def _pick(decoder: Decoder, column: int) -> Iterator[np.ndarray]:
    return (block[:, [column]] for block in decoder.blocks())
