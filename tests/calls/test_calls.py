from pathlib import Path

import numpy as np
import pytest
import soundfile

from eend.datadir.directory import Segment, Side, read_data_dir
from eend.formats import audio_decoder
from eend.formats.audio import read_audio
from eend.formats.audio_output import write_audio
from eend.formats.rttm import read_rttm
from eend.scoring.der import score_recording
from tests.conftest import ROOT

A, B = [(1, 4), (7, 7.5)], [(3.5, 6)]
RUN = "echo ran >>runs; cat call.wav |"
SEGMENT = "segment", "--detector=level"  # the planted speech is bursts of noise
SIDES = "c-A c A\nc-B c B\n"


@pytest.fixture
def call(folder, talk, monkeypatch):
    monkeypatch.setattr(audio_decoder, "BLOCK_SAMPLES", 30000)
    write_audio(Path("call.wav"), talk(9, A, B), 8000)
    samples = soundfile.read("call.wav", dtype="float32")[0]
    write_audio(Path("a.wav"), samples[:, 0], 8000)
    write_audio(Path("b.wav"), samples[:, 1], 8000)
    return samples


def spans(data, side):
    return sorted(each[1:3] for each in data.segments.values() if each.recording == side)


@pytest.mark.parametrize(
    "tables",
    [
        {"wav_scp": f"c {RUN}\n"},
        {"wav_scp": f"c-A {RUN}\nc-B {RUN}\n", "reco2file_and_channel": SIDES},
        {"wav_scp": f"c-A a.wav\nc-B {RUN}\n", "reco2file_and_channel": SIDES},
    ],
)
def test_a_call_becomes_two_sides_and_is_decoded_once(eend, folder, call, tables):
    source = folder("calls", utt2spk="c-B bob\n", spk2gender="bob m\n", **tables)
    assert eend(*SEGMENT, source, "sides")[::2] == (0, "")
    assert eend("validate-data", "--need", "speech", "sides")[0] == 0
    sides = read_data_dir(Path("sides"))
    assert sides.sides == {"c-A": Side("c", 1), "c-B": Side("c", 2)}
    assert sides.speakers == {"unknown-c-A", "bob"}
    assert np.allclose(spans(sides, "c-A"), A, atol=0.1)
    assert np.allclose(spans(sides, "c-B"), B, atol=0.1)
    assert np.array_equal(read_audio(sides.audio("c-B"), 8000), call[:, 1])
    assert Path("sides/spk2gender").read_text() == "bob m\n"
    eend("subset-data", "--known-speakers", "sides", "known")
    assert read_data_dir(Path("known")).recordings == ["c-B"]
    assert eend("label-calls", "sides", "R2")[0] == 0
    assert Path("runs").read_text() == "ran\n"


@pytest.mark.parametrize(("min_length_s", "expected"), [(0, sorted(A + B)), (1.5, [A[0], B[0]])])
def test_short_speech_loses_its_label_but_not_its_sound(eend, folder, call, min_length_s, expected):
    eend(*SEGMENT, folder("calls", wav_scp="c call.wav\n"), "sides")
    assert eend("label-calls", "--min-utt-len", min_length_s, "sides", "R")[0] == 0
    data = read_data_dir(Path("R"))
    assert np.allclose([turn[:2] for turn in data.turns["c"]], expected, atol=0.1)
    assert len(data.labelled_speakers()["c"]) == 2
    assert np.allclose(read_audio(data.audio("c"), 8000), call.mean(axis=1), atol=1e-4)
    assert eend("validate-data", "--need", "labels", "--max-speakers", 2, "R")[0] == 0


