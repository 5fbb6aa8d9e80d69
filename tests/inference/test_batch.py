"""``eend diarize`` on many recordings: names, reruns, summaries, channels and workers."""

import csv
import io
import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

from eend import Diarizer
from eend.bundled import BUNDLED_MODEL
from eend.formats.rttm import read_rttm
from eend.inference.workers import in_parallel
from eend.scoring.der import score_recording
from tests.conftest import ROOT

SAMPLES = soundfile.read(ROOT / "docs/example/call.flac", dtype="float32")[0]
FIRST, SECOND = SAMPLES[3200:20240], SAMPLES[24000:60000]  # a turn of each speaker
SIDES = np.zeros((80_000, 2), np.float32)
SIDES[8000:25040, 0], SIDES[36000:72000, 1] = FIRST, SECOND
SIDE_TURNS = [(1, 3.13, "channel1"), (4.5, 9, "channel2")]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / ".cache"))


def write(*names, samples=SIDES):
    for name in names:
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(name, samples, 8000)


def files(folder="out"):
    """Each visible file's identity, which changes when it is written again."""
    found = (path for path in Path(folder).rglob("*") if path.is_file() and "/." not in str(path))
    return {str(p.relative_to(folder)): (p.stat().st_ino, p.stat().st_mtime_ns) for p in found}


def rows(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))))


@pytest.fixture
def rewritten(eend):
    """Diarize into out/, and give the files that this wrote."""

    def run(*args):
        before = files()
        status, _, errors = eend("diarize", "--out-dir=out", *args)
        assert status == 0, errors
        return sorted(name for name, identity in files().items() if before.get(name) != identity)

    return run


def test_folders_are_mirrored_and_equal_names_told_apart(eend, rewritten):
    write("in/a/call.wav", "in/b/call.wav", "in/b/x.wav", "in/b/x.flac", "in/my call.wav")
    expected = ["a/call.rttm", "b/call.rttm", "b/x.flac.rttm", "b/x.wav.rttm", "my_call.rttm"]
    assert rewritten("--per-channel", "in", "in/b/call.wav") == expected
    printed = eend("diarize", "--per-channel", "--format=json", "in")[1]
    assert {each["recording"]: each["path"] for each in map(json.loads, printed.splitlines())} == {
        "a/call": "in/a/call.wav",
        "b/call": "in/b/call.wav",
        "b/x.flac": "in/b/x.flac",
        "b/x.wav": "in/b/x.wav",
        "my_call": "in/my call.wav",
    }


def test_a_rerun_does_only_what_is_new_or_changed(rewritten):
    write("in/a.wav", "in/b.wav")
    shutil.copy(BUNDLED_MODEL, "model")
    assert rewritten("--model=model", "in") == ["a.rttm", "b.rttm"]
    Path("in/a.wav").touch()
    assert rewritten(Path("in").absolute()) == []
    write("in/b.wav", "in/c.wav", samples=SIDES[:, ::-1])
    assert rewritten("in") == ["b.rttm", "c.rttm"]
    Path("out/a.rttm").unlink()
    assert rewritten("--format=csv", "in/a.wav") == ["a.csv"]
    assert rewritten("in") == ["a.rttm"]
    with open("model", "r+b") as model:
        model.seek(-4, 2)
        model.write(bytes(4))
    for option in ("--model=model", "--channel=1", "--threshold=0.61", "--overwrite"):
        assert rewritten(option, "in/a.wav") == ["a.rttm"]


def test_a_run_that_died_between_a_result_and_its_entry(rewritten, monkeypatch):
    write("a.wav")
    rewritten("--per-channel", "a.wav")
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr("eend.outputs.owner.OutputFolder.remove", lambda *_: 1 / 0)
        rewritten("a.wav")
    assert rewritten("--per-channel", "a.wav") == ["a.rttm"]


def test_edits_and_the_results_of_other_audio_are_kept(eend, rewritten):
    write("mon/a.wav", "mon/b.wav")
    write("tue/a.wav", "tue/c.wav", samples=SIDES[:, ::-1])
    rewritten("--per-channel", "mon")
    Path("out/b.rttm").write_text("corrected")
    assert rewritten("--per-channel", "mon") == []
    write("mon/b.wav", samples=SIDES[:, ::-1])
    before = files()
    for day, message in (("mon", "b.rttm: was edited"), ("tue", "is the result for .*mon/a.wav")):
        status, _, errors = eend("diarize", "--per-channel", "--out-dir=out", day)
        assert status == 1
        assert all(part in errors for part in message.split(".*"))
    assert files().items() > before.items()


