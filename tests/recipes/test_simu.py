import re
import shutil

import pytest
import soundfile

from eend.formats.tables import read_table
from tests.conftest import ROOT
from tests.corpora.miniatures import write_ami, write_librispeech, write_voxconverse
from tests.recipes.running import run

RUN = ROOT / "egs/simu/run.sh"
FEW = ["--num-train=3", "--num-valid=2", "--num-adapt=2", "--num-test=2"]


def test_the_default_run_learns_unseen_voices(tmp_path):
    printed = run(RUN, "--dir", tmp_path, "--nj=1")
    assert re.findall(r"== stage (\d)", printed) == list("012345678")
    assert "the plumbing, not accuracy" in printed
    assert float(re.search(r"DER ([\d.]+)%", printed.splitlines()[-1])[1]) < 10
    exp = tmp_path / "exp/synthetic/quick_S1"
    assert "test_conversations-0000049" in (exp / "test_conversations/report.html").read_text()

    assert "beta was 2, is now 5" in run(RUN, "--dir", tmp_path, "--stage=3", "--beta=5", status=1)
    trained = (exp / "train/checkpoint.pt").stat().st_mtime_ns
    again = run(RUN, "--dir", tmp_path, "--stage=3", "--stop-stage=4")
    assert re.findall(r"== stage (\d)", again) == ["3", "4"]
    assert (exp / "train/checkpoint.pt").stat().st_mtime_ns == trained


def test_own_data_under_a_name_that_a_shell_would_misread(voices, conversations, eend, tmp_path):
    odd = tmp_path / 'it\'s $(touch ran) & "so" <script>'
    calls = shutil.copytree(conversations, odd / "calls")
    eend("render", calls)
    shutil.copytree(voices / "train", odd / "speech")
    shutil.copy(ROOT / "tests/tiny.yaml", odd)
    options = "--train-speech=speech", "--adapt-set=calls", "--test-set=calls", "--dir=work"
    quick = "--train-config=tiny.yaml", "--nj=1", "--tune=false"
    printed = run(RUN, *options, *FEW, *quick, "--adapt-hard=true", cwd=odd)
    assert re.search(r"adapt_alone: 1 recordings, \S+ hours, 1 speakers", printed)
    assert "adapt_similar" in (odd / "work/exp/own/tiny_S1/adapt/log/train.log").read_text()
    assert printed.splitlines()[-1].startswith("calls: DER ")
    assert not [*tmp_path.rglob("ran"), *RUN.parent.glob("ran")]


def test_librispeech_adapted_on_ami_and_tested_on_two_corpora(eend, tmp_path):
    for part, readers in (("train-clean-100", (19, 26, 27)), ("dev-clean", (32, 39))):
        write_librispeech(tmp_path, part, readers)
    for corpus, write in (("ami", write_ami), ("voxconverse", write_voxconverse)):
        write(tmp_path / "corpora" / corpus)
        assert eend("prepare", corpus, tmp_path / "corpora" / corpus, tmp_path / corpus)[0] == 0
    options = (
        *("--librispeech=.", "--librispeech-parts=train-clean-100 dev-clean dev-clean"),
        *("--adapt-set=ami/train", "--adapt-valid=ami/dev", "--collar=0"),
        *("--test-set=ami/test", "--test-set=vox=voxconverse/test", "--tag=ami"),
        *(
            f"--train-config={ROOT / 'tests/tiny.yaml'}",
            "--train-set=S2",
            *FEW,
            "--nj=1",
            "--dir=.",
        ),
    )
    lines = run(RUN, *options, cwd=tmp_path).splitlines()
    exp = tmp_path / "exp/librispeech/ami"
    tests = {"ami_test": "ami/test", "vox": "voxconverse/test"}
    for line, (name, data) in zip(lines[-2:], tests.items(), strict=True):
        scored = eend("score", "--collar=0", tmp_path / data, exp / f"test_{name}/rttm")[1]
        assert line == f"{name}: {scored.splitlines()[-1]}"
    tuned_on = {path.stem for path in exp.glob("adapt_set_held/posteriors/*.h5")}
    assert tuned_on == set(read_table(tmp_path / "ami/dev/wav.scp"))

    # Another experiment leaves this one whole, also in a folder that has been moved.
    printed = run(RUN, *options, "--tag=b", "--beta=5", "--stop-stage=1", cwd=tmp_path)
    assert "variant2/train_S2, as beta was 2, is now 5" in printed
    (tmp_path / "moved").mkdir()
    for name in ("data", "feats", "exp"):
        shutil.move(tmp_path / name, tmp_path / "moved")
    printed = run(RUN, *options, "--dir=moved", "--stage=3", "--stop-stage=3", cwd=tmp_path)
    assert "train is up to date" in printed


