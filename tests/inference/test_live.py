import io
import select
import subprocess
import sys

import numpy as np
import pytest
import soundfile
import soxr

from eend import Diarizer, InputError
from eend.formats.rttm import read_rttm
from eend.scoring.der import score_recording
from tests.conftest import ROOT

EXAMPLE = ROOT / "docs/example/call.flac"
SAMPLES, RATE = soundfile.read(EXAMPLE, dtype="int16")


@pytest.fixture(scope="module")
def diarizer():
    return Diarizer(device="cpu")


def streamed(stream, blocks):
    return [turn for block in blocks for turn in stream.push(block)] + stream.flush()


@pytest.fixture(scope="module")
def turns(diarizer):
    return streamed(diarizer.stream(RATE), [SAMPLES])


def test_the_example_is_diarized_nearly_as_well_as_whole(turns):
    assert {turn.speaker for turn in turns} == {"speaker1", "speaker2"}
    assert score_recording(read_rttm(EXAMPLE.with_suffix(".rttm"))["call"], turns).der < 10


def test_block_sizes_and_layouts_do_not_matter(diarizer, turns):
    cuts = np.sort(np.random.default_rng(0).integers(0, len(SAMPLES), 300))
    blocks = np.split(np.stack([SAMPLES / 2**15] * 2, 1), [0, 1, 1, *cuts])
    assert streamed(diarizer.stream(RATE), blocks) == turns


@pytest.mark.parametrize(("latency_s", "rate"), [(0.5, 8000), (2, 44100), (7.3, 16000)])
def test_what_is_older_than_the_latency_has_been_returned(diarizer, latency_s, rate):
    samples = soxr.resample(SAMPLES[: 12 * RATE], RATE, rate)
    stream, size, returned_s = diarizer.stream(rate, latency_s), rate // 100, 0
    for start in range(0, len(samples), size):
        pieces = stream.push(samples[start : start + size])
        assert all(piece.start_s >= max(returned_s, start / rate - latency_s) for piece in pieces)
        returned_s = max([returned_s, *(piece.end_s for piece in pieces)])
    assert returned_s > 3
    assert all(12 - latency_s <= piece.start_s < piece.end_s <= 12 for piece in stream.flush())


def test_the_most_speakers(diarizer):
    turns = streamed(diarizer.stream(RATE, 8, max_speakers=1), [SAMPLES])
    assert {turn.speaker for turn in turns} == {"speaker1"}


@pytest.mark.parametrize("count", [0, 1, 5 * RATE])
def test_silence(diarizer, count):
    assert streamed(diarizer.stream(RATE), [np.zeros(count)]) == []


def test_bad_input_loses_nothing(diarizer, turns):
    stream = diarizer.stream(RATE)
    first = stream.push(SAMPLES[:50_000])
    for block in (
        np.array([np.nan]),
        np.zeros((2, 999)),
        np.zeros(9, np.int32),
        b"RIFF",
        [[1.0], []],
    ):
        with pytest.raises(InputError):
            stream.push(block)
    assert first + streamed(stream, [SAMPLES[50_000:]]) == turns
    with pytest.raises(InputError, match="flushed"):
        stream.push(SAMPLES)
    for arguments in ((10,), (RATE, 0.01)):
        with pytest.raises(InputError):
            diarizer.stream(*arguments)


def test_the_command_prints_while_its_input_is_open(turns):
    wav = io.BytesIO()
    soundfile.write(wav, SAMPLES, RATE, format="WAV")
    content = bytearray(wav.getvalue())
    content[4:8] = content[40:44] = b"\xff" * 4  # as ffmpeg writes the sizes into a pipe
    command = [sys.executable, "-m", "eend", "diarize", "--live", "--device=cpu", "-"]
    with subprocess.Popen(command, 0, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(content[: 10 * RATE])
        assert select.select([process.stdout], [], [], 120)[0]
        printed = process.communicate(content[10 * RATE :])[0].decode().splitlines()
    assert process.returncode == 0
    assert [(float(line.split()[3]), line.split()[7]) for line in printed] == [
        t[::2] for t in turns
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--live", ROOT / "README.md"], "must be WAV"),
        (["--live", "--out-dir=x", "-"], "--out-dir does not go with --live"),
        (["--latency=1", EXAMPLE], "goes with --live"),
        (["--per-channel", "--num-speakers=2", EXAMPLE], "leave the number out"),
    ],
)
def test_bad_commands(eend, arguments, message):
    status, _, errors = eend("diarize", *arguments)
    assert (status, message in errors, errors.count("\n")) == (1, True, 1)
