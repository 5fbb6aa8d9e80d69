"""What a file's container declares: whether the file is whole, and which library can read it.

Both libsndfile and FFmpeg read most truncated files as short ones, which would lose speech
without a word. So the declared sizes are compared with the file's before anything is decoded.
"""

import logging
import re
import struct
from enum import Enum, auto
from mmap import mmap
from typing import Literal

from eend.formats.audio_source import AudioSource

logger = logging.getLogger(__name__)

TRUNCATED = "the file is truncated or damaged; copy it or export it again"
_MOST_CHUNKS = 1000
_MPEG_AUDIO_MAGIC = (b"ID3", b"\xff")  # libsndfile stops at a join, or at a stale count of frames
_MP4_BOXES = (b"ftyp", b"moov", b"mdat", b"moof", b"free", b"skip", b"wide", b"sidx", b"styp")
_MATROSKA_MAGIC, _MATROSKA_SEGMENT = b"\x1aE\xdf\xa3", b"\x18S\x80g"
_ASF_MAGIC, _ASF_FILE_PROPERTIES = b"0&\xb2u", bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")
_OGG_CONTINUED, _OGG_FIRST_PAGE = 1, 2
# At 48 kHz, by the configuration number in a packet's first byte (RFC 6716, section 3.1).
_OPUS_FRAME_SAMPLES = (480, 960, 1920, 2880) * 3 + (480, 960) * 2 + (120, 240, 480, 960) * 4


class Container(Enum):
    PLAIN = auto()  # libsndfile reads it correctly, or refuses it
    UNSIZED_WAV = auto()  # its samples go on past the size in its header
    MEDIA = auto()  # libsndfile would misread it


def inspect_container(source: AudioSource, content: mmap) -> Container:
    """Raises ``InputError`` if the file is shorter than it declares."""
    magic = content[:4]
    if magic in (b"RIFF", b"RF64") and content[8:12] == b"WAVE":
        return _inspect_wav(source, content)
    if magic == b"OggS":
        return _inspect_ogg(source, content)
    if magic == b"FORM":
        start, size = _find_chunk(content, b"SSND", "big")
        _require_size(source, content, 0 if _is_placeholder(size) else start + size)
    elif magic == b"NIST":
        _check_sphere(source, content)
    elif magic == b".snd":
        start, size = struct.unpack(">II", content[4:12].ljust(8, b"\0"))
        _require_size(source, content, 0 if _is_placeholder(size) else start + size)
    elif magic.startswith(_MPEG_AUDIO_MAGIC):
        return Container.MEDIA
    else:
        _require_size(source, content, _declared_media_size(content))
    return Container.PLAIN


def _require_size(source: AudioSource, content: mmap, size: int) -> None:
    if len(content) >= size:
        return
    if not source.is_command:
        raise source.error(TRUNCATED)
    if len(content) < 0.99 * size:  # a program that cannot seek back has to estimate the size
        logger.warning("%s: gave %d of the %d bytes in its header", source, len(content), size)


def _find_chunk(content: mmap, name: bytes, order: Literal["little", "big"]) -> tuple[int, int]:
    """Where a RIFF or IFF chunk's data starts and its declared size; zeros if it is absent."""
    start = 20
    for _ in range(_MOST_CHUNKS):
        size = int.from_bytes(content[start - 4 : start], order)
        if content[start - 8 : start - 4] == name:
            return start, size
        start += 8 + size + size % 2
    return 0, 0


def _is_placeholder(size: int) -> bool:
    """Programs that write to a pipe declare nothing, about 2 GiB or about 4 GiB."""
    return size == 0 or 0x7F000000 <= size <= 0x80000000 or size >= 0xFFFF0000


def _inspect_wav(source: AudioSource, content: mmap) -> Container:
    start, size = _find_chunk(content, b"data", "little")
    if content[:4] == b"RF64":
        size = int.from_bytes(content[28:36], "little")
    if not _is_placeholder(size):
        _require_size(source, content, start + size)
    is_unsized = start and _samples_go_on(content, start + size)
    return Container.UNSIZED_WAV if is_unsized else Container.PLAIN