def test_the_summary(eend):
    both = SIDES.copy()
    both[60000:77040, 0] = FIRST
    write("=in/José.wav", samples=both)
    write("=in/quiet.wav", samples=0 * SIDES)
    Path("=in/bad.wav").write_text("Dear all")
    command = "diarize", "--per-channel", "--out-dir=out", "--summary=out/all.csv", "=in"
    assert eend(*command)[0] == 1
    first, second, bad, quiet = summary = rows("out/all.csv")
    assert Path("out/all.csv").read_text("utf-8").startswith("\ufeffpath,")
    assert (first["path"], first["status"], first["num_speakers"]) == ("'=in/José.wav", "ok", "2")
    figures = "duration_s", "talk_time_s", "num_turns", "overlap_s"
    assert [float(first[name]) for name in figures] == pytest.approx([10, 4.26, 2, 1.5], abs=0.25)
    assert [float(second[name]) for name in figures] == pytest.approx([10, 4.5, 1, 1.5], abs=0.25)
    assert (bad["status"], "not audio" in bad["error"]) == ("error", True)
    assert (quiet["status"], quiet["num_speakers"], quiet["speaker"]) == ("ok", "0", "")
    assert "2 of 3 are up to date" in eend(*command)[2]
    assert rows("out/all.csv") == summary


def test_csv_on_standard_output_has_one_header(eend):
    write("a.wav", "b.wav")
    printed = eend("diarize", "--per-channel", "--format=csv", "a.wav", "b.wav")[1]
    assert [row["recording"] for row in csv.DictReader(io.StringIO(printed))] == list("aabb")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--summary=a.wav"], "is an input too"),
        (["--summary=notes.csv"], "is not a summary"),
        (["--summary=a.csv", "--out-dir=.", "--format=csv"], "a recording's result too"),
        (["--transcript=a.srt", "--format=srt", "--out-dir=.", "--overwrite"], "is an input too"),
        (["--transcript=a.srt", "--format=rttm"], "no place for words"),
        (["--transcript=a.srt", "--format=json", "b.wav"], "name a folder"),
        (["--format=srt", "b.wav"], "add --out-dir"),
        (["--out-dir=notes.csv"], "is a file"),
        (["-"], "pipe it in, alone"),
    ],
)
def test_refusals_touch_nothing(eend, tmp_path, options, message):
    write("a.wav", "b.wav")
    for name in ("notes.csv", "a.srt"):
        Path(name).write_text("mine")
    before = files(tmp_path)
    status, _, errors = eend("diarize", *options, "a.wav")
    assert (status, errors.count("\n"), files(tmp_path)) == (1, 1, before)
    assert message in errors


def test_a_folder_of_transcripts(eend, rewritten):
    write("in/a/call.wav", "in/b/call.wav", "in/b/my x.wav", "in/c/call.wav", "in/y.wav")
    for name in ("a/call.srt", "b/call.wav.srt", "my x.srt", "call.srt", "y.vtt", "y.srt"):
        Path("text", name).parent.mkdir(parents=True, exist_ok=True)
        Path("text", name).write_text(f"00:00:01,000 --> 00:00:02,000\n{name}\n")
    status, _, errors = eend("diarize", "--per-channel", "--transcript=text", "--out-dir=out", "in")
    assert status == 1
    assert "in/c/call.wav): has no transcript of its own; put it at text/c/call.json" in errors
    assert {name: Path("out", name).read_text().split("] ")[1] for name in files()} == {
        "a/call.txt": "channel1: a/call.srt\n",
        "b/call.txt": "channel1: b/call.wav.srt\n",
        "b/my_x.txt": "channel1: my x.srt\n",
        "y.txt": "channel1: y.vtt\n",
    }
    for name in ("c/call.ctm", "y.ctm"):
        Path("text", name).parent.mkdir(exist_ok=True)
        Path("text", name).write_text("any 1 5 1 word\n")
    assert rewritten("--per-channel", "--transcript=text", "in") == ["c/call.txt", "y.txt"]


