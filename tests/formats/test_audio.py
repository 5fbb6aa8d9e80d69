import os
import shlex
import struct

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from eend.errors import InputError
from eend.formats import audio_decoder, audio_source
from eend.formats.audio import measure_audio, read_audio, stream_array, stream_audio
from eend.formats.audio_output import write_audio
from eend.formats.audio_source import AudioSource, find_audio

RATE = 8000


def tone(hz, rate=RATE, duration_s=2.0):
    """A swelling tone, so that a shift in time shows."""
    times_s = np.arange(round(duration_s * rate)) / rate
    return 0.4 * np.sin(2 * np.pi * hz * times_s) * np.sin(np.pi * times_s / duration_s) ** 2


def read(path, channel=None):
    return read_audio(AudioSource.from_file(path), RATE, channel)


def assert_close(found, expected, share=0.01):
    assert found.dtype == np.float32
    assert len(found) == len(expected)
    assert np.std(found - expected) < share * np.std(expected)


@pytest.fixture
def wav(tmp_path):
    write_audio(tmp_path / "a call.wav", tone(300), RATE)
    return tmp_path / "a call.wav"


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(audio_decoder, "BLOCK_SAMPLES", 5000)


@pytest.mark.parametrize(
    ("suffix", "rate"),
    [
        (suffix, rate)
        for suffix in ("wav", "flac", "mp3", "ogg", "opus", "sph", "aiff")
        for rate in (8000, 16000, 44100, 48000)
        if (suffix, rate) != ("opus", 44100)
    ],
)
def test_every_format_and_rate_gives_the_same_samples(tmp_path, small_blocks, suffix, rate):
    path = tmp_path / f"call.{suffix}"
    write_audio(path, np.stack([tone(310, rate), tone(730, rate)], axis=1), rate)
    share = 0.2 if suffix in ("mp3", "ogg", "opus") else 0.001
    assert_close(read(path), (tone(310) + tone(730)) / 2, share)
    assert_close(read(path, channel=2), tone(730), share)
    assert measure_audio(AudioSource.from_file(path)) == (2.0, rate, 2)


def test_a_recording_comes_in_blocks_and_ends_where_it_ends(tmp_path, small_blocks):
    write_audio(tmp_path / "a.flac", tone(300, 44100, 27.84), 44100)
    lengths = [
        len(block) for block in stream_audio(AudioSource.from_file(tmp_path / "a.flac"), RATE)
    ]
    assert max(lengths) < 5000
    assert sum(lengths) == 222720


def test_sides_that_would_cancel_are_kept(tmp_path):
    write_audio(tmp_path / "a.wav", np.stack([tone(300), -0.9 * tone(300)], axis=1), RATE)
    assert_close(read(tmp_path / "a.wav"), 0.95 * tone(300))


def test_a_side_of_a_call_is_its_channel_or_a_mono_file(tmp_path, wav):
    write_audio(tmp_path / "a.wav", np.stack([tone(700), tone(300)], axis=1), RATE)
    for path in (tmp_path / "a.wav", wav):
        assert_close(read_audio(AudioSource("a", str(path), side=2), RATE), tone(300))


def test_a_channel_that_is_not_there(wav):
    with pytest.raises(InputError, match="no channel 2"):
        read(wav, channel=2)


def test_silence_and_a_twentieth_of_a_second(tmp_path):
    write_audio(tmp_path / "a.wav", np.zeros(2205), 44100)
    assert read(tmp_path / "a.wav").tolist() == [0] * 400


def test_sixteen_bits_survive_and_overload_is_clipped(tmp_path):
    samples = np.array([-32768, -12345, 0, 1, 32767]) / 32768
    write_audio(tmp_path / "a.flac", np.append(samples, 1.5), RATE)
    assert read(tmp_path / "a.flac").tolist() == [*samples, 32767 / 32768]


class TestMp3:
    @pytest.fixture
    def mp3(self, tmp_path):
        """Noise, then silence: the first frame is the largest and misleads about the length."""
        noise = np.random.default_rng(0).uniform(-0.5, 0.5, 44100)
        write_audio(tmp_path / "a.mp3", np.pad(noise, (0, 9 * 44100)), 44100)
        return tmp_path / "a.mp3"

    @pytest.mark.parametrize("count", [0, 40, 4000])
    def test_a_stale_count_of_frames(self, mp3, count):
        content = bytearray(mp3.read_bytes())
        struct.pack_into(">I", content, content.index(b"Xing") + 8, count)
        mp3.write_bytes(content)
        assert len(read(mp3)) / RATE == pytest.approx(10, abs=0.08)
        assert measure_audio(AudioSource.from_file(mp3)).duration_s == pytest.approx(10, abs=0.08)

    def test_no_header(self, mp3):
        content = mp3.read_bytes()
        mp3.write_bytes(content[content.index(b"\xff\xfb", 200) :])
        assert len(read(mp3)) / RATE == pytest.approx(10, abs=0.08)

    def test_two_joined(self, mp3):
        mp3.write_bytes(mp3.read_bytes() * 2)
        assert len(read(mp3)) / RATE == pytest.approx(20, abs=0.12)

    @pytest.mark.parametrize(
        "after", [b"TAG" + bytes(125), b"LYRICSBEGIN" + b"la " * 2000], ids=len
    )
    def test_tags_before_and_after(self, mp3, after):
        expected = read(mp3)
        before = b"ID3\3\0\0\0\x10\0\0" + b"\xff" * (1 << 18)
        mp3.write_bytes(before + mp3.read_bytes() + after)
        assert np.array_equal(read(mp3)[: len(expected) - 100], expected[:-100])
        assert len(read(mp3)) / RATE == pytest.approx(10, abs=0.03)

    def test_cut_short_is_read_with_a_warning(self, mp3, caplog):
        mp3.write_bytes(mp3.read_bytes()[:-20000])
        assert 1 < len(read(mp3)) / RATE < 9
        assert "may be truncated" in caplog.text


