"""The bundled model on the README's example, through the command and through Python."""

import io
import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr
import torch

from eend import Diarizer, InputError, Turn
from eend.formats.posteriors import read_posteriors
from eend.formats.rttm import read_rttm
from eend.scoring.der import Errors, score_recording
from tests.conftest import ROOT

CALL = ROOT / "docs/example/call.flac"
SAMPLES = soundfile.read(CALL, dtype="float32")[0]
TRUTH = read_rttm(CALL.with_suffix(".rttm"))["call"]
RNG = np.random.default_rng(0)


@pytest.fixture(scope="module")
def diarizer():
    return Diarizer(device="cpu")


def der(turns, truth=TRUTH):
    return score_recording(truth, turns).der


def shifted(turns, by_s):
    return [Turn(start_s + by_s, end_s + by_s, speaker) for start_s, end_s, speaker in turns]


def spoken_by(name):
    """One speaker's part of the call, without the overlaps."""
    heard = np.zeros(len(SAMPLES), bool)
    for start_s, end_s, speaker in sorted(TRUTH, key=lambda turn: turn.speaker != name):
        heard[int(start_s * 8000) : int(end_s * 8000)] = speaker == name
    return SAMPLES * heard


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_a_path_and_an_array_give_the_true_turns(device):
    diarizer = Diarizer(device=device)
    turns = diarizer(str(CALL))
    assert der(turns) < 3
    assert diarizer(SAMPLES, 8000) == diarizer((SAMPLES * 32768).astype(np.int16), 8000) == turns


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("a.wav", 44100, {}),
        ("a.flac", 16000, {}),
        ("a.mp3", 44100, {}),
        ("a.ogg", 16000, {}),
        ("a.opus", 48000, {"format": "OGG", "subtype": "OPUS"}),
        ("a.sph", 8000, {"format": "NIST", "subtype": "ULAW"}),
    ],
)
def test_any_format_and_rate_20_db_quieter(diarizer, tmp_path, name, rate, options):
    soundfile.write(tmp_path / name, soxr.resample(SAMPLES, 8000, rate) / 10, rate, **options)
    assert der(diarizer(tmp_path / name)) < 3


def test_a_video_whose_sound_starts_late(diarizer, tmp_path):
    from tests.formats.media import write_media  # so that the CUDA test here runs without PyAV

    pieces = [(4, soxr.resample(SAMPLES, 8000, 44100))]
    video = write_media(tmp_path / "a.mp4", pieces, 44100, "aac", video_s=31)
    assert der(diarizer(video), shifted(TRUTH, 4)) < 3


def test_bytes_file_objects_and_standard_input(diarizer, eend, monkeypatch):
    expected, content = diarizer(CALL), CALL.read_bytes()
    with CALL.open("rb") as file:
        assert diarizer(content) == diarizer(io.BytesIO(content)) == diarizer(file) == expected
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    printed = eend("diarize", "--device=cpu", "-")[1]
    assert printed == expected.format("rttm").replace("call", "stdin")
    with CALL.open() as text, pytest.raises(InputError, match="mode 'rb'"):
        diarizer(text)
    with pytest.raises(InputError, match="its own rate"):
        diarizer(content, 8000)


@pytest.mark.parametrize(
    "samples",
    [
        torch.tensor(SAMPLES, requires_grad=True),
        torch.tensor(SAMPLES[None]).bfloat16(),
        (SAMPLES * 32768).astype(np.int32),
    ],
    ids=["gradients", "bfloat16", "16 bits in int32"],
)
def test_tensors_and_wide_integers(diarizer, samples):
    assert der(diarizer(samples, 8000)) < 3


def test_threads_share_a_diarizer(diarizer):
    clips = [SAMPLES[start * 8000 :] for start in range(4)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(diarizer, clips, [8000] * 4)) == [diarizer(c, 8000) for c in clips]


FORKING = """
import multiprocessing, sys, torch
from eend import Diarizer
torch.set_num_threads(2)
diarizer = Diarizer(device="cpu")
diarizer(sys.argv[1])
def inherited(path): return diarizer(path)
def loaded(path): return Diarizer(device="cpu")(path)
for work in (inherited, loaded, diarizer):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        result = pool.apply_async(work, sys.argv[1:]).get(60)
    print(result.recording, *result.speakers)
"""


def test_a_pool_forked_after_torch_has_started_its_threads():
    variables = os.environ | {"OMP_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", FORKING, CALL], env=variables)
    assert printed == b"call speaker1 speaker2\n" * 3


def test_both_sides_are_kept_unless_one_is_picked(diarizer):
    shop = spoken_by("shop")
    stereo = np.stack([shop, SAMPLES - shop], 1)
    assert der(diarizer(stereo, 8000)) < 3
    assert {turn.speaker for turn in diarizer(stereo, 8000, channel=1)} == {"speaker1"}


