import numpy as np
import pytest
import scipy.signal
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from eend.datadir.directory import DataDir, read_data_dir
from eend.errors import InputError
from eend.formats.audio import read_audio
from eend.formats.plan import read_plan
from eend.formats.rttm import read_rttm
from eend.simulation.effects import Filter
from eend.simulation.inventory import Inventory
from eend.simulation.render import Renderer
from eend.simulation.rooms import reflections, simulated_room
from eend.simulation.sampler import Preset, SceneSampler
from eend.simulation.sources import Sources
from eend.simulation.speakers import collect_speakers
from eend.simulation.timing import TurnTakingStats
from eend.simulation.voice import describe_voice


def plan_of(eend, voices, dest, *options):
    status, printed, errors = eend("simulate", "--num=20", *options, voices / "train", dest)
    assert status == 0, errors
    assert all(word in printed for word in ("hours", "speakers", "overlap"))
    return list(read_plan(dest / "plan.jsonl"))


def test_the_seed_decides(eend, voices, tmp_path):
    first, again, other = (
        plan_of(eend, voices, tmp_path / str(n) / "set", f"--seed={seed}")
        for n, seed in enumerate((1, 1, 2))
    )
    assert first == again != other


@pytest.mark.parametrize(
    ("options", "least_s", "below_s"),
    [(["--set=S1"], 1.5, 2), (["--set=S2"], 0, 1.5), (["--min-utt-len=2.5"], 2.5, 3)],
)
def test_shortest_utterance(eend, voices, tmp_path, options, least_s, below_s):
    plan = plan_of(eend, voices, tmp_path, *options)
    lengths_s = [piece[2] for mixture in plan for t in mixture.tracks for piece in t.pieces]
    assert least_s <= min(lengths_s) < below_s


@settings(max_examples=15)
@given(st.sampled_from(["S2", "conversations"]), st.integers(1, 4), st.integers(0, 999))
def test_there_is_sound_exactly_where_the_labels_say(voices, conversations, kind, speakers, seed):
    inventory = Inventory(collect_speakers(read_data_dir(voices / "train")))
    preset = Preset(kind, speakers, duration_s=20, seed=seed)
    mixture = SceneSampler(preset, inventory, TurnTakingStats.estimate([])).draw("m")
    samples = Renderer(conversations, 8000).render(mixture)
    labelled = np.zeros(len(samples), bool)
    for start_s, end_s, _ in mixture.turns():
        turn = slice(round(start_s * 8000), round(end_s * 8000))
        labelled[turn] = True
        assert samples[turn].std() > 0.005
    assert not samples[~labelled].any()


def test_noise_is_looped_at_the_planned_level(conversations):
    renderer, mixture = Renderer(conversations, 8000), next(read_plan(conversations / "plan.jsonl"))
    clean = renderer.render(mixture._replace(noise=None))
    noise = renderer.render(mixture) - clean
    assert 20 * np.log10(clean.std() / noise.std()) == pytest.approx(mixture.snr_db, abs=0.2)
    np.testing.assert_allclose(noise[80_000:], noise[: len(noise) - 80_000], atol=1e-6)


@pytest.mark.parametrize(("length", "taps"), [(50, 400), (4096, 1), (30_000, 2000)])
def test_convolution_keeps_the_direct_sound_in_place(length, taps):
    rng = np.random.default_rng(0)
    samples, response = rng.standard_normal(length, "f"), rng.standard_normal(taps, "f") / 10
    response[taps // 3] = 1
    expected = scipy.signal.convolve(samples, response)[taps // 3 :][:length]
    np.testing.assert_allclose(Filter(response)(samples), expected, atol=1e-4)


def test_written_audio_is_the_rendered_plan(eend, voices, tmp_path):
    options = "--num=3", f"--rirs={voices / 'rirs'}", "--set=similar", "--duration=5"
    plan = plan_of(eend, voices, tmp_path, *options, "--reverberation=1")
    for job in ("2/2", "1/2"):
        assert not (tmp_path / "wav.scp").exists()
        eend("render", "--job", job, tmp_path)
    written = read_audio(read_data_dir(tmp_path).audio(plan[1].name), 8000)
    np.testing.assert_allclose(written, Renderer(tmp_path, 8000).render(plan[1]), atol=1e-4)
    turns = read_rttm(tmp_path / "rttm")[plan[1].name]
    assert turns == [pytest.approx(turn) for turn in sorted(plan[1].turns())]
    plan_of(eend, voices, tmp_path, "--seed=1")
    assert not [*tmp_path.glob("audio/*"), *tmp_path.glob("wav.scp")]


def test_sides_hold_a_speaker_each(eend, voices, tmp_path):
    [mixture] = plan_of(eend, voices, tmp_path, "--set=conversations", "--num=1")
    eend("render", "--sides", tmp_path)
    sides = soundfile.read(tmp_path / "audio" / f"{mixture.name}.flac")[0].T
    np.testing.assert_allclose(sides.sum(0), Renderer(tmp_path, 8000).render(mixture), atol=1e-4)
    for side, track in zip(sides, mixture.tracks, strict=True):
        for _, _, length_s, at_s in track.pieces:
            side[round(at_s * 8000) : round((at_s + length_s) * 8000)] = 0
        assert not side.any()


def test_a_set_of_so_many_hours(eend, voices, tmp_path):
    assert eend("simulate", "--hours=0.5", voices / "train", tmp_path)[0] == 0
    lengths_s = [mixture.duration_s for mixture in read_plan(tmp_path / "plan.jsonl")]
    assert sum(lengths_s[:-1]) < 1800 <= sum(lengths_s)


@pytest.mark.parametrize("pitch_hz", [90, 140, 260])
def test_pitch(pitch_hz):
    pulses = np.diff(np.floor(np.arange(16000) * pitch_hz / 8000))
    vowel = scipy.signal.lfilter(*scipy.signal.iirpeak(700, 4, 8000), pulses)
    assert describe_voice(vowel, 8000).pitch_hz == pytest.approx(pitch_hz, rel=0.03)


def test_similar_voices_are_nearer_in_pitch(eend, voices, tmp_path):
    data = read_data_dir(voices / "train")
    pitch = {s: describe_voice(read_audio(data.audio(s), 8000), 8000).pitch_hz for s in data.wavs}

    def spread(kind):
        plan = plan_of(eend, voices, tmp_path / kind, f"--set={kind}")
        return np.mean([np.ptp(np.log([pitch[t.speaker] for t in m.tracks])) for m in plan])

    assert spread("similar") < spread("conversations") / 2


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("--min-utt-len=99", "long enough"),
        ("--num=3000000", "from 1 to 2000000"),
        ("--beta=-1", ""),
    ],
)
def test_impossible_requests(eend, voices, tmp_path, option, message):
    status, _, errors = eend("simulate", option, voices / "train", tmp_path)
    assert status
    assert message in errors
    assert errors.count("\n") == 1


