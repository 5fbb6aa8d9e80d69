import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.datadir.directory import DataDir, Segment, read_data_dir, with_durations, write_data_dir
from eend.datadir.validation import require
from eend.errors import InputError
from eend.formats.audio_output import write_audio


def turn(recording, start_s, duration_s, speaker):
    return f"SPEAKER {recording} 1 {start_s} {duration_s} <NA> <NA> {speaker} <NA> <NA>\n"


@pytest.fixture
def three_seconds(folder):
    write_audio(Path("my call.wav"), np.zeros(24000), 8000)
    return lambda **tables: folder("d", **{"wav_scp": "r my call.wav\n"} | tables)


def test_an_open_end_is_the_end_of_the_audio(three_seconds):
    data = read_data_dir(three_seconds(segments="u r 1.0 -1\n", utt2spk="u ann\n"))
    assert data.segments == {"u": Segment("r", 1.0, math.inf, "ann")}
    assert with_durations(data).segments == {"u": Segment("r", 1.0, 3.0, "ann")}
    assert read_data_dir(three_seconds(reco2dur="r 3\n")) == with_durations(data)


def test_without_segments_a_recording_is_one_utterance(three_seconds):
    data = with_durations(read_data_dir(three_seconds(utt2spk="r ann\n")))
    assert data.segments == {"r": Segment("r", 0.0, 3.0, "ann")}


def test_speech_listed_by_wav_scp_and_utt2spk_alone_can_be_simulated_from(eend, folder, talk):
    for name in "ab":
        write_audio(Path(f"{name}.wav"), talk(2, [(0, 2)]), 8000)
    path = folder("d", wav_scp="a a.wav\nb b.wav\n", utt2spk="a ann\nb bob\n")
    assert require(path, "speech").segments["b"] == Segment("b", 0.0, 2.0, "bob")
    assert eend("simulate", "--num", 1, path, "mixed")[0] == 0
    (turns,) = read_data_dir(Path("mixed")).turns.values()
    assert {turn.speaker for turn in turns} == {"ann", "bob"}


def test_writing_leaves_no_table_of_the_earlier_content(three_seconds):
    path = three_seconds(rttm=turn("r", 0, 1, "A"), uem="r 1 0 3\n", utt2spk="r a\n", notes="mine")
    write_data_dir(path, DataDir(wavs={"q": "q.wav"}))
    assert sorted(file.name for file in path.iterdir()) == ["notes", "wav.scp"]


ids = st.text("abé-_.1", min_size=1, max_size=4)
segments = st.builds(
    lambda recording, start, length, who: Segment(recording, start / 8, (start + length) / 8, who),
    ids,
    st.integers(0, 9999),
    st.integers(1, 99) | st.just(math.inf),
    ids,
)


@given(st.dictionaries(ids, ids, min_size=1), st.dictionaries(ids, segments))
def test_a_directory_comes_back(tmp_path_factory, wavs, utterances):
    path = tmp_path_factory.getbasetemp() / "round"
    write_data_dir(path, DataDir(wavs, utterances))
    assert read_data_dir(path) == DataDir(wavs, utterances)