def _samples_go_on(content: mmap, end: int) -> bool:
    """Whether more than a tag or another chunk lies past the declared end of a WAV's samples."""
    following = content[end : end + 9]
    if len(following) < 9 or following.startswith((b"ID3", b"TAG", b"APETAGEX")):
        return False
    chunk = re.match(rb"(?s)\0?[\w ]{4}(....)", following)
    return not chunk or int.from_bytes(chunk[1], "little") > len(content) - end


def _check_sphere(source: AudioSource, content: mmap) -> None:
    header = content[:1024]
    if re.search(rb"sample_coding .*(shorten|wavpack|shortpack)", header):
        raise source.error(
            "shorten-compressed SPHERE cannot be read; decode it with sph2pipe, "
            "in wav.scp as 'ID sph2pipe -f wav FILE |'"
        )
    fields = {name: int(value) for name, value in re.findall(rb"(\w+) -\w+ (\d+)\s", header)}
    one_channel = fields.get(b"sample_count", 0) * fields.get(b"sample_n_bytes", 0)
    if len(content) != len(header) + one_channel:  # some headers count all channels together
        _require_size(source, content, len(header) + one_channel * fields.get(b"channel_count", 1))


def _inspect_ogg(source: AudioSource, content: mmap) -> Container:
    """libsndfile reads only the first stream, and closes up gaps in its timestamps."""
    container, page, previous, first_packet, packet_samples = Container.PLAIN, 0, 0, b"", 0
    while content[page : page + 4] == b"OggS":
        if len(content) < page + 27:
            raise source.error(TRUNCATED)
        flags, position = struct.unpack_from("<Bq", content, page + 5)
        body = page + 27 + content[page + 26]
        sizes = content[page + 27 : body]
        first_packet = first_packet or content[body : body + 30].ljust(30, b"\0")
        if not flags & _OGG_CONTINUED:
            packet_samples = _ogg_packet_samples(first_packet, content[body : body + 2])
        num_packets = len(sizes) - sizes.count(255)
        has_gap = previous > 0 and position - previous > num_packets * packet_samples
        if has_gap or (page and flags & _OGG_FIRST_PAGE):
            container = Container.MEDIA
        page, previous = body + sum(sizes), max(previous, position)
    _require_size(source, content, page)
    return container


def _ogg_packet_samples(first_packet: bytes, packet: bytes) -> int:
    """An Opus packet's length, or the longest that a packet of this Vorbis stream can have."""
    if first_packet.startswith(b"OpusHead"):
        table_of_contents, count = packet.ljust(2, b"\0")
        num_frames = (1, 2, 2, count & 63)[table_of_contents & 3]
        return num_frames * _OPUS_FRAME_SAMPLES[table_of_contents >> 3]
    return (1 << (first_packet[28] >> 4)) // 2


def _declared_media_size(content: mmap) -> int:
    """The size in bytes that an MP4, Matroska, ASF, AVI or CAF file declares; otherwise 0."""
    head = content[:4096]
    if head.startswith(_MATROSKA_MAGIC) and (at := head.find(_MATROSKA_SEGMENT, 0, 200)) > 0:
        # The leading zero bits count the bytes that follow. All ones stand for "unknown".
        width = min(9 - int.from_bytes(head[at + 4 : at + 5], "big").bit_length(), 8)
        unknown = (1 << 7 * width) - 1
        size = int.from_bytes(head[at + 4 : at + 4 + width], "big") & unknown
        return 0 if size == unknown else at + 4 + width + size
    if head.startswith(_ASF_MAGIC) and (at := head.find(_ASF_FILE_PROPERTIES)) > 0:
        is_broadcast = int.from_bytes(head[at + 88 : at + 92], "little") & 1
        return 0 if is_broadcast else int.from_bytes(head[at + 40 : at + 48], "little")
    if head.startswith(b"RIFF"):
        size = int.from_bytes(head[4:8], "little")
        return 0 if _is_placeholder(size) else size
    if head.startswith(b"caff"):
        at = 8
        while (size := int.from_bytes(content[at + 4 : at + 12], "big", signed=True)) > 0:
            at += 12 + size
        return at
    end = 0
    while content[end + 4 : end + 8] in _MP4_BOXES:
        size = int.from_bytes(content[end : end + 4], "big")
        if size == 1:  # the size has 64 bits
            size = int.from_bytes(content[end + 8 : end + 16], "big")
        if size < 8:  # the box runs to the end of the file
            break
        end += size
    return end
