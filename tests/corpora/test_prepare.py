import ctypes
import os
import shutil
import string

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.corpora.callhome import split_in_halves
from eend.corpora.telephone import with_given_segments
from eend.datadir.directory import DataDir, Segment, read_data_dir
from eend.errors import InputError
from eend.formats.audio import read_audio
from eend.formats.tables import read_table
from tests.corpora import miniatures


@pytest.fixture
def prepare(eend, tmp_path):
    def run(*args):
        status, _, err = eend("prepare", *args, tmp_path / "data")
        assert status == 0, err
        return tmp_path / "data"

    return run


@pytest.fixture
def refused(eend, tmp_path):
    def run(*args):
        status, _, err = eend("prepare", *args, tmp_path / "data")
        assert status == 1 and err.count("\n") == 1 and not (tmp_path / "data").exists()
        return err

    return run


def copy(corpora, name, tmp_path):
    return shutil.copytree(corpora / name, tmp_path / "copy")


@pytest.mark.parametrize(
    ("corpus", "release", "call", "speakers"),
    [
        ("swbd2-phase1", "LDC98S75", "sw_10001", ["sw_1011", "sw_1012"]),
        ("swbd2-phase2", "LDC99S79", "sw_20001", ["sw_1001", "sw_1004"]),
        ("swbd2-phase3", "LDC2002S06", "sw_30000", ["sw_1005", "sw_1006"]),
        ("swbd-cellular1", "LDC2001S13", "sw_40000", ["sw_1007", "sw_1008"]),
        ("swbd-cellular2", "LDC2004S07", "sw_45000", ["sw_1009", "sw_1010"]),
    ],
)
def test_switchboard_names_each_side(prepare, corpora, corpus, release, call, speakers):
    data = prepare(corpus, corpora / "ldc" / release)
    assert list(read_table(data / "wav.scp")) == [f"{call[:-1]}{k}" for k in range(3)]
    who = read_table(data / "utt2spk")
    assert len(who) == 6 and [who[f"{call}-A"], who[f"{call}-B"]] == speakers


