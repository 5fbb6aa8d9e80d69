"""A batch of scenes as tracks of pieces of the bank, and its rendering into features."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from eend.features.mel import POWER_FLOOR
from eend.model.depthwise import banded
from eend.training.online.channel import ROOM_FRAMES


class Change(NamedTuple):
    """How one piece departs from its track: in level, and in the first two ripples."""

    level_db: float = 0.0
    tilt_db: float = 0.0
    bow_db: float = 0.0


_UNCHANGED, _SILENCED = Change(), Change(-np.inf)


@dataclass
class Track:
    """Pieces of the bank, one after another: first row, length, and the change's fields."""

    num_frames: int
    gain_db: np.ndarray
    room: np.ndarray | None = None
    pieces: list[tuple[float, ...]] = field(default_factory=list)
    filled: int = 0

    def lay(self, at: int, row: int, length: int, change: Change = _UNCHANGED) -> None:
        """Add a piece, less what is outside the track or already filled."""
        start, end = max(at, self.filled), min(at + length, self.num_frames)
        if end > start:
            self.rest_until(start)
            self.pieces.append((row + start - at, end - start, *change))
            self.filled = end

    def rest_until(self, frame: int) -> None:
        if frame > self.filled:  # the bank starts with hiss that is longer than any track
            self.pieces.append((0, frame - self.filled, *_SILENCED))
            self.filled = frame


def pack(scenes: list[list[Track]], ripples: np.ndarray) -> dict[str, np.ndarray]:
    """The inputs of ``render``."""
    tracks = [track for same_place in zip(*scenes, strict=True) for track in same_place]
    for track in tracks:
        track.rest_until(track.num_frames)
    pieces = np.array([piece for track in tracks for piece in track.pieces], np.float64)
    rows, sizes = pieces[:, :2].astype(np.int64).T
    level_db, tilt_db, bow_db = pieces[:, 2:].T[..., None].astype(np.float32)
    owners = np.repeat(np.arange(len(tracks)), [len(track.pieces) for track in tracks])
    gains_db = np.array([track.gain_db for track in tracks], np.float32)[owners]
    gains_db += level_db + tilt_db * ripples[0] + bow_db * ripples[1]
    wet = [index for index, track in enumerate(tracks) if track.room is not None]
    return {
        "offsets": rows - (np.cumsum(sizes) - sizes),
        "sizes": sizes.copy(),
        "gains": np.exp(gains_db * np.float32(np.log(10) / 10)),
        "wet": np.array(wet, np.int64),
        "rooms": np.array([tracks[index].room for index in wet], np.float32),
        "tracks": np.empty((len(scenes[0]), len(scenes), tracks[0].num_frames, 0)),  # only sizes
    }


def render(power: Tensor, inputs: dict[str, Tensor]) -> Tensor:
    """Log-mel (scenes, frames, bins). Sounds that are not in phase add as their powers do."""
    num_tracks, num_scenes, num_frames, _ = inputs["tracks"].shape
    total = num_tracks * num_scenes * num_frames
    piece = torch.repeat_interleave(inputs["sizes"], output_size=total)
    rows = inputs["offsets"].index_select(0, piece) + torch.arange(total, device=power.device)
    tracks = power.index_select(0, rows)
    tracks *= inputs["gains"].to(power.dtype).index_select(0, piece)
    tracks = tracks.view(num_tracks * num_scenes, num_frames, -1)
    if len(wet := inputs["wet"]):
        tracks[wet] = _reverberate(tracks[wet], inputs["rooms"].to(power.dtype))
    mixed, *others = tracks.view(num_tracks, num_scenes, num_frames, -1)
    for other in others:
        mixed += other
    return mixed.float().clamp_(min=POWER_FLOOR).log_()


def _reverberate(tracks: Tensor, rooms: Tensor) -> Tensor:
    num_frames, size = tracks.shape[1], ROOM_FRAMES
    padded = torch.nn.functional.pad(tracks, (0, 0, size - 1, -num_frames % size))
    windows = padded.unfold(1, 2 * size - 1, size).mT
    return (banded(rooms.flip(-1), 2 * size - 1).mT[:, None] @ windows).flatten(1, 2)[
        :, :num_frames
    ]
