"""The formats that PyAV reads: their times, their truncation, and what they must not open."""

import gzip
import io
import socket
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.errors import InputError
from eend.formats.audio import measure_audio, read_audio
from eend.formats.audio_output import write_audio
from eend.formats.audio_source import AudioSource
from tests.formats.media import write_media

RATE = 8000


def beep(rate, duration_s=3, start_s=1):
    """Faint noise, with a tone of one second."""
    samples = np.random.default_rng(0).normal(0, 0.003, duration_s * rate)
    samples[start_s * rate : (start_s + 1) * rate] = 0.4 * np.sin(np.arange(rate) * 2765 / rate)
    return samples


def read(path, channel=None):
    return read_audio(AudioSource.from_file(path), RATE, channel)


def edges_s(samples):
    """The times at which the tones start and end."""
    loud = samples[: len(samples) // 80 * 80].reshape(-1, 80).std(1) > 0.08
    return (np.flatnonzero(np.diff(loud, prepend=False, append=False)) / 100).tolist()


FORMATS = [
    ("m4a", "aac", 44100, {}),
    ("m4a", "alac", 16000, {}),
    ("mp4", "aac", 48000, {"video_s": 3}),
    ("mov", "pcm_s24be", 48000, {"video_s": 3}),
    ("mkv", "ac3", 48000, {"video_s": 3}),
    ("webm", "libopus", 48000, {"video_s": 3}),
    ("avi", "pcm_s16le", 16000, {"video_s": 3}),
    ("wma", "wmav2", 44100, {"bit_rate": 64000}),
    ("aac", "aac", 44100, {}),
    ("ts", "mp2", 48000, {}),
    ("caf", "pcm_s16le", 8000, {}),
    ("wv", "wavpack", 8000, {}),
    ("wav", "g722", 16000, {}),
    ("wav", "g726", 8000, {"bit_rate": 32000}),
    ("wav", "libmp3lame", 44100, {}),
]


@pytest.mark.parametrize(("suffix", "codec", "rate", "settings"), FORMATS)
def test_everyday_formats_keep_their_times(tmp_path, caplog, suffix, codec, rate, settings):
    path = write_media(tmp_path / f"a.{suffix}", [(0, beep(rate))], rate, codec, **settings)
    assert edges_s(read(path)) == pytest.approx([1, 2], abs=0.06)
    assert measure_audio(AudioSource.from_file(path)) == pytest.approx((3, rate, 1), abs=0.08)
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "header", "frame"),
    [("a.amr", b"#!AMR\n", b"\x3c" + bytes(31)), ("a.gsm", b"", b"\xd8" + bytes(32))],
)
def test_telephone_formats_have_20_ms_a_frame(tmp_path, name, header, frame):
    (tmp_path / name).write_bytes(header + frame * 100)
    assert len(read(tmp_path / name)) == 2 * RATE


@pytest.mark.parametrize(("layout", "channels"), [("stereo", 2), ("7.1", 8)])
def test_a_channel_can_be_picked(tmp_path, layout, channels):
    samples = np.stack([beep(16000, start_s=0)] + [beep(16000)] * (channels - 1), 1)
    path = write_media(tmp_path / "a.mov", [(0, samples)], 16000, "pcm_s16le", layout=layout)
    assert edges_s(read(path, 1)) == pytest.approx([0, 1], abs=0.02)
    assert edges_s(read(path, channels)) == pytest.approx([1, 2], abs=0.02)


@pytest.mark.parametrize(("suffix", "codec"), [("mp4", "aac"), ("mkv", "aac"), ("webm", "libopus")])
def test_a_video_whose_audio_starts_late(tmp_path, suffix, codec):
    path = write_media(tmp_path / f"a.{suffix}", [(4, beep(48000))], 48000, codec, video_s=7)
    assert edges_s(read(path)) == pytest.approx([5, 6], abs=0.04)


@pytest.mark.parametrize("suffix", ["opus", "webm", "mka"])
def test_a_gap_in_the_timestamps_is_silence(tmp_path, suffix):
    pieces = [(0, beep(48000)), (8, beep(48000))]
    samples = read(write_media(tmp_path / f"a.{suffix}", pieces, 48000, "libopus"))
    assert edges_s(samples) == pytest.approx([1, 2, 9, 10], abs=0.04)
    assert len(samples) / RATE == pytest.approx(11, abs=0.04)


@pytest.mark.parametrize(("clock_speed", "expected_s"), [(0.997, 59.82), (0.5, 59.7)])
def test_timestamps_that_drift_count_but_wrong_ones_lose_no_speech(
    tmp_path, clock_speed, expected_s
):
    pieces = [(clock_speed * at / 50, np.full(160, 0.1)) for at in range(60 * 50)]
    samples = read(write_media(tmp_path / "a.mka", pieces, RATE, "pcm_s16le"))
    assert len(samples) / RATE == pytest.approx(expected_s, abs=0.08)


def test_a_gap_past_the_limit_is_refused_at_once(tmp_path):
    pieces = [(0, beep(48000)), (11 * 3600, beep(48000))]
    with pytest.raises(InputError, match="jump by over 10 hours"):
        read(write_media(tmp_path / "a.webm", pieces, 48000, "libopus"))


@pytest.mark.parametrize("parts", [((44100, 2), (16000, 1)), ((22050, 1), (48000, 2))])
def test_joined_mp3s_of_different_rates_and_channels(tmp_path, parts):
    content = b""
    for rate, channels in parts:
        samples = np.stack([beep(rate)] * channels, 1)
        write_audio(tmp_path / "a.mp3", samples, rate)
        content += b"ID3\3\0\0\0\0\1\0" + bytes(128) + (tmp_path / "a.mp3").read_bytes()
    (tmp_path / "both.mp3").write_bytes(content)
    samples = read(tmp_path / "both.mp3")
    assert edges_s(samples) == pytest.approx([1, 2, 4, 5], abs=0.15)
    assert len(samples) / RATE == pytest.approx(6, abs=0.2)