def test_a_data_directory_is_not_overwritten(eend, voices):
    assert eend("simulate", voices / "train", voices / "dev")[0] == 1
    assert (voices / "dev" / "wav.scp").exists()


def test_unpacking_runs_a_command_once(eend, voices, tmp_path):
    source = voices / "audio" / "train0000.wav"
    (tmp_path / "wav.scp").write_text(f"a/b echo >> {tmp_path}/runs; cat {source} |\n")
    assert eend("unpack-data", tmp_path, tmp_path / "out")[0] == 0
    samples = read_audio(read_data_dir(tmp_path / "out").audio("a/b"), 8000)
    original = read_audio(read_data_dir(voices / "train").audio("train0000"), 8000)
    np.testing.assert_allclose(samples, original, atol=1e-4)
    assert (tmp_path / "runs").read_text() == "\n"


@pytest.mark.parametrize("entry", ["{}", "cat {} |"], ids=["in part", "whole"])
def test_parts_of_a_source(voices, entry):
    path = voices / "audio/noise0.wav"
    sources, samples = Sources(DataDir({"r": entry.format(path)}), 8000), soundfile.read(path)[0]
    early, late = sources.read([("r", -0.1, 0.3), ("r", 9.5, 0.6)])
    assert np.array_equal(early, np.pad(samples[:1600], (800, 0)))
    assert np.array_equal(late, np.pad(samples[76_000:], (0, 800)))
    with pytest.raises(InputError, match="ends before 14 s"):
        sources.read([("r", 9, 5)])


def test_the_number_of_speakers_is_drawn_from_a_range(eend, voices, tmp_path):
    plan = plan_of(eend, voices, tmp_path, "--set=rooms", "--min-speakers=2", "--num-speakers=4")
    assert {len({turn.speaker for turn in scene.turns()}) for scene in plan} == {2, 3, 4}
    for scene in plan:
        rirs = [track.rir for track in scene.tracks if track.speaker]
        assert len({rir.rpartition(" ")[0] for rir in rirs}) == 1 < len(set(rirs)) == len(rirs)


@pytest.mark.parametrize("rate", [8000, 16000, 44100])
def test_a_varied_scene_has_one_level_at_any_rate(eend, voices, tmp_path, rate):
    options = "--set=varied", "--duration=6", f"--noise={voices / 'noise'}", "--num=3"
    for scene in plan_of(eend, voices, tmp_path, *options):
        scene = scene._replace(tracks=[track for track in scene.tracks if track.speaker])
        samples, usual = (Renderer(tmp_path, r).render(scene) for r in (rate, 22050))
        assert len(samples) == 6 * rate
        assert 20 * np.log10(samples.std() / usual.std()) == pytest.approx(0, abs=3)


@pytest.mark.parametrize("room", range(8))
def test_simulated_rooms_are_small_and_their_seats_alike(room):
    def rt60_s(seat):  # by Schroeder's backward integration, from -5 to -25 dB
        tail = reflections(simulated_room(room, seat), Sources(DataDir(), 16000))
        left_db = 10 * np.log10(np.cumsum(tail[::-1] ** 2)[::-1] + 1e-20)
        return 3 * ((left_db < -5) & (left_db > -25)).sum() / 16000

    assert 0.08 < rt60_s(0) < 1
    assert rt60_s(1) == pytest.approx(rt60_s(0), rel=0.3)