@given(
    st.dictionaries(
        st.sampled_from(["segments", "utt2spk", "reco2dur", "reco2file_and_channel"]),
        st.lists(st.sampled_from(["u", "r", "A", "1", "-1", "2.5", "nan", "\n"])).map(" ".join),
    )
)
def test_any_tables_give_a_directory_or_a_message(tmp_path_factory, tables):
    path = tmp_path_factory.mktemp("any")
    for name, text in {"wav.scp": "r r.wav", **tables}.items():
        (path / name).write_text(text)
    try:
        assert all(0 <= each.start_s < each.end_s for each in read_data_dir(path).segments.values())
    except InputError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize(
    ("tables", "options", "message"),
    [
        ({"wav_scp": "r my call.wav\nr b.wav\n"}, [], "d/wav.scp:2: the id r is a duplicate"),
        ({"wav_scp": "\n"}, ["--need", "audio", "--option=--noise"], "--noise d: wav.scp is"),
        ({"wav_scp": "r false |\n"}, [], "r (false |): the command failed"),
        ({"wav_scp": "r gone.wav\n"}, [], "r (gone.wav): No such file"),
        ({}, ["--need", "labels"], "d: has no rttm"),
        ({"rttm": ""}, ["--need", "labels"], "d/rttm: holds no turns"),
        ({}, ["--need", "speech"], "d: has no utt2spk"),
        (
            {"rttm": turn("r", 0, 1, "A") + turn("r", 1, 202, "B")},
            [],
            "d/rttm:2: runs past the end",
        ),
        ({"rttm": turn("r", 0, 1, "A") + turn("q", 0, 1, "A")}, [], "d/rttm:2: wav.scp has no rec"),
        (
            {"rttm": "".join(turn("r", 0, 1, who) for who in "ABC")},
            ["--max-speakers", 2],
            "more than 2 speakers in r (3)",
        ),
        (
            {"segments": "u r 0 1\nv r 4 -1\n", "utt2spk": "u a\nv a\n"},
            [],
            "d/segments:2: runs past",
        ),
        ({"segments": "u q 0 1\n", "utt2spk": "u a\n"}, [], "d/segments:1: wav.scp has no rec"),
        ({"segments": "u r 2 1\n", "utt2spk": "u a\n"}, [], "d/segments:1: runs from 2 to 1"),
        (
            {"segments": "u r 0 1\nv r 1 2\n", "utt2spk": "u a\n"},
            [],
            "d/segments:2: v has no speaker",
        ),
        ({"segments": "u r 0 1\n"}, [], "d/segments: no utterance has a speaker"),
        ({"utt2spk": "r Ann Lee\n"}, [], "d/utt2spk:1: expected"),
        ({"utt2spk": "r-A ann\n"}, ["--need", "speech"], "d/utt2spk:1: wav.scp has no recording"),
        ({"uem": "r.wav 1 0 1\n"}, [], "d/uem:1: wav.scp has no recording r.wav"),
        ({"reco2dur": "r 30\n"}, [], "d/reco2dur:1: r lasts 3.00 s, not 30 s"),
    ],
)
def test_validation_names_the_fault_in_one_line(eend, three_seconds, tables, options, message):
    status, _, said = eend("validate-data", *options, three_seconds(**tables))
    assert status == 1
    assert message in said
    assert said.count("\n") == 1


@pytest.mark.parametrize(
    "tables",
    [
        {},
        {"rttm": turn("r", 1, 2.005, "A")},
        {"rttm": ""},
        {"wav_scp": '\ufeffzoë\t"my call.wav"\r\n\r\nr cat "my call.wav" |\r\n'},
        {
            "wav_scp": "q my call.wav\nr my call.wav\n",
            "rttm": "".join(turn(name, 0, 1, who) for name, who in ["qA", "qB", "rC", "rA"]),
        },
    ],
)
def test_valid_directories(eend, three_seconds, tables):
    status, out, said = eend("validate-data", "--max-speakers", 2, three_seconds(**tables))
    assert (status, said) == (0, "")
    assert "d: valid" in out


def test_a_path_that_does_not_exist_is_named_with_its_option(eend, folder):
    status, _, said = eend("validate-data", "--option=--rirs", "absent")
    assert status == 1
    assert "--rirs absent: no such directory" in said


def test_how_far_validation_looks_into_the_audio(eend, folder):
    write_audio(Path("a.flac"), np.random.default_rng(0).uniform(-0.5, 0.5, 24000), 8000)
    Path("a.flac").write_bytes(Path("a.flac").read_bytes()[:20000])
    path = folder("d", wav_scp="a a.flac\nb touch ran; cat a.flac |\n")
    assert eend("validate-data", "--audio", "skip", path)[0] == 0
    assert not Path("ran").exists()
    status, _, said = eend("validate-data", "--audio", "decode", path)
    assert (status, said.count("truncated")) == (1, 2)