def test_the_users_own_segments_are_kept(eend, folder, call):
    own = {"segments": "u c-A 0.5 2\nv c-B 8 -1\n", "utt2spk": "u spk\nv spk\n"}
    eend(*SEGMENT, folder("calls", wav_scp="c call.wav\n", **own), "sides")
    assert read_data_dir(Path("sides")).segments == {
        "u": Segment("c-A", 0.5, 2, "spk"),
        "v": Segment("c-B", 8, 9, "spk"),
    }
    eend("label-calls", "sides", "R")
    assert read_data_dir(Path("R")).turns == {"c": [(0.5, 2, "c-A"), (8, 9, "c-B")]}


def test_jobs_give_what_one_run_gives(eend, folder, call):
    source = folder("calls", wav_scp="c call.wav\nd call.wav\n", utt2spk="c-A ann\nd-B bob\n")
    eend(*SEGMENT, source, "whole")
    assert eend("split-data", source, 5)[1] == "2\n"
    for job in "12":
        eend(*SEGMENT, source / "split2" / job, f"part{job}")
    eend("combine-data", "joined", "part1", "part2")
    for table in ("segments", "utt2spk", "reco2dur", "reco2file_and_channel"):
        assert Path("joined", table).read_text() == Path("whole", table).read_text()
    eend("subset-data", "--first", "joined", 3, "three")
    assert "1 calls with one side: d" in eend("label-calls", "three", "R")[2]
    assert read_data_dir(Path("R")).recordings == ["c"]


def test_a_side_that_ends_early_goes_on_as_silence(eend, folder, call):
    write_audio(Path("b.wav"), call[:51234, 1], 8000)
    tables = {"wav_scp": "c-A a.wav\nc-B b.wav\n", "reco2file_and_channel": SIDES}
    eend(*SEGMENT, folder("calls", **tables), "sides")
    found = read_audio(read_data_dir(Path("sides")).audio("c-B"), 8000)
    assert np.array_equal(found, np.pad(call[:51234, 1], (0, len(call) - 51234)))


@pytest.mark.parametrize(("options", "expected"), [([], 1), (["--skip-bad"], 0)])
def test_a_bad_call_costs_only_itself(eend, folder, call, options, expected):
    source = folder("calls", wav_scp="bad false |\nc call.wav\n", utt2spk="bad-A ann\n")
    status, _, said = eend(*SEGMENT, *options, source, "sides")
    assert (status, said.count("\n")) == (expected, 1)
    assert "bad (false |)" in said
    assert read_data_dir(Path("sides")).recordings == ["c-A", "c-B"]


def test_a_mono_file_is_one_speaker_and_its_id_stays_inside(eend, folder, call):
    said = eend(*SEGMENT, folder("calls", wav_scp="../../x a.wav\n"), "sides")[2]
    assert "one speaker only" in said
    sides = read_data_dir(Path("sides"))
    assert Path(sides.wavs["../../x"]).parent == Path("sides/audio").absolute()
    assert np.allclose(spans(sides, "../../x"), A, atol=0.1)
    status, _, said = eend("label-calls", "sides", "R")
    assert status == 1
    assert "no call has both" in said


@pytest.mark.parametrize(
    ("tables", "destination", "message"),
    [
        ({"wav_scp": "c call.wav\n", "utt2spk": "c ann\n"}, "sides", "write CALL-A"),
        ({"wav_scp": "c a.wav\n", "utt2spk": "c-A ann\n"}, "sides", "c-A: no such side"),
        ({"wav_scp": "c call.wav\n"}, "calls", "is the source too"),
        ({"wav_scp": "c call.wav\nc-A a.wav\n"}, "sides", "id of another's side"),
        (
            {"wav_scp": "c-A a.wav\nc-B a.wav\n", "reco2file_and_channel": SIDES},
            "sides",
            "own file",
        ),
        (
            {"wav_scp": "c call.wav\n", "segments": "u c-A 5 209\n", "utt2spk": "u a\n"},
            "sides",
            "the segment u: runs past the end",
        ),
    ],
)
def test_refusals(eend, folder, call, tables, destination, message):
    status, _, said = eend(*SEGMENT, folder("calls", **tables), destination)
    assert status == 1
    assert message in said
    assert not Path("sides/wav.scp").exists()


