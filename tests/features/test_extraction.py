import kaldiio
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.config import Config, TrainingConfig
from eend.features.directory import open_feature_dir
from eend.features.labels import frame_labels
from eend.formats.audio_output import write_audio
from eend.training.archives import ArchiveSource
from eend.turns import Turn

CLOCK = Config().features.clock


@given(st.lists(st.tuples(st.integers(0, 3500), st.integers(1, 900)), min_size=1, max_size=6))
def test_an_output_is_labelled_if_its_middle_is_in_a_turn(spans_ms):
    turns = [Turn(start / 1000, (start + length) / 1000, "A") for start, length in spans_ms]
    expected = [any(a <= 100 * t + 50 < a + n for a, n in spans_ms) for t in range(30)]
    assert frame_labels(turns, None, 30, CLOCK)[:, 1].tolist() == expected


@pytest.fixture
def data(tmp_path):
    """A talks for all of two minutes, of which the UEM leaves out the last ten seconds."""
    for name, seconds in (("long", 120), ("quiet", 3)):
        write_audio(tmp_path / f"{name}.wav", 0.1 * np.sin(np.arange(8000 * seconds)), 8000)
    (tmp_path / "wav.scp").write_text(f"long {tmp_path}/long.wav\nquiet {tmp_path}/quiet.wav\n")
    (tmp_path / "rttm").write_text("SPEAKER long 1 0 120 <NA> <NA> A <NA> <NA>\n")
    (tmp_path / "uem").write_text("long 1 0 110\nquiet 1 0 3\n")
    return tmp_path


def test_a_turn_longer_than_a_chunk_labels_the_middle_chunk(eend, data):
    assert eend("make-feats", data, data / "f")[0] == 0
    examples = ArchiveSource([data / "f"], Config(), TrainingConfig()).load([0, 1, 2, 3])
    assert examples.num_frames == [5000, 5000, 2000, 300]
    assert examples.labels.sum((1, 2)).tolist() == [500, 500, 200, 0]
    assert examples.weights.sum(1).tolist() == [500, 500, 100, 30]


def test_training_needs_labels(eend, data):
    (data / "rttm").unlink()
    status, _, errors = eend("make-feats", data, data / "f")
    assert status == 1
    assert "has no rttm" in errors
    assert not list((data / "f").glob("*.ark*"))


def test_a_third_speaker_is_named_before_training(eend, data):
    with (data / "rttm").open("a") as rttm:
        rttm.writelines(f"SPEAKER long 1 5 1 <NA> <NA> {who} <NA> <NA>\n" for who in "BC")
    eend("make-feats", data, data / "f")
    status, _, errors = eend("train", "--train", data / "f", data / "exp")
    assert status == 1
    assert "more speakers than the model's 2 in long" in errors
    assert not (data / "exp").exists()


def test_the_number_of_jobs_changes_nothing(eend, conversations, feats, tmp_path):
    for options in (["--job=1/3"], ["--job=3/3"], ["--job=2/3"], ["--merge=3"]):
        assert eend("make-feats", *options, conversations, tmp_path)[0] == 0
    one, three = (kaldiio.load_scp(str(path / "feats.scp")) for path in (feats, tmp_path))
    assert list(one) == list(three)
    assert all(np.array_equal(one[name], three[name]) for name in one)
    assert open_feature_dir(tmp_path).checksum == open_feature_dir(feats).checksum


def test_speech_labels_on_digital_silence_are_refused(eend, data):
    write_audio(data / "long.wav", np.zeros(8000 * 120, np.float32), 8000)
    status, _, errors = eend("make-feats", data, data / "f")
    assert status == 1
    assert "long is digital silence" in errors