def test_changed_audio_is_not_mixed_with_old_results(eend, tmp_path):
    eend("synthesize", "--num-speakers=4", tmp_path / "v")
    step = ROOT / "steps/make_feats.sh", "--nj=100", tmp_path / "set", tmp_path / "feats"
    eend("simulate", "--num=3", tmp_path / "v/train", tmp_path / "set")
    run(*step)
    assert len(list(tmp_path.glob("feats/log/*.log"))) == 3
    assert "up to date" in run(*step)
    before = (tmp_path / "feats/features.json").read_text()
    for audio in tmp_path.glob("v/audio/train*"):
        soundfile.write(audio, soundfile.read(audio)[0] / 2, 8000)
    assert "is made again: the data changed" in run(step[0], "--nj=1", *step[2:])
    assert (tmp_path / "feats/features.json").read_text() != before
    assert [path.name for path in tmp_path.glob("feats/feats.*.ark")] == ["feats.1.ark"]


def test_a_failing_stage_stops_the_run_and_names_its_log(voices, tmp_path):
    (tmp_path / "wav.scp").write_text("hum false |\n")
    speech = f"--train-speech={voices / 'train'}", f"--valid-speech={voices / 'dev'}"
    printed = run(RUN, *speech, "--noise", tmp_path, "--dir", tmp_path, status=1)
    assert "hum (false |): the command failed" in printed
    assert "noise/log/prepare.log" in printed
    assert "stage 1" not in printed


def test_validation_speakers_are_kept_out_of_training(voices, tmp_path):
    speech = f"--train-speech={voices / 'train'}", f"--valid-speech={voices / 'train'}"
    assert "--valid-speech shares speakers" in run(RUN, *speech, "--dir", tmp_path, status=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--train-speech=nowhere"], "--train-speech"),
        (["--noise=empty"], "--noise"),
        (["--test-set=empty"], "--test-set"),
        (["--adapt=false", "--adapt-hard=true"], "--adapt false"),
        (["--model=XB"], "--model XB"),
        (["--train-set=S3"], "--train-set S3"),
        (["--train-set=S1+R2"], "give --calls"),
        (["--set=training.epoch=3"], "did you mean training.epochs"),
        (["--stage=3"], "start from an earlier --stage"),
    ],
)
def test_a_bad_option_is_named_before_any_work(tmp_path, options, message):
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty/wav.scp").touch()
    printed = run(RUN, "--dir=work", *options, status=1, cwd=tmp_path)
    assert message in printed
    assert printed.count("\n") == 1
    assert not (tmp_path / "work").exists()


def test_s0_keeps_validation_speakers_out_of_what_it_adds(voices, tmp_path):
    speech = f"--train-speech={voices / 'train'}", f"--valid-speech={voices / 'dev'}"
    options = f"--extra-speech={voices / 'dev'}", "--train-set=S0", "--dir", tmp_path
    assert "--valid-speech shares speakers" in run(RUN, *speech, *options, status=1)


def test_s0_adds_librispeech(voices, tmp_path):
    write_librispeech(tmp_path)
    options = f"--train-speech={voices / 'train'}", f"--librispeech={tmp_path}", "--train-set=S0"
    parts = "--librispeech-parts=train-clean-100 dev-clean dev-clean"
    wide = "--write-audio=true", "--set=features.sample_rate=16000"
    run(RUN, *options, parts, *FEW, *wide, "--stop-stage=1", "--dir", tmp_path)
    data = tmp_path / "exp/own/fast_S0/data"
    speakers = [set(read_table(data / name / "spk2utt")) for name in ("train_speech", "all_speech")]
    assert speakers[0] < speakers[1]
    files = read_table(data / "train_S0/wav.scp").values()
    assert [soundfile.info(file).samplerate for file in files] == [16000] * 3
