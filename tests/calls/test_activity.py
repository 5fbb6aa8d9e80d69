import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend import Diarizer
from eend.calls.activity import detect_speech
from eend.datadir.directory import DataDir
from eend.errors import InputError
from eend.formats.audio import read_audio
from eend.formats.audio_source import AudioSource
from eend.formats.rttm import read_rttm
from eend.formats.uem import read_uem
from tests.calls.measure_activity import CONDITIONS, measure, with_echo
from tests.conftest import ROOT

A = [(1, 4), (8, 12), (15, 15.4)]
B = [(3.5, 7), (9, 9.6), (13, 19)]


def detect(*blocks):
    return detect_speech(AudioSource("call", "test"), blocks, 8000)[0]


def assert_spans(found, *expected):
    assert [len(spans) for spans in found] == [len(spans) for spans in expected]
    for spans, planted in zip(found, expected, strict=True):
        assert np.allclose(spans, planted, atol=0.1)


@pytest.mark.parametrize("gains", [(1, 1), (0.1, 0.1), (1, 0.05)])
def test_planted_speech_is_found_at_any_level(talk, gains):
    assert_spans(detect(talk(20, A, B) * gains), A, B)


@pytest.mark.parametrize(("loss_db", "delay_s"), [(15, 0), (15, 0.05), (20, 0.6)])
def test_echo_is_not_speech_but_talking_over_it_is(talk, loss_db, delay_s):
    sides = with_echo(talk(20, A, B), loss_db, delay_s)
    assert_spans(detect(sides), A, B)
    assert sum(end - start for start, end in detect(sides[:, :1])[0]) > 10  # 7.4 s were planted


def test_a_listener_with_nothing_but_echo_stays_silent(talk):
    sides = talk(20, A, [])
    sides[800:, 1] += 0.3 * sides[:-800, 0]
    assert_spans(detect(sides), A, [])


def test_a_loud_side_that_only_interrupts_is_not_taken_to_cause_echo(talk):
    monologue, interruptions = [(1, 8), (9, 19)], [(2, 4), (11, 14)]
    assert_spans(detect(talk(20, monologue, interruptions) * [0.2, 1]), monologue, interruptions)


def test_hum_and_offset_hide_nothing(talk):
    hum = 0.2 + 0.05 * np.sin(2 * np.pi * 50 * np.arange(160000) / 8000)
    assert_spans(detect(talk(20, A, B) + hum[:, None]), A, B)


def test_short_pauses_close_and_clicks_go(talk):
    assert_spans(detect(talk(8, [(1, 2), (2.2, 3), (5, 5.05)])), [(1, 3)])


@pytest.mark.parametrize("length", [1, 79, 80, 400, 480000])
@pytest.mark.parametrize("level", [0, 0.1])
def test_silence_and_steady_noise_hold_no_speech(length, level):
    assert detect(level * np.random.default_rng(0).standard_normal((length, 2))) == [[], []]


def test_noise_after_digital_silence_is_not_speech(talk):
    sides = talk(60, [(45, 50)]) + 0.002 * np.random.default_rng(1).standard_normal((480000, 1))
    sides[:160000] = 0
    assert_spans(detect(sides), [(45, 50)])


def test_a_mono_recording_saved_as_stereo_is_refused(talk):
    with pytest.raises(InputError, match="same sound"):
        detect(talk(20, A) * [1, 0.9])


@given(st.lists(st.integers(1, 7999), unique=True, max_size=6))
def test_blocks_make_no_difference(cuts):
    sides = np.random.default_rng(0).standard_normal((8000, 2)) * 1e-4
    sides[2000:5000, 0] *= 1000
    assert detect(*np.split(sides, sorted(cuts))) == detect(sides) != [[], []]


@pytest.mark.parametrize("condition", ["as recorded", "echo 15 dB down, 400 ms late"])
@pytest.mark.parametrize("detector", ["network", "level"])
def test_real_calls(shared, condition, detector):
    files = sorted((shared / "data/calls").glob("*.flac"))
    data = DataDir(
        wavs={file.stem: str(file) for file in files},
        turns={file.stem: read_rttm(file.with_suffix(".rttm"))[file.stem] for file in files},
        uem=read_uem(shared / "data/calls/all.uem"),
    )
    finder = Diarizer(device="cpu").find_speech if detector == "network" else None
    assert measure(data, CONDITIONS[condition], finder)[0].der < 4


def test_the_network_takes_a_tune_for_no_speech():
    speech = read_audio(AudioSource.from_file(ROOT / "docs/example/call.flac"), 8000)[: 7 * 8000]
    times_s = np.arange(8 * 8000) / 8000
    notes_hz = np.array([440, 554, 659, 494])[(times_s * 2).astype(int) % 4]
    tune = 0.1 * np.sin(2 * np.pi * notes_hz * times_s) * np.exp(-12 * (times_s % 0.5))
    side = np.concatenate([speech, np.zeros(8000), tune])[:, None].astype(np.float32)
    finder = Diarizer(device="cpu").find_speech
    [found], _ = detect_speech(AudioSource("call", "test"), [side], 8000, finder)
    assert sum(end_s - start_s for start_s, end_s in found) > 5
    assert found[-1][1] < 7.5 < 15 < detect(side)[0][-1][1]


def test_another_finder_of_speech_gets_each_side_and_the_echo_rule_follows(talk):
    """The finder hears anything loud, echo included, but knows that 15 to 15.4 s is a noise."""
    sides, heard = with_echo(talk(20, A, B), 15, 0.05), []

    def find_speech(blocks, rate):
        heard.append(samples := np.concatenate([*blocks]))
        loud = np.flatnonzero(samples.reshape(-1, rate // 100).std(axis=1) > 1e-3) / 100
        return [(at_s, at_s + 0.01) for at_s in loud if len(heard) == 2 or not 14.9 < at_s < 15.5]

    found, _ = detect_speech(AudioSource("call", "test"), np.split(sides, 4), 8000, find_speech)
    assert np.array_equal(np.stack(heard, axis=1), sides.astype(np.float32))
    assert_spans(found, A[:2], B)