def test_stereo_originals_survive_labelling_into_their_own_folder(eend, call):
    write_audio(Path("calls/audio/c.flac"), call, 8000)
    original = Path("calls/audio/c.flac").read_bytes()
    assert eend("make-data", "--no-labels", "calls/audio", "calls")[0] == 0
    assert eend(*SEGMENT, "calls", "sides")[0] == 0
    status, _, said = eend("label-calls", "sides", "calls")
    assert status == 1 and "audio/c.flac" in said and said.count("\n") == 1
    assert Path("calls/audio/c.flac").read_bytes() == original
    assert eend("label-calls", "sides", "R")[0] == eend("label-calls", "sides", "R")[0] == 0


def test_unpacking_never_replaces_what_a_command_reads(eend, folder, call):
    write_audio(Path("corpus/audio/call.wav"), call, 8000)
    original = Path("corpus/audio/call.wav").read_bytes()
    source = folder("dd", wav_scp="call cat corpus/audio/call.wav |\n")
    status, _, said = eend("unpack-data", source, "corpus")
    assert status == 1 and "audio/call.wav" in said
    assert Path("corpus/audio/call.wav").read_bytes() == original
    assert eend("unpack-data", source, "copy")[0] == eend("unpack-data", source, "copy")[0] == 0
    again = folder("again", wav_scp="call cat copy/audio/call.wav |\n")
    assert "is an input too" in eend("unpack-data", again, "copy")[2]


@pytest.mark.parametrize("entry", ["call.wav", "cat call.wav |"])
def test_sides_listed_as_one_stereo_file_are_each_their_own_channel(eend, folder, call, entry):
    tables = {"wav_scp": f"c-A {entry}\nc-B {entry}\n", "utt2spk": "c-A ann\nc-B bob\n"}
    eend("unpack-data", folder("sides", reco2file_and_channel=SIDES, **tables), "unpacked")
    for path in ("sides", "unpacked"):
        data = read_data_dir(Path(path))
        for column, side in enumerate(["c-A", "c-B"]):
            assert np.allclose(read_audio(data.audio(side), 8000), call[:, column], atol=1e-4)


def test_a_simulation_from_sides_in_one_stereo_file_is_that_from_their_own_files(
    eend, folder, call
):
    rendered = []
    for kind, wavs in {"one": "c-A call.wav\nc-B call.wav", "two": "c-A a.wav\nc-B b.wav"}.items():
        tables = {"wav_scp": wavs, "utt2spk": "c-A ann\nc-B bob", "reco2file_and_channel": SIDES}
        assert (
            eend("simulate", "--num=1", "--beta=0.1", folder(kind, **tables), f"sets/{kind}/S1")[0]
            == 0
        )
        assert eend("render", f"sets/{kind}/S1")[0] == 0
        rendered += [soundfile.read(path)[0] for path in Path(f"sets/{kind}/S1").glob("audio/*")]
    assert len(rendered) == 2 and np.allclose(*rendered, atol=1e-4)


def test_by_default_the_network_finds_each_sides_speech(eend, folder):
    samples, rate = soundfile.read(ROOT / "docs/example/call.flac")
    [turns] = read_rttm(ROOT / "docs/example/call.rttm").values()
    sides = np.random.default_rng(0).normal(0, samples.std() / 5, (len(samples), 2))
    for start_s, end_s, speaker in turns:
        span = slice(round(start_s * rate), round(end_s * rate))
        sides[span, int(speaker == turns[0].speaker)] += samples[span]
    write_audio(Path("call.wav"), sides / 2, rate)
    assert eend("segment", folder("calls", wav_scp="c call.wav\n"), "sides")[0] == 0
    assert eend("label-calls", "sides", "R")[0] == 0
    assert score_recording(turns, read_data_dir(Path("R")).turns["c"]).der < 6