def test_only_shorten_goes_through_sph2pipe(prepare, corpora, tmp_path, monkeypatch):
    miniatures.write_sph2pipe(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    piped = read_data_dir(prepare("swbd2-phase2", corpora / "ldc/LDC99S79")).audio("sw_20000")
    assert piped.is_command
    expected = miniatures.voice(1004, miniatures.SPEECH["B"])
    np.testing.assert_allclose(read_audio(piped, 8000, channel=2), expected, atol=1e-4)
    plain = read_data_dir(prepare("swbd2-phase1", corpora / "ldc/LDC98S75")).audio("sw_10000")
    assert not plain.is_command and len(read_audio(plain, 8000)) == 96000


def test_a_table_from_windows_and_a_linked_disc(prepare, corpora, tmp_path):
    root = copy(corpora, "ldc/LDC98S75", tmp_path)
    clean = (prepare("swbd2-phase1", root) / "utt2spk").read_text()
    table = root / "doc/callstat.tbl"
    text = table.read_text().replace(",", " , ").replace("\n", "\r\n\r\n")
    table.write_bytes(text.encode("utf-8-sig"))
    (root / "swb2_1").rename(tmp_path / "disc")
    (root / "swb2_1").symlink_to(tmp_path / "disc")
    (root / "loop").symlink_to(root)
    assert (prepare("swbd2-phase1", root) / "utt2spk").read_text() == clean


def test_calls_without_usable_audio_are_named_and_left_out(eend, corpora, tmp_path):
    root = copy(corpora, "ldc/LDC98S75", tmp_path)
    (root / "swb2_1/data/sw_10000.sph").unlink()
    miniatures.write_sphere(root / "swb2_1/data/sw_10001.sph", np.zeros(800))
    status, _, err = eend("prepare", "swbd2-phase1", root, tmp_path / "data")
    assert status == 0 and "sw_10000.sph, sw_10001.sph (its sides are mixed)" in err
    assert list(read_table(tmp_path / "data/wav.scp")) == ["sw_10002"]


def test_switchboard_faults(refused, corpora, tmp_path):
    assert "no such directory" in refused("swbd2-phase1", tmp_path / "nowhere")
    assert "no callstat.tbl" in refused("swbd2-phase1", corpora / "ldc/LDC2001S13")
    assert "none of the calls" in refused("swbd2-phase1", corpora / "ldc/LDC99S79")
    assert "licensed" in refused("swbd2-phase1", "--download", corpora / "ldc/LDC98S75")
    root = copy(corpora, "ldc/LDC99S79", tmp_path)
    (root / "DISC1/doc/callstat.tbl").write_text("70,0,1,2\n71,0,1,2\n72;0;1;2\n")
    assert "callstat.tbl:3: expected commas" in refused("swbd2-phase2", root)
    (root / "DISC1/doc/callinfo.tbl").write_text("sw_20000,A\nsw_20000,B\n")
    assert "two lines for each of the 3 calls" in refused("swbd2-phase2", root)


def test_sre_years_keep_their_namesake_files_apart(prepare, corpora):
    ldc, key = corpora / "ldc", corpora / "downloads"
    data = prepare("sre2004", "--key", key, ldc / "LDC2006S44")
    assert read_table(data / "utt2spk") == {"sre2004_taaa": "sre_7_m"}
    data = prepare("sre2005", "--key", key / "speaker_list", ldc / "LDC2011S01", ldc / "LDC2011S04")
    assert read_table(data / "wav.scp")["sre2005_taaa"] == str(ldc / "LDC2011S01/data/taaa.sph")
    assert read_table(data / "utt2spk") == {
        "sre2005_taaa-A": "sre_7_m",
        "sre2005_taaa-B": "sre_8_m",
        "sre2005_xaab-B": "sre_9_m",
    }


def test_in_a_folder_of_releases_only_the_corpus_is_searched(prepare, corpora):
    wavs = read_table(
        prepare("sre2006", "--key", corpora / "downloads", corpora / "ldc") / "wav.scp"
    )
    assert len(wavs) == 3 and "LDC2011S09" in wavs["sre2006_taaa"]


def test_sre_faults(refused, corpora, tmp_path):
    arguments = "sre2004", "--key", tmp_path, corpora / "ldc/LDC2006S44"
    assert "--download" in refused(*arguments)
    (tmp_path / "speaker_list").write_text("7 m sre2004 taaa A\n7 m sre2004 taab\n")
    assert "speaker_list:2: expected" in refused(*arguments)


def test_given_segments_take_the_speakers_of_their_sides(tmp_path, caplog):
    known = {"two-A": Segment("two-A", 0, 9, "ann"), "mono": Segment("mono", 0, 9, "bob")}
    calls = DataDir({"two": "2.sph", "mono": "1.sph", "bare": "0.sph"}, known)
    path = tmp_path / "segments"
    path.write_text("a two-A 0 1\nb two-B 1 2\nc mono 2 3\nd other-A 0 1\n")
    data = with_given_segments(calls, path)
    assert [each.speaker for each in data.segments.values()] == ["ann", "unknown-two-B", "bob"]
    assert list(data.wavs) == ["two", "mono"] and "other-A" in caplog.text and "bare" in caplog.text
    for text, message in ("a two 0 1", "names no side"), ("a two-A 0", "segments:1: expected"):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            with_given_segments(calls, path)


def test_librispeech(prepare, refused, tmp_path):
    root = tmp_path / "corpus"
    miniatures.write_librispeech(root, "dev-clean", [19, 198])
    miniatures.write_librispeech(root, "dev-clean-2", [19])
    assert read_data_dir(prepare("librispeech", root)).speakers == {"19", "198"}
    data = read_data_dir(prepare("librispeech", "--parts", "dev-clean-2", root / "LibriSpeech"))
    assert [segment[1:] for segment in data.segments.values()] == [(0, 2, "19"), (0, 3, "19")]
    shutil.rmtree(tmp_path / "data")
    assert "has no folder dev-other" in refused("librispeech", "--parts", "dev-other", root)
    assert "one source folder" in refused("librispeech", root, root)
    assert "only librispeech" in refused("musan", "--parts", "noise", root)


@pytest.mark.parametrize("below", ["downloads", "downloads/musan"])
def test_musan_gives_the_background_noises_alone(prepare, corpora, below):
    names = read_table(prepare("musan", corpora / below) / "wav.scp")
    assert list(names) == ["noise-free-sound-0000", "noise-free-sound-0002"]


def test_musan_gives_its_music_without_vocals(prepare, corpora):
    wavs = read_table(prepare("musan-music", corpora / "downloads") / "wav.scp")
    assert wavs == {"music-fma-0000": str(corpora / "downloads/musan/music/fma/music-fma-0000.wav")}


def test_room_sizes_keep_their_namesakes_apart(prepare, corpora):
    names = read_table(prepare("rirs", corpora / "downloads") / "wav.scp")
    assert list(names) == [f"{size}room-Room001-00001" for size in ("large", "medium", "small")]


@pytest.mark.parametrize(
    "corpus", ["librispeech", "musan", "musan-music", "rirs", "ami", "voxconverse"]
)
def test_the_wrong_folder_is_named(refused, corpora, corpus):
    assert f"{corpora / 'ldc'}: " in refused(corpus, corpora / "ldc")


def test_callhome_parts_hold_the_two_speaker_calls(eend, corpora, tmp_path):
    key, root = corpora / "downloads", corpora / "ldc/LDC2001S97"
    status, _, err = eend("prepare", "callhome", "--key", key, root, tmp_path)
    assert status == 0 and "not the standard 155 and 148" in err
    first, second = read_data_dir(tmp_path / "part1"), read_data_dir(tmp_path / "part2")
    assert sorted([*first.wavs, *second.wavs]) == [f"iaa{letter}" for letter in "acdefhij"]
    assert second.turns.keys() == second.wavs.keys()
    assert (first.turns | second.turns)["iaaa"][0] == (0.5, 2.7, "A")
    every = [read_data_dir(tmp_path / f"part{number}_all") for number in (1, 2)]
    counts = {name: len(who) for part in every for name, who in part.labelled_speakers().items()}
    assert counts == {f"iaa{key}": count for key, count in miniatures.CALLHOME_SPEAKERS.items()}
    assert first.wavs.keys() <= every[0].wavs.keys() and second.wavs.keys() <= every[1].wavs.keys()


def test_callhome_must_be_whole(eend, refused, corpora, tmp_path):
    root = copy(corpora, "ldc/LDC2001S97", tmp_path)
    assert "--download" in refused("callhome", "--key", root, root)
    next(root.rglob("iaab.sph")).unlink()
    status, _, err = eend("prepare", "callhome", "--key", corpora / "downloads", root, tmp_path)
    assert status == 0 and "lacks iaab.sph" in err and len(list(tmp_path.glob("part*"))) == 3
    next(root.rglob("iaac.sph")).unlink()
    status, _, err = eend("prepare", "callhome", "--key", corpora / "downloads", root, tmp_path)
    assert status == 1 and "lacks iaac.sph" in err


@pytest.mark.parametrize("key_has_iaeu", [True, False])
def test_the_split_is_the_published_one(prepare, shared, tmp_path, key_has_iaeu):
    lists = shared / "callhome-split"
    counts = (lists / "num_speakers.txt").read_text().strip() + "\niaeu 2" * key_has_iaeu
    names = [line.split()[0] for line in counts.splitlines()]
    (tmp_path / "reco2num").write_text(counts)
    rttm = "".join(f"SPEAKER {name} 0 0 1 <NA> <NA> A <NA> <NA>\n" for name in names)
    (tmp_path / "fullref.rttm").write_text(rttm)
    for name in names:
        (tmp_path / f"{name}.sph").touch()
    data = prepare("callhome", "--key", tmp_path, tmp_path)
    for part, size in ("part1", 155), ("part2", 148):
        expected = (lists / f"{part}_2spks.txt").read_text().split()
        assert list(read_table(data / part / "wav.scp")) == expected and len(expected) == size
    assert [len(read_table(data / f"part{k}_all/wav.scp")) for k in (1, 2)] == [249, 250]


@given(st.sets(st.text(string.ascii_lowercase, min_size=4, max_size=4), max_size=40))
def test_the_split_follows_the_c_library(names):
    libc = ctypes.CDLL(None)
    libc.drand48.restype = ctypes.c_double
    libc.srand48(ctypes.c_long(0))
    values = {name: libc.drand48() for name in sorted(names | {"iaeu"})}
    smallest = set(sorted(values, key=values.get)[: len(values) // 2])
    names -= {"iaeu"}
    assert split_in_halves(names) == (sorted(names & smallest), sorted(names - smallest))