def test_results_beside_the_transcripts_are_not_taken_for_them(rewritten):
    write("out/a.wav")
    Path("out/a.srt").write_text("00:00:01,000 --> 00:00:02,000\nHello\n")
    for expected in (["a.json"], []):
        assert rewritten("--per-channel", "--transcript=out", "--format=json", "out") == expected


def test_one_ctm_for_all_recordings(eend):
    write("a.wav", "b.wav")
    Path("all.ctm").write_text("a 1 1 1 one\nb 1 5 1 two\n")
    printed = eend("diarize", "--per-channel", "--transcript=all.ctm", "--format=csv", ".")[1]
    said = [(r["recording"], r["speaker"], r["text"]) for r in csv.DictReader(io.StringIO(printed))]
    assert said == [("a", "channel1", "one"), ("b", "channel2", "two")]


@pytest.mark.parametrize(("loss_db", "delay_s"), [(12, 0), (20, 0.25)])
def test_per_channel_is_not_fooled_by_echo(loss_db, delay_s):
    echo = np.roll(SIDES[:, ::-1], round(delay_s * 8000), 0) * 10 ** (-loss_db / 20)
    noise = np.random.default_rng(0).normal(0, 1e-4, SIDES.shape)
    turns = Diarizer()(SIDES + echo + noise, 8000, per_channel=True)
    assert turns == [pytest.approx(turn, abs=0.15) for turn in SIDE_TURNS]


def test_per_channel_needs_channels(eend):
    write("a.wav", samples=SIDES[:, 0])
    assert "without --per-channel" in eend("diarize", "--per-channel", "a.wav")[2]


def test_per_channel_on_real_calls_with_echo(shared):
    for call in (shared / "data/calls").glob("aws*.flac"):
        samples, rate = soundfile.read(call)
        samples += 0.1 * np.roll(samples[:, ::-1], rate // 5, 0)
        truth = read_rttm(call.with_suffix(".rttm"))[call.stem]
        assert score_recording(truth, Diarizer()(samples, rate, per_channel=True)).der < 5


def test_each_speakers_audio_from_standard_input(eend, monkeypatch):
    write("a.wav", samples=SIDES + 0.05 * SIDES[:, ::-1])
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path("a.wav").read_bytes())))
    assert eend("diarize", "--per-channel", "--speaker-audio=out", "-")[0] == 0
    for index in range(2):
        samples, rate = soundfile.read(f"out/stdin.channel{index + 1}.flac")
        assert rate == 8000
        assert np.std(samples - SIDES[:, index]) < 0.02 * np.std(SIDES[:, index])


def test_speakers_audio_is_no_input_and_does_not_outlive_its_result(eend):
    write("in/a.wav", samples=SAMPLES)
    command = "diarize", "--speaker-audio=in/voices", "--out-dir=out", "in"
    assert eend(*command)[0] == 0
    assert sorted(files("in/voices")) == ["a.speaker1.flac", "a.speaker2.flac"]
    first = soundfile.read("in/voices/a.speaker1.flac", dtype="float32")[0]
    assert np.array_equal(first[8000:16000], SAMPLES[8000:16000])
    assert not first[32000:56000].any()
    assert "1 of 1 are up to date" in eend(*command)[2]
    write("in/a.wav", samples=SIDES[:, 1])
    assert eend(*command)[0] == 0
    assert list(files("in/voices")) == ["a.speaker1.flac"]


def test_workers_give_the_same_results_in_the_same_order(eend, rewritten):
    for number in range(4):
        write(f"in/{number}.wav", samples=np.roll(SIDES, 1600 * number, 0))
    Path("in/1b.wav").write_text("Dear all")
    alone = eend("diarize", "--nj=1", "in")
    assert eend("diarize", "--nj=2", "in") == alone
    Path("in/1b.wav").unlink()
    assert len(rewritten("--nj=2", "in")) == 4
    assert "".join(Path("out", name).read_text() for name in sorted(files())) == alone[1]
    assert rewritten("--nj=2", "in") == []


def test_threads_stand_in_where_forking_is_unsafe():
    assert list(in_parallel(lambda index: index**2, 4, 2, may_fork=False)) == [0, 1, 4, 9]