class TestCommands:
    def test_quotes_and_an_inner_pipe_and_one_run(self, wav, tmp_path, small_blocks):
        entry = f"echo ran >>{tmp_path}/runs; cat {shlex.quote(str(wav))} | cat |"
        assert np.array_equal(read_audio(AudioSource.from_scp("r", entry), RATE), read(wav))
        assert (tmp_path / "runs").read_text() == "ran\n"

    @pytest.mark.parametrize("size", [0, 2, 1000, 0x7FFFF000, 0x7FFFFFFF, 0xFFFFFFFF])
    def test_a_placeholder_size(self, wav, size):
        expected = read(wav)
        content = bytearray(wav.read_bytes())
        struct.pack_into("<I", content, 4, (size + 36) & 0xFFFFFFFF)
        struct.pack_into("<I", content, 40, size)
        wav.write_bytes(content)
        assert np.array_equal(
            read_audio(AudioSource.from_scp("r", f"cat '{wav}' |"), RATE), expected
        )
        assert np.array_equal(read(wav), expected)

    def test_a_chunk_after_the_samples_is_not_sound(self, wav):
        expected = read(wav)
        wav.write_bytes(wav.read_bytes() + b"LIST" + struct.pack("<I", 40) + b"INFO" + bytes(36))
        assert np.array_equal(read(wav), expected)

    def test_flac_of_unknown_length(self, tmp_path, small_blocks):
        write_audio(tmp_path / "a.flac", tone(300), RATE)
        content = bytearray((tmp_path / "a.flac").read_bytes())
        content[22:26] = bytes(4)
        (tmp_path / "a.flac").write_bytes(content)
        assert_close(read(tmp_path / "a.flac"), tone(300))

    @pytest.mark.parametrize(
        ("entry", "message"),
        [
            ("false |", "failed with status 1"),
            ("cat 'WAV'; echo disk on fire >&2; exit 3 |", r"status 3 \(disk on fire\)"),
            ("(cat 'WAV'; false) | cat |", "failed with status 1"),
            ("no-such-decoder x |", "not found"),
            ("true |", "empty"),
            ("echo words |", "not audio"),
            ("yes |", "came down the pipe"),
        ],
    )
    def test_failures(self, wav, monkeypatch, entry, message):
        monkeypatch.setattr(audio_source, "MAX_PIPED_BYTES", 1 << 21)
        with pytest.raises(InputError, match=f"^rec1 .*{message}"):
            read_audio(AudioSource.from_scp("rec1", entry.replace("WAV", str(wav))), RATE)

    def test_a_file_name_is_never_run(self, wav, tmp_path, monkeypatch):
        monkeypatch.chdir(tmp_path)
        wav.rename("touch ran |")
        assert_close(read("touch ran |"), tone(300))
        assert not (tmp_path / "ran").exists()

    def test_a_named_pipe(self, tmp_path):
        write_audio(tmp_path / "a.flac", tone(300, duration_s=0.1), RATE)
        reader, writer = os.pipe()
        with open(writer, "wb") as pipe:
            pipe.write((tmp_path / "a.flac").read_bytes())
        with open(reader):
            assert_close(read(f"/dev/fd/{reader}"), tone(300, duration_s=0.1))


@pytest.mark.parametrize(
    "suffix", ["wav", "flac", "ogg", "opus", "sph", "aiff", "rf64", "au", "caf"]
)
def test_a_truncated_file(tmp_path, suffix):
    path = tmp_path / f"cut.{suffix}"
    write_audio(path, np.random.default_rng(0).uniform(-0.5, 0.5, 5 * RATE), RATE)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=r"^cut .*truncated"):
        read(path)


def test_joined_ogg_streams_are_read_whole(tmp_path):
    write_audio(tmp_path / "a.ogg", tone(300), RATE)
    write_audio(tmp_path / "b.ogg", tone(700), RATE)
    content = (tmp_path / "a.ogg").read_bytes() + (tmp_path / "b.ogg").read_bytes()
    (tmp_path / "both.ogg").write_bytes(content)
    assert len(read(tmp_path / "both.ogg")) / RATE == pytest.approx(4, abs=0.1)