@pytest.mark.parametrize(
    ("kind", "codec", "options"),
    [
        ("wav", "pcm_s16le", {"rf64": "always"}),
        ("wav", "pcm_s16le", {}),
        ("webm", "libopus", {}),
        ("mp4", "aac", {"movflags": "empty_moov+delay_moov", "frag_duration": "500000"}),
        ("asf", "pcm_s16le", {}),
        ("avi", "pcm_s16le", {}),
    ],
)
def test_what_was_written_to_a_pipe(kind, codec, options):
    kept = io.BytesIO()
    pipe = SimpleNamespace(write=kept.write)
    write_media(pipe, [(0, beep(48000))], 48000, codec, format=kind, options=options)
    samples = read_audio(AudioSource("a", "-", stream=kept), RATE)
    assert edges_s(samples) == pytest.approx([1, 2], abs=0.04)


@pytest.mark.parametrize("name", ["a.flac", "a.mp3"])
def test_file_objects_are_read_whole_and_left_usable(tmp_path, name):
    write_audio(tmp_path / name, beep(RATE), RATE)
    content, expected = (tmp_path / name).read_bytes(), read(tmp_path / name)
    (tmp_path / "a.gz").write_bytes(gzip.compress(content))
    with open(tmp_path / name, "rb") as file, gzip.open(tmp_path / "a.gz") as unzipped:
        file.read(10)
        for stream in (file, unzipped, SimpleNamespace(read=io.BytesIO(content).read)):
            assert np.array_equal(read_audio(AudioSource("a", "", stream=stream), RATE), expected)
        assert file.read() == content


@pytest.mark.parametrize(
    ("suffix", "codec", "rate", "settings"),
    [
        *FORMATS[:9],
        *FORMATS[10:],
        ("m4a", "aac", 44100, {"options": {"movflags": "faststart"}}),
        ("flv", "aac", 44100, {}),
    ],
)
def test_a_truncated_file(tmp_path, suffix, codec, rate, settings):
    path = write_media(str(tmp_path / f"cut.{suffix}"), [(0, beep(rate))], rate, codec, **settings)
    with open(path, "r+b") as file:
        file.truncate(file.seek(0, 2) * 4 // 5)
    with pytest.raises(InputError, match=r"^cut .*truncated"):
        read(path)


def test_tags_that_are_not_utf8(tmp_path):
    path = write_media(tmp_path / "a.m4a", [(0, beep(RATE))], RATE, "aac")
    path.write_bytes(path.read_bytes().replace(b"Lavf", b"Jos\xe9"))
    assert edges_s(read(path)) == pytest.approx([1, 2], abs=0.04)


def test_a_video_without_sound(tmp_path):
    with pytest.raises(InputError, match="no sound track"):
        read(write_media(tmp_path / "a.mp4", [], RATE, "aac", video_s=1))


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4", "list.ffconcat"])
@pytest.mark.parametrize(
    "playlist",
    [
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nother.ts\n#EXT-X-ENDLIST\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:3\n#EXTINF:3,\nURL/other.ts\n#EXT-X-ENDLIST\n",
        "ffconcat version 1.0\nfile other.ts\n",
    ],
    ids=["file", "url", "concat"],
)
def test_a_playlist_opens_nothing(tmp_path, monkeypatch, name, playlist):
    monkeypatch.chdir(tmp_path)
    write_media("other.ts", [(0, beep(48000))], 48000, "mp2")
    with socket.create_server(("127.0.0.1", 0)) as server:
        url = f"http://127.0.0.1:{server.getsockname()[1]}"
        (tmp_path / name).write_text(playlist.replace("URL", url))
        for location, message in ((name, "not audio"), (f"{url}/other.ts", "No such file")):
            with pytest.raises(InputError, match=message):
                read(location)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()


@given(st.sampled_from([FORMATS[0], *FORMATS[4:10]]), st.data())
def test_damage_gives_samples_or_a_message(tmp_path_factory, kind, data):
    suffix, codec, rate, settings = kind
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    write_media(path, [(0, beep(rate)[: rate // 4])], rate, codec, **settings)
    content = bytearray(path.read_bytes())
    for at in data.draw(st.lists(st.integers(0, len(content) - 1), max_size=8)):
        content[at] = data.draw(st.integers(0, 255))
    path.write_bytes(content)
    try:
        assert measure_audio(AudioSource.from_file(path)).duration_s > 0
    except InputError as error:
        assert str(error).startswith("damaged ")


def test_plain_formats_are_read_without_pyav(tmp_path):
    paths = [tmp_path / f"a.{suffix}" for suffix in ("wav", "flac", "ogg", "opus", "sph", "mp3")]
    for path in paths:
        write_audio(path, beep(16000, duration_s=8), 16000)
    paths.insert(0, write_media(tmp_path / "b.opus", [(0, beep(48000, 8))], 48000, "libopus"))
    program = (
        "import sys; sys.modules['av'] = None\n"
        "from eend.formats.audio import AudioSource, read_audio\n"
        "for path in sys.argv[1:]: print(len(read_audio(AudioSource.from_file(path), 8000)))"
    )
    done = subprocess.run([sys.executable, "-c", program, *paths], capture_output=True, text=True)
    assert done.stdout.split() == ["64000"] * 6
    assert "a.mp3): reading this format takes PyAV; run pip install av" in done.stderr
