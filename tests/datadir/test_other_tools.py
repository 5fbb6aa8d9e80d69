"""What lhotse writes is read, and labelled directories open in lhotse and by Kaldi's rules."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.datadir.directory import DataDir, Segment, read_data_dir, write_data_dir
from eend.formats.audio import read_audio
from eend.formats.tables import read_ids
from eend.turns import Turn
from tests.datadir.manifests.write import HERE, write_audio_files

TURNS = [Turn(0.5, 2.75, "ann"), Turn(2.5, 3.5, "bob"), Turn(5, 7, "ann")]
RECORDINGS, SUPERVISIONS = HERE / "recordings.jsonl.gz", HERE / "supervisions.jsonl"


@pytest.fixture
def sides(folder):
    return write_audio_files()


@pytest.mark.parametrize("labels", [[SUPERVISIONS], ["--labels", HERE / "supervisions.json.gz"]])
def test_recordings_and_supervisions(eend, sides, labels):
    status, _, said = eend("make-data", *labels, RECORDINGS, "d")
    assert status == 0 and "left out unlabelled" in said
    data = read_data_dir(Path("d"))
    assert data.turns == dict.fromkeys(["array", "headsets", "piped", "room"], TURNS)
    assert (data.wavs["room"], data.wavs["piped"]) == (
        os.path.abspath("room.wav"),
        "cat room.wav |",
    )
    assert [path.name for path in Path("d/audio").iterdir()] == ["headsets.flac"]
    assert np.allclose(read_audio(data.audio("headsets"), 8000), sum(sides) / 2, atol=1e-4)
    assert eend("validate-data", "--need", "labels", "d")[::2] == (0, "")


def test_recordings_alone_or_with_an_rttm(eend, sides):
    assert eend("make-data", "--no-labels", RECORDINGS, SUPERVISIONS, "d")[::2] == (0, "")
    data = read_data_dir(Path("d"))
    assert len(data.wavs) == 5 and data.turns is None
    Path("a.rttm").write_text("SPEAKER room 1 1 2 <NA> <NA> A\n")
    assert eend("make-data", "--labels", "a.rttm", RECORDINGS, "d")[0] == 0
    assert read_data_dir(Path("d")).turns == {"room": [Turn(1, 3, "A")]}


def test_cuts_give_their_times_in_the_recording_and_the_uem(eend, sides):
    assert eend("make-data", HERE / "windows.jsonl.gz", "d")[::2] == (0, "")
    data = read_data_dir(Path("d"))
    assert (data.turns, data.uem) == ({"room": TURNS}, {"room": [(2, 10)]})


def test_a_cut_of_one_channel_is_that_channel(eend, sides):
    assert eend("make-data", HERE / "channel.jsonl.gz", "d")[0] == 0
    data = read_data_dir(Path("d"))
    assert data.turns == {"array": TURNS[1:2]}
    assert np.allclose(read_audio(data.audio("array"), 8000), sides[1], atol=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([HERE / "faster.jsonl.gz"], "faster.jsonl.gz:1: room_sp1.1 has the transform Speed"),
        ([HERE / "mixed.jsonl.gz"], "mixed.jsonl.gz:1: only a MonoCut or MultiCut"),
        ([SUPERVISIONS], "lists no recordings"),
        ([RECORDINGS, "room.wav"], "neither audio files"),
        (["cut.jsonl.gz"], "damaged"),
        (["other.json"], "other.json:1: not a lhotse recording"),
        ([RECORDINGS, "nobody.jsonl"], "nobody.jsonl:2: the supervision 'room-1' has no speaker"),
        (["absent.jsonl"], "absent.jsonl: No such file"),
    ],
)
def test_what_cannot_be_read_rightly_is_refused(eend, sides, arguments, message):
    Path("cut.jsonl.gz").write_bytes(RECORDINGS.read_bytes()[:-20])
    Path("other.json").write_text('{"segments": []}')
    Path("nobody.jsonl").write_text(SUPERVISIONS.read_text().replace('"bob"', "null"))
    status, _, said = eend("make-data", *arguments, "d")
    assert status == 1 and message in said and said.count("\n") == 1
    assert not Path("d").exists()


def test_a_supervision_past_the_end_costs_only_its_recording(eend, sides):
    Path("late.jsonl").write_text(
        SUPERVISIONS.read_text().replace('"start": 5.0', '"start": 50', 1)
    )
    status, _, said = eend("make-data", RECORDINGS, "late.jsonl", "d")
    assert status == 1 and "late.jsonl: runs past the end of room" in said
    assert read_data_dir(Path("d")).recordings == ["array", "headsets", "piped"]


names = st.text("a-_.01é", min_size=1, max_size=3)
turns = st.builds(
    lambda start, length, who: Turn(start / 8, (start + length) / 8, who),
    *(st.integers(0, 999), st.integers(1, 99), names),
)


@given(st.dictionaries(names, st.lists(turns, min_size=1, unique=True).map(sorted), min_size=1))
def test_labels_are_repeated_in_tables_that_keep_kaldis_rules(tmp_path_factory, labels):
    path = tmp_path_factory.getbasetemp() / "kaldi"
    data = DataDir({name: f"{name}.wav" for name in labels}, turns=labels)
    write_data_dir(path, data)
    assert read_data_dir(path) == data
    segments, utt2spk, spk2utt = (
        [line.split() for line in (path / name).read_text("utf-8").splitlines()]
        for name in ("segments", "utt2spk", "spk2utt")
    )
    assert [row[0] for row in segments] == [row[0] for row in utt2spk] == sorted(dict(utt2spk))
    assert utt2spk == sorted(utt2spk, key=lambda row: row[::-1])
    assert [[name, row[0]] for row in spk2utt for name in row[1:]] == utt2spk
    found = [(row[1], *map(float, row[2:]), dict(utt2spk)[row[0]]) for row in segments]
    expected = [(name, *t[:2], f"{name}+{t.speaker}") for name in labels for t in labels[name]]
    assert sorted(found) == sorted(expected)


def test_repeated_labels_are_not_speech_to_simulate_from_and_follow_the_rttm(eend, sides):
    eend("make-data", HERE / "windows.jsonl.gz", "d")
    assert "single speaker" in eend("validate-data", "--need", "speech", "d")[2]
    Path("d/rttm").write_text("SPEAKER room 1 11 1.2 <NA> <NA> cy\n")
    assert eend("fix-data", "d")[0] == 0
    assert Path("d/segments").read_text() == "room+cy+000011000+000012000 room 11 12\n"
    assert Path("d/text").read_text() == "room+cy+000011000+000012000\n"
    with Path("d/utt2spk").open("a") as table:
        table.write("room dee\n")
    assert read_data_dir(Path("d")).segments == {"room": Segment("room", 0, 12, "dee")}


def test_a_rendered_set_has_its_turns_as_utterances(eend, folder, voices):
    for num in (2, 1):
        options = "--set=conversations", f"--num={num}", "--duration=5"
        assert eend("simulate", *options, voices / "train", "d")[0] == eend("render", "d")[0] == 0
        ids = [read_ids(Path("d", name)) for name in ("segments", "utt2spk", "text")]
        assert ids[0] == ids[1] == ids[2]
        assert len(ids[0]) == len(Path("d/rttm").read_text().splitlines())


LHOTSE_READS = """
import json, lhotse
recordings, supervisions, _ = lhotse.load_kaldi_data_dir("d", 8000)
lhotse.validate_recordings_and_supervisions(recordings, supervisions, read_data=True)
print(json.dumps(sorted([each.start, each.end, each.speaker] for each in supervisions)))
"""


def test_lhotse_finds_the_turns(eend, sides):
    """$EEND_LHOTSE_PYTHON may name the Python of another environment, which has lhotse."""
    python = os.environ.get("EEND_LHOTSE_PYTHON")
    if not python:
        pytest.importorskip("lhotse")
    eend("make-data", HERE / "windows.jsonl.gz", "d")
    found = subprocess.check_output([python or sys.executable, "-c", LHOTSE_READS])
    assert json.loads(found) == [[*turn[:2], f"room+{turn.speaker}"] for turn in TURNS]
