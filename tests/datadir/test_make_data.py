from pathlib import Path

import numpy as np
import pytest

from eend.datadir.directory import read_data_dir
from eend.formats.audio import read_audio
from eend.formats.audio_output import write_audio
from eend.turns import Turn

LINE = "SPEAKER {} 1 {} 1 <NA> <NA> spk0 <NA> <NA>\n".format


@pytest.fixture
def recordings(folder):
    def make(*names, **labels):
        for name in names:
            write_audio(Path("in", name), np.zeros(48000), 16000)
        for name, text in labels.items():
            Path("in", name).write_text(text)

    return make


def test_a_folder_of_audio_and_labels(eend, recordings):
    labels = {
        "my call.v2.rttm": LINE("waveform", 0),
        "all.rttm": LINE("b", 1) + LINE("elsewhere", 0),
        "c.txt": "0,5\t3,005\tAnn Lee\r\n",
        "quiet.rttm": "",
        "quiet.txt": "A transcript, which the RTTM of the same name outranks.",
        "README.txt": "Not labels.",
        "b.uem": "b 1 1 2\n",
    }
    recordings("my call.v2.wav", "sub/b.flac", "c.mp3", "quiet.wav", **labels)
    status, _, said = eend("make-data", "in", "out")
    assert (status, said.count("\n")) == (0, 1)
    assert "labels of elsewhere" in said
    data = read_data_dir(Path("out"))
    assert data.turns == {
        "my_call.v2": [Turn(0, 1, "spk0")],
        "b": [Turn(1, 2, "spk0")],
        "c": [Turn(0.5, pytest.approx(3.005), "Ann_Lee")],
    }
    assert data.durations_s == dict.fromkeys(["b", "c", "my_call.v2", "quiet"], 3.0)
    assert (data.uem["b"], data.uem["c"]) == ([(1, 2)], [(0, 3)])
    assert data.wavs["b"] == str(Path("in/sub/b.flac").absolute())
    assert eend("validate-data", "--need", "labels", "out")[::2] == (0, "")


@pytest.mark.parametrize(
    ("arguments", "start_s"),
    [
        ("in/a.wav", 0),
        ("--labels rttm in", 1),
        ("--labels other in/a.wav", 2),
        ("--no-labels in", None),
    ],
)
def test_where_labels_come_from(eend, folder, recordings, arguments, start_s):
    recordings("a.wav", **{"a.rttm": LINE("a", 0)})
    Path("rttm").write_text(LINE("a", 1))
    folder("other", **{"a.txt": "2\t3\tspk0\n"})
    assert eend("make-data", *arguments.split(), "out")[0] == 0
    expected = None if start_s is None else {"a": [Turn(start_s, start_s + 1, "spk0")]}
    assert read_data_dir(Path("out")).turns == expected


def test_audio_without_labels_is_left_out_but_empty_labels_mean_silence(eend, recordings):
    recordings("a.wav", "b.wav", "c.wav", "d.wav", **{"a.rttm": LINE("a", 0)})
    recordings(**{"c.rttm": "", "d.txt": ""})
    status, _, said = eend("make-data", "in", "out")
    assert status == 0 and "left out b, which no label file mentions" in said
    assert Path("out/reco2num_spk").read_text() == "a 1\nc 0\nd 0\n"


@pytest.mark.parametrize(
    "uem", [{"a.uem": "audio 1 1 2\n"}, {"all.uem": "a.wav 1 1 2\nother.wav 1 0 9\n"}]
)
def test_a_uem_is_matched_as_its_rttm_is(eend, recordings, uem):
    recordings("a.wav", **{"a.rttm": LINE("a.wav", 0)}, **uem)
    assert eend("make-data", "in", "out")[::2] == (0, "")
    assert read_data_dir(Path("out")).uem == {"a": [(1, 2)]}


@pytest.mark.parametrize("spellings", [("Jose\u0301", "Jos\xe9"), ("Jos\xe9", "Jose\u0301")])
def test_an_accent_matches_however_it_is_spelled(eend, recordings, spellings):
    on_disk, in_labels = spellings
    recordings(f"{on_disk}.flac", "b.wav", **{"all.rttm": LINE(in_labels, 0) + LINE("b", 0)})
    assert eend("make-data", "in", "out")[::2] == (0, "")
    assert read_data_dir(Path("out")).turns["Jos\xe9"] == [Turn(0, 1, "spk0")]
    assert eend("validate-data", "out")[::2] == (0, "")


def test_bad_recordings_are_named_and_the_rest_kept(eend, recordings):
    labels = {"a.rttm": LINE("a", 0), "b.rttm": LINE("x", 0) + LINE("x", 203), "d.wav": "words"}
    recordings("a.wav", "b.wav", "c.wav", **labels, **{"c.txt": "0\t1\tA\n1\t9\tB\n", "d.rttm": ""})
    status, _, said = eend("make-data", "in", "out")
    assert status == 1
    for message in ("in/b.rttm:2: runs past", "in/c.txt:2: runs past", "d (in/d.wav): not audio"):
        assert message in said
    assert read_data_dir(Path("out")).recordings == ["a"]


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({"a.flac": ""}, "in out", "same recording id"),
        ({"x.rttm": LINE("x", 0)}, "in out", "labels are for x but the audio is a"),
        ({"a.rttm": LINE("a", 0), "z.rttm": LINE("a", 1)}, "in out", "other labels in in/a.rttm"),
        ({"a.rttm": LINE("a", 0), "z.uem": "z 1 0 1"}, "in out", "z.uem: there is no recording z"),
        ({"z.rttm": ""}, "in out", "labels are for no recording"),
        ({}, "--labels absent.rttm in out", "absent.rttm: No such file"),
        ({}, "--labels in in out", "no .rttm files"),
        ({}, "--channels in out", "has 1 channel"),
        ({}, "in/a.wav b.wav", "looks like audio"),
    ],
)
def test_refusals(eend, recordings, files, arguments, message):
    recordings("a.wav", **files)
    status, _, said = eend("make-data", *arguments.split())
    assert status == 1
    assert message in said
    assert [path.name for path in Path().iterdir()] == ["in"]


def test_a_file_name_never_becomes_a_command(eend, recordings):
    recordings("a.wav")
    Path("in/a.wav").rename("a; touch ran |")
    assert eend("make-data", "a; touch ran |", "out")[0] == 0
    data = read_data_dir(Path("out"))
    assert len(read_audio(data.audio(data.recordings[0]), 8000)) == 24000
    assert not Path("ran").exists()


def test_a_speaker_a_channel(eend, folder, talk):
    write_audio(Path("in/c.wav"), talk(9, [(1, 3)], [(2, 5)], [(7, 9)], rate=22050), 22050)
    assert eend("make-data", "--channels", "--detector=level", "in", "out")[0] == 0
    turns = read_data_dir(Path("out")).turns["c"]
    assert [turn.speaker for turn in turns] == ["c-A", "c-B", "c-C"]
    assert np.allclose([turn[:2] for turn in turns], [(1, 3), (2, 5), (7, 9)], atol=0.1)
    assert turns[-1].end_s <= 9