@pytest.mark.parametrize(
    "samples",
    [
        np.zeros(80_000),
        SAMPLES[8000:8400],
        0.1 * RNG.standard_normal(480_000),
        0.001 * np.convolve(RNG.standard_normal(480_000), np.ones(9)),
        0.1 * np.sin(np.arange(80_000) * 2 * np.pi * 425 / 8000),
    ],
    ids=["silence", "0.05 s", "noise", "rumble", "dial tone"],
)
def test_no_speech_gives_no_turns_and_a_warning(diarizer, samples, caplog):
    assert diarizer(samples, 8000) == []
    assert "found no speech" in caplog.text


def test_leading_silence_and_speech_up_to_the_end(diarizer):
    turns = diarizer(np.concatenate([np.zeros(480_000), SAMPLES[:199_920]]), 8000)
    assert turns[0].start_s > 60
    assert max(turn.end_s for turn in turns) == 84.99


@pytest.mark.parametrize("filler", ["silence", "shop"])
def test_labels_last_ten_minutes(diarizer, filler):
    """The call, ten minutes without the caller, and the call again."""
    between = np.tile(spoken_by("shop") * (filler == "shop"), 24)
    length_s = len(SAMPLES) / 8000
    turns = diarizer(np.concatenate([SAMPLES, between, SAMPLES]), 8000)
    region = [(0, length_s), (25 * length_s, 26 * length_s)]
    assert score_recording(TRUTH + shifted(TRUTH, 25 * length_s), turns, region=region).der < 3


def test_real_calls(diarizer, shared):
    calls = sorted((shared / "data/calls").glob("*.flac"))
    errors = [
        score_recording(read_rttm(call.with_suffix(".rttm"))[call.stem], diarizer(call))
        for call in calls
    ]
    assert sum(errors, Errors()).der <= 4
    assert max(own.der for own in errors) <= 15


def test_bad_arguments(diarizer):
    with pytest.raises(InputError, match="needs its rate"):
        diarizer(SAMPLES)
    with pytest.raises(InputError, match="rows of one length"):
        diarizer([[0.1, 0.2], [0.1]], 8000)
    with pytest.raises(InputError, match="choose auto, cpu"):
        Diarizer(device="gpu")
    with pytest.raises(InputError, match="odd"):
        Diarizer(median=4)
    with pytest.raises(InputError, match="no such model file"):
        Diarizer("missing.safetensors")


def test_the_three_output_formats_agree(eend, tmp_path):
    (tmp_path / "printed").write_text(eend("diarize", CALL)[1])
    for kind in ("json", "audacity"):
        assert eend("diarize", "--format", kind, "--out-dir", tmp_path, CALL)[:2] == (0, "")
    turns = [pytest.approx(turn) for turn in read_rttm(tmp_path / "printed")["call"]]
    assert [Turn(**t) for t in json.loads((tmp_path / "call.json").read_text())["turns"]] == turns
    labels = [line.split("\t") for line in (tmp_path / "call.txt").read_text().splitlines()]
    assert [Turn(float(start), float(end), who) for start, end, who in labels] == turns


def test_a_bad_file_is_named_and_the_others_are_kept(eend, tmp_path):
    shutil.copy(CALL, tmp_path / "my call.v2.flac")
    (tmp_path / "letter.wav").write_text("Dear all")
    status, _, errors = eend("diarize", "--out-dir", tmp_path / "out", tmp_path)
    assert (status, errors.count("\n")) == (1, 1)
    assert "letter" in errors
    assert list(read_rttm(tmp_path / "out" / "my_call.v2.rttm")) == ["my_call.v2"]


def test_labels_beside_the_audio_are_not_overwritten(eend, tmp_path):
    for path in (CALL, CALL.with_suffix(".rttm")):
        shutil.copy(path, tmp_path)
    status, _, errors = eend("diarize", "--out-dir", tmp_path, tmp_path / "call.flac")
    assert (status, read_rttm(tmp_path / "call.rttm")["call"]) == (1, TRUTH)
    assert "--overwrite" in errors
    assert eend("diarize", "--overwrite", "--out-dir", tmp_path, tmp_path / "call.flac")[0] == 0
    assert read_rttm(tmp_path / "call.rttm")["call"][0].speaker == "speaker1"
    assert read_rttm(tmp_path / ".backup/1/call.rttm")["call"] == TRUTH


def test_only_a_wav_scp_runs_commands(eend, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert eend("diarize", "touch ran |")[0] == 1
    assert not Path("ran").exists()
    Path("wav.scp").write_text(f"../x touch ran; cat {CALL} |\n")
    assert eend("diarize", ".")[1].startswith("SPEAKER ../x 1 ")
    assert Path("ran").exists()


def test_stage_seven_gives_the_same_turns(eend, tmp_path):
    (tmp_path / "wav.scp").write_text(f"call {CALL}\n")
    assert eend("infer", "bundled", tmp_path, tmp_path / "post")[0] == 0
    assert eend("decode", "bundled", tmp_path / "post", tmp_path / "hyp")[0] == 0
    assert (tmp_path / "hyp").read_text() == eend("diarize", CALL)[1]
    assert len(read_posteriors(tmp_path / "post" / "call.h5").activity) == -(-len(SAMPLES) // 800)
