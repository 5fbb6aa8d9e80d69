"""Speech that was prepared once is read back, and changes no weight."""

import shutil

import pytest
import soundfile
import torch

KEPT, READ = "the prepared speech is kept in", "reading the prepared speech"
ONLINE = "online.steps_per_epoch=2", "training.epochs=1"


@pytest.fixture
def options(voices, tmp_path):
    return f"--speech={voices / 'dev'}", f"--bank={tmp_path / 'bank'}", *ONLINE


@pytest.mark.parametrize("rendering", ["power", "waveform"])
def test_kept_speech_gives_the_same_weights(runs, voices, options, rendering):
    speech, bank, *rest = options
    same = [speech, *rest, f"--noise={voices / 'noise'}", f"online.rendering={rendering}"]
    same.append("online.speeds=[0.9,1]")
    runs.train("plain", *same)
    assert KEPT in runs.train("first", bank, *same)
    assert READ in runs.train("second", bank, *same)
    for name in ("first", "second"):
        assert torch.equal(runs.weights(name, 1), runs.weights("plain", 1))


def test_only_what_decides_the_audio_makes_another_bank(runs, voices, options):
    runs.train("first", *options)
    assert READ in runs.train("seed", *options, "training.seed=5", "online.one_speaker=0.3")
    changes = "online.speeds=[1.1]", "online.max_bank_hours=0.01", f"--music={voices / 'noise'}"
    for number, change in enumerate(changes):
        assert KEPT in runs.train(f"other{number}", *options, change)


def test_a_bank_follows_the_content_of_its_audio(runs, voices, options, tmp_path):
    data = shutil.copytree(voices / "dev", tmp_path / "copy")
    table = data / "wav.scp"
    table.write_text(table.read_text().replace(str(voices), str(tmp_path / "voices")))
    shutil.copytree(voices, tmp_path / "voices")
    runs.train("first", *options)
    assert READ in runs.train("moved", f"--speech={data}", *options[1:])
    path = table.read_text().split()[1]
    assert path.startswith(str(tmp_path))
    samples, rate = soundfile.read(path)
    soundfile.write(path, samples[::-1], rate)
    assert KEPT in runs.train("changed", f"--speech={data}", *options[1:])


def test_a_bank_that_is_cut_short_is_made_again(runs, options, tmp_path):
    runs.train("first", *options)
    [path] = tmp_path.glob("bank/*/bank.bin")
    whole = path.read_bytes()
    path.write_bytes(whole[:-100])
    assert KEPT in runs.train("second", *options)
    assert path.read_bytes() == whole


def test_two_trainings_may_want_one_bank_at_once(runs, options, tmp_path):
    assert [process.wait() for process in [runs.start(name, *options) for name in "ab"]] == [0, 0]
    assert torch.equal(runs.weights("a", 1), runs.weights("b", 1))
    assert len(list(tmp_path.glob("bank/*/bank.bin"))) == 1