SHORTEN = b"NIST_1A\n   1024\nsample_coding -s26 ulaw,embedded-shorten-v2.00\nend_head\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "No such file.*check the path"),
        (b"", "empty"),
        (b"These are my notes on the call.\n", "not audio.*check that it plays"),
        (b"\0\0\0\x1cftypM4A " + bytes(100), "truncated"),
        (SHORTEN.ljust(1024) + b"ajkg", "shorten.*sph2pipe"),
    ],
    ids=["missing", "empty", "text", "m4a", "shorten"],
)
def test_an_unreadable_file_names_recording_cause_and_remedy(tmp_path, content, message):
    if content is not None:
        (tmp_path / "bad.wav").write_bytes(content)
    with pytest.raises(InputError, match=f"^bad .*{message}"):
        read(tmp_path / "bad.wav")


@pytest.mark.parametrize(
    ("samples", "rate", "message"),
    [
        ([0.1, np.nan], RATE, "NaN"),
        ([0.1, -np.inf], RATE, "infinite"),
        ([], RATE, "no samples"),
        ([0.1], 8, "rate of 8 Hz"),
    ],
)
def test_impossible_samples_in_a_file_or_an_array(tmp_path, samples, rate, message):
    soundfile.write(tmp_path / "a.wav", np.array(samples), rate, "FLOAT")
    with pytest.raises(InputError, match=message):
        read(tmp_path / "a.wav")
    with pytest.raises(InputError, match=message):
        list(stream_array(samples, rate, RATE))


@pytest.mark.parametrize("suffix", ["wav", "mp3"])
def test_the_limit_on_length(tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(audio_decoder, "MAX_RECORDING_S", 1.0)
    write_audio(tmp_path / f"a.{suffix}", tone(300), RATE)
    with pytest.raises(InputError, match="longer than"):
        read(tmp_path / f"a.{suffix}")


@given(st.sampled_from(["wav", "flac", "ogg", "sph", "mp3", "aiff"]), st.data())
def test_a_damaged_header_gives_samples_or_a_message(tmp_path_factory, suffix, data):
    path = tmp_path_factory.getbasetemp() / f"damaged.{suffix}"
    write_audio(path, tone(300, duration_s=0.2), RATE)
    content = bytearray(path.read_bytes())
    for at in data.draw(st.lists(st.integers(0, 100), max_size=3)):
        content[at] = data.draw(st.integers(0, 255))
    path.write_bytes(content[: data.draw(st.none() | st.integers(0, 200))])
    try:
        assert np.isfinite(read(path)).all()
    except InputError as error:
        assert str(error).startswith("damaged ")


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x,
        lambda x: x.tolist(),
        lambda x: (x * 2**15).astype(np.int16),
        lambda x: (x * 2**31).astype(np.int32),
        lambda x: (x * 2**15).astype(np.int32),
        lambda x: (x * 2**23).astype(np.int32),
        lambda x: np.round(x * 128 + 128).astype(np.uint8),
        lambda x: np.stack([2 * x, 0 * x], axis=1),
        lambda x: np.stack([2 * x, 0 * x]),
    ],
)
def test_arrays_of_any_type_and_layout(convert):
    blocks = stream_array(convert(tone(300, 16000)), 16000, RATE)
    assert_close(np.concatenate(list(blocks)), tone(300), 0.02)


@pytest.mark.parametrize(
    "samples", [np.zeros((2, 2, 99)), np.zeros((99, 99)), [1, 2], "a.wav", 0.5, [[0.1], [0.1, 0.2]]]
)
def test_arrays_that_are_no_audio(samples):
    with pytest.raises(InputError, match="an array"):
        stream_array(samples, RATE, RATE)


def test_finding_audio_and_its_ids(tmp_path):
    for name in ["my call.v2.wav", "sub/#7.MP3", "phone.m4a", "notes.txt", "._x.wav", ".git/y.wav"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    found = find_audio([tmp_path, tmp_path / "my call.v2.wav"])
    assert sorted(found) == ["_7", "my_call.v2", "phone"]
    (tmp_path / "sub" / "my_call.v2.flac").touch()
    with pytest.raises(InputError, match=r"my_call.v2.flac.*my call.v2.wav has the same"):
        find_audio([tmp_path])


def test_linked_folders_and_video_are_found_once(tmp_path):
    for name in ["in/a.mkv", "in/real/b.MOV", "elsewhere/c.gsm", "outside.wav"]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    for link, target in {
        "linked": "../elsewhere",
        "alias": "real",
        "loop": ".",
        "up": "..",
    }.items():
        (tmp_path / "in" / link).symlink_to(target)
    found = [os.path.relpath(s.location, tmp_path) for s in find_audio([tmp_path / "in"]).values()]
    assert found == ["in/a.mkv", "in/linked/c.gsm", "in/real/b.MOV"]


def test_a_folder_without_audio(tmp_path):
    with pytest.raises(InputError, match="no audio files"):
        find_audio([tmp_path])
