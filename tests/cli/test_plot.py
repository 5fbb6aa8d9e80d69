import numpy as np
import pytest
from matplotlib.image import imread

from eend.formats.audio_output import write_audio
from eend.formats.audio_source import AudioSource
from eend.formats.posteriors import Posteriors, write_posteriors
from eend.plots.recording import waveform_peaks
from eend.plots.style import ERROR_COLOURS, series_colour
from tests.scoring.notation import rttm, save


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(tmp_path / "ref", rttm("A 0-6, B 6-10"))
    save(tmp_path / "hyp", rttm(r"$\x$ 6-8, y 0-6"), rttm("z 0-1", "other"))
    write_audio(tmp_path / "rec.wav", np.repeat([0, 0.5, 0, 0, 0], 16000), 8000)
    activity = np.repeat([[0.0, 1.0], [1.0, 0.0]], [60, 40], axis=0)
    write_posteriors(tmp_path / "rec.h5", Posteriors("rec", activity, 0.1, 10.0))


def width_of(colour, path):
    """How many columns of the picture hold this colour."""
    pixels = (imread(path)[..., :3] * 255).round()
    return (pixels == list(bytes.fromhex(colour[1:]))).all(axis=2).any(axis=0).sum()


@pytest.mark.parametrize(("options", "missed_share"), [((), 2 / 6), (("--start", 4), 2 / 2)])
def test_turns_and_errors_are_drawn_to_scale(eend, options, missed_share):
    command = "plot", "--reference", "ref", "--audio", "rec.wav", "--collar", 0, "hyp", "a.png"
    assert eend(*command, *options) == (0, "", "")
    share = width_of(ERROR_COLOURS["missed"], "a.png") / width_of(series_colour(0), "a.png")
    assert share == pytest.approx(missed_share, abs=0.01)
    assert width_of(ERROR_COLOURS["confusion"], "a.png") == 0


def test_posteriors_pick_the_recording_and_take_its_speakers_names(eend, tmp_path):
    assert eend("plot", "--posteriors", "rec.h5", "hyp", "a.svg")[0] == 0
    assert (tmp_path / "a.svg").read_text().count(r"<!-- $\x$ -->") == 2


def test_a_recording_with_no_turns_can_be_drawn(eend, tmp_path):
    assert eend("plot", "--posteriors", "rec.h5", save(tmp_path / "none"), "a.pdf")[0] == 0
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("name", ["a.png", "a.svg", "a.pdf"])
def test_only_an_earlier_plot_is_replaced(eend, tmp_path, name):
    assert [eend("plot", "ref", name)[0], eend("stats", "--plot", name, "ref")[0]] == [0, 0]
    photo = save(tmp_path / name, "a holiday photo")
    assert [eend("plot", "ref", name)[0], eend("stats", "--plot", name, "ref")[0]] == [1, 1]
    assert photo.read_text() == "a holiday photo"


def test_the_waveform_covers_the_time_range(tmp_path):
    peaks = waveform_peaks(AudioSource.from_file(tmp_path / "rec.wav"), (3, 7))
    assert peaks == pytest.approx(np.repeat([0.5, 0], [500, 1500]), abs=1e-4)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("hyp a.png", "holds other, rec; pick one with --recording"),
        ("--recording typo hyp a.png", "has no recording 'typo'"),
        ("--recording other --reference ref hyp a.png", "ref: has no recording 'other'"),
        ("--recording other --posteriors rec.h5 hyp a.png", "is of rec, not other"),
        ("--start 11 ref a.png", "nothing to draw"),
        ("--start 5 --end 4 ref a.png", "nothing to draw"),
        ("--posteriors hyp ref a.png", "not a posteriors file"),
        ("ref a.jpg", "end it in .png, .svg or .pdf"),
        ("ref hyp", "exists and is not a plot"),
    ],
)
def test_bad_input_gets_one_line(eend, tmp_path, arguments, message):
    status, _, err = eend("plot", *arguments.split())
    assert (status, err.count("\n"), (tmp_path / "a.png").exists()) == (1, 1, False)
    assert message in err
