import shutil

import numpy as np
import pytest

from eend.datadir.directory import read_data_dir
from eend.datadir.validation import require
from eend.formats.rttm import read_rttm
from tests.corpora import miniatures


@pytest.fixture
def ami(tmp_path):
    miniatures.write_ami(tmp_path / "ami")
    return tmp_path / "ami"


def test_ami_has_the_splits_words_and_regions_of_the_setup(eend, ami, tmp_path):
    sources = ami / "amicorpus", ami / "AMI-diarization-setup"
    status, _, said = eend("prepare", "ami", *sources, tmp_path / "d")
    assert status == 0 and "2 recordings, not the standard 16" in said
    for split, names in miniatures.AMI_MEETINGS.items():
        assert require(tmp_path / "d" / split, "labels").recordings == names
    test = read_data_dir(tmp_path / "d/test")
    assert test.wavs["EN2002a"] == str(ami / "amicorpus/EN2002a/audio/EN2002a.Mix-Headset.wav")
    assert test.turns["EN2002a"][0] == (0.5, 2.7, "MEE0020")
    assert test.uem == {"EN2002a": [(0, 12)], "IS1009a": [(0, 12)]}


def test_amis_distant_microphone_is_absent_or_short_in_some_meetings(eend, ami, tmp_path):
    short = ami / "amicorpus/IB4001/audio/IB4001.Array1-01.wav"
    miniatures.write_sound(short, np.zeros(9 * 8000))
    status, _, said = eend("prepare", "ami", "--mic", "sdm", ami, tmp_path / "d")
    assert status == 0 and "without IS1003b.Array1-01.wav" in said and "cut the turns at 9" in said
    assert len(read_data_dir(tmp_path / "d/train").wavs) == 3
    assert require(tmp_path / "d/dev", "labels").turns["IB4001"][-1][:2] == (7.2, 9)


@pytest.mark.parametrize(
    ("removed", "message"),
    [
        ("amicorpus/IS1009a", "lacks IS1009a.Mix-Headset.wav of the test set"),
        ("amicorpus", "no audio such as EN2001a.Mix-Headset.wav"),
        ("AMI-diarization-setup", "name a clone of"),
        ("AMI-diarization-setup/uems/dev", "ES2011a.uem: is missing"),
    ],
)
def test_an_incomplete_ami_writes_nothing(eend, ami, tmp_path, removed, message):
    shutil.rmtree(ami / removed)
    status, _, said = eend("prepare", "ami", ami, tmp_path / "d")
    assert status == 1 and message in said and not (tmp_path / "d").exists()


def test_voxconverse_with_all_or_one_of_its_archives(eend, tmp_path):
    root = tmp_path / "vox"
    miniatures.write_voxconverse(root)
    assert eend("prepare", "voxconverse", root, tmp_path / "d")[0] == 0
    assert require(tmp_path / "d/dev", "labels").recordings == ["abjxc", "afjiv"]
    assert require(tmp_path / "d/test").labelled_speakers()["aepyx"] == {"spk00", "spk01", "spk02"}
    shutil.rmtree(root / "audio")
    assert "left out dev" in eend("prepare", "voxconverse", root, tmp_path / "e")[2]
    assert [path.name for path in (tmp_path / "e").glob("[!.]*")] == ["test"]
    miniatures.write(root / "v0.2/test/aepyx.rttm", "SPEAKER aepyx 1 0 1 <NA> <NA> spk00\n")
    assert "name only one of the copies" in eend("prepare", "voxconverse", root, tmp_path / "f")[2]


def test_amis_real_references_come_through_unchanged(eend, shared, tmp_path):
    real, setup = shared / "scoring/ami_test", tmp_path / "ami"
    lines = (real / "ref.rttm").read_text().splitlines(keepends=True)
    for region in (real / "all.uem").read_text().splitlines():
        name, *_, end = region.split()
        rttm = "".join(line for line in lines if f" {name} " in line)
        miniatures.write(setup / f"only_words/rttms/test/{name}.rttm", rttm)
        miniatures.write(setup / f"uems/test/{name}.uem", region)
        silence = np.zeros(round(float(end) * 1000), np.int16)
        miniatures.write_sound(setup / f"{name}.Mix-Headset.flac", silence, 1000)
    status, _, said = eend("prepare", "ami", setup, tmp_path / "d")
    assert status == 0 and "standard" not in said
    turns = read_data_dir(tmp_path / "d/test").turns
    for name, expected in read_rttm(real / "ref.rttm").items():
        assert [turn.speaker for turn in turns[name]] == [turn.speaker for turn in expected]
        assert np.allclose(
            [t[:2] for t in turns[name]], [t[:2] for t in expected], atol=1e-3, rtol=0
        )
