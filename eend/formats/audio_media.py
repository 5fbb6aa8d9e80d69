"""Decode the sound of any audio or video file with FFmpeg's libraries, through PyAV."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, groupby
from typing import IO, Any, NamedTuple

import av
import numpy as np
import soxr
from av.container import InputContainer

from eend.formats.audio_container import TRUNCATED
from eend.formats.audio_source import AudioSource

logger = logging.getLogger(__name__)

# FFmpeg's names for the formats that are read. Playlists and the like, which would have it open
# other files or URLs, are left out. In the first group, packets carry their own timestamps.
_TIMED_FORMATS = "mov,matroska,ogg,asf,avi,flv,mpegts,mpeg,mxf,nut,rm,wtv"
_UNTIMED_FORMATS = (
    "mp3,aac,loas,ac3,eac3,dts,truehd,amr,amrnb,amrwb,gsm,g722,g723_1,g729,ilbc,qcp,dss,sln,wav,"
    "w64,aiff,au,caf,voc,sox,ircam,nistsphere,xwma,flac,ape,wv,tta,tak,shn,mpc,mpc8,oma,dsf,dv"
)
_GUARDS = {"format_whitelist": f"{_TIMED_FORMATS},{_UNTIMED_FORMATS}", "protocol_whitelist": "none"}
# Before version 19, PyAV refuses a file whose tags are not UTF-8 unless it is told not to.
_ANY_TAGS: dict[str, Any] = (
    {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}
)
_BROADCAST_FORMATS = ("mpegts", "mpeg")  # where a long jump is a splice, which players close up
_WHOLE_PACKET_FORMATS = ("flv", "aac", "amr")  # these declare no size, but end with a whole packet
_SPLICE_S = 10.0
_LONGEST_GAP_S = 10 * 3600.0
_JITTER_S = 0.06
_CLOCK_RESET_S = 1.0
_MOST_DRIFT = 0.005  # the share of samples that may be dropped to keep up with the timestamps
_NOTABLE_LOSS_S = 0.25  # less is usually a tag between two joined files
_FRAMES_AT_ONCE = 1 << 16


class _Piece(NamedTuple):
    """Samples (frames, channels) at ``rate``, or a gap of ``gap_s`` seconds."""

    rate: int
    samples: np.ndarray | None
    gap_s: float = 0.0


class _Reader:
    """A file under the name of its suffix alone, from which FFmpeg knows headerless formats."""

    def __init__(self, file: IO[bytes], suffix: str) -> None:
        self.name, self.read, self.tell, self._file = f"audio{suffix}", file.read, file.tell, file

    def seek(self, offset: int, whence: int) -> int:
        try:
            return self._file.seek(offset, whence)
        except (OSError, ValueError):  # a damaged header can point anywhere
            return -1


@contextmanager
def open_media(
    source: AudioSource, file: IO[bytes], *, ignore_length: bool = False
) -> Iterator[tuple[int, int, Iterator[np.ndarray]]]:
    """The rate, the number of channels, and float32 blocks of frames x channels.

    Where the rate or the channels change within the file, the rest is converted to the first.
    """
    options = _GUARDS | ({"ignore_length": "1"} if ignore_length else {})
    suffix = os.path.splitext(source.location)[1]
    file.seek(0)
    reader = _Reader(file, suffix if suffix[1:].isascii() and suffix[1:].isalnum() else "")
    try:
        container = av.open(reader, "r", container_options=options, **_ANY_TAGS)
    except av.FFmpegError as error:
        raise source.error(
            "not audio or video that can be read, or truncated; check that it plays"
        ) from error
    with container:
        stream = container.streams.best("audio")
        if not isinstance(stream, av.AudioStream):
            raise source.error("has no sound track; leave it out")
        if stream.codec_context is None:
            raise source.error("its audio codec is unknown; export it again as WAV or FLAC")
        if len(container.streams.audio) > 1:
            count = len(container.streams.audio)
            logger.warning("%s: has %d sound tracks, and only the main one is read", source, count)
        frames = _frames(source, container, stream)
        first = next(frames, None)
        if first is None:
            raise source.error(TRUNCATED)
        rate, channels = first.sample_rate, first.layout.nb_channels
        pieces = _pieces(source, container, stream, chain([first], frames))
        yield rate, channels, _conform(pieces, rate, channels)


def _frames(
    source: AudioSource, container: InputContainer, stream: av.AudioStream
) -> Iterator[av.AudioFrame]:
    """Packets that cannot be decoded are skipped, as a player skips them."""
    last: av.Packet = av.Packet()
    decode, lost_s, undecodable = stream.codec_context.decode, 0.0, None
    try:
        for packet in container.demux(stream):
            try:
                yield from decode(packet)
            except av.FFmpegError:
                undecodable = packet
                lost_s += float((packet.duration or 0) * (stream.time_base or 0))
            if packet.size:
                last = packet
    except av.FFmpegError as error:
        raise source.error(TRUNCATED) from error
    except IndexError:  # PyAV's flush, after the last packet, trips on streams that began midway
        pass
    if (last.is_corrupt or last is undecodable) and container.format.name in _WHOLE_PACKET_FORMATS:
        raise source.error(TRUNCATED)
    if lost_s > _NOTABLE_LOSS_S:
        logger.warning("%s: skipped %.1f s of damaged audio", source, lost_s)
    # An MP3 that starts late has an encoder's header, so its length is not FFmpeg's guess.
    if container.format.name == "mp3" and stream.start_time and stream.time_base:
        end_s = float((last.pts or 0) * stream.time_base)
        if end_s < (container.duration or 0) / av.time_base - _NOTABLE_LOSS_S:
            logger.warning(
                "%s: ends at %.2f s, before its header says; it may be truncated", source, end_s
            )


def _pieces(
    source: AudioSource,
    container: InputContainer,
    stream: av.AudioStream,
    frames: Iterator[av.AudioFrame],
) -> Iterator[_Piece]:
    """The frames, gathered into blocks and placed at the times that a player shows."""
    name = container.format.name.split(",")[0]
    tick_s = float(stream.time_base or 0) if name in _TIMED_FORMATS.split(",") else 0.0
    splice_s = _SPLICE_S if name in _BROADCAST_FORMATS else np.inf
    expected_s, droppable_s = (container.start_time or 0) / av.time_base, 0.0
    for (rate, *_), run in groupby(frames, lambda f: (f.sample_rate, f.format.name, f.layout.name)):
        waiting, num_waiting = av.AudioFifo(), 0
        for frame in run:
            pts, count = frame.pts, frame.samples
            late_s = pts * tick_s - expected_s if tick_s and pts is not None else 0.0
            if not -_CLOCK_RESET_S < late_s < splice_s:
                expected_s += late_s
            elif late_s < -_JITTER_S and droppable_s >= count / rate:  # the recorder ran fast
                droppable_s -= count / rate
                continue
            elif late_s > _JITTER_S:
                if late_s > _LONGEST_GAP_S:
                    raise source.error(
                        f"its timestamps jump by over {_LONGEST_GAP_S / 3600:g} hours; "
                        "export it again as WAV or FLAC"
                    )
                yield from _take(waiting, rate)
                yield _Piece(rate, None, late_s)
                expected_s += late_s
            frame.pts = None  # or the queue would insist on timestamps without gaps
            waiting.write(frame)
            expected_s += count / rate
            droppable_s = min(droppable_s + _MOST_DRIFT * count / rate, _CLOCK_RESET_S)
            num_waiting += count
            if num_waiting >= _FRAMES_AT_ONCE:
                yield from _take(waiting, rate)
                num_waiting = 0
        yield from _take(waiting, rate)


def _take(waiting: av.AudioFifo, rate: int) -> Iterator[_Piece]:
    if (frame := waiting.read()) is None:
        return
    channels = frame.layout.nb_channels
    if frame.format.name == "fltp" and channels < 8:  # older PyAV miscounts 8 or more planes
        yield _Piece(rate, frame.to_ndarray().T)
        return
    for packed in av.AudioResampler("flt").resample(frame):
        yield _Piece(rate, packed.to_ndarray().reshape(-1, channels))


def _conform(pieces: Iterator[_Piece], rate: int, channels: int) -> Iterator[np.ndarray]:
    for from_rate, run in groupby(pieces, lambda piece: piece.rate):
        blocks = chain.from_iterable(_blocks(piece, channels) for piece in run)
        if from_rate == rate:
            yield from blocks
            continue
        resampler = soxr.ResampleStream(from_rate, rate, channels)
        yield from (resampler.resample_chunk(np.ascontiguousarray(block)) for block in blocks)
        yield resampler.resample_chunk(np.empty((0, channels), np.float32), last=True)


def _blocks(piece: _Piece, channels: int) -> Iterator[np.ndarray]:
    if piece.samples is None:
        for left in range(round(piece.gap_s * piece.rate), 0, -_FRAMES_AT_ONCE):
            yield np.zeros((min(left, _FRAMES_AT_ONCE), channels), np.float32)
    elif piece.samples.shape[1] == channels:
        yield piece.samples
    else:
        yield piece.samples.mean(1, keepdims=True).repeat(channels, 1)
