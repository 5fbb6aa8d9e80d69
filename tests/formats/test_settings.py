import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.errors import InputError
from eend.formats.settings import read_config
from tests.conftest import ROOT

CLEAN = "model:\n  width: 128\ntraining:\n  lr: 1e-5\nonline:\n  speeds: [0.9, 1]\n"


def read(tmp_path, text, *overrides):
    (tmp_path / "c.yaml").write_bytes(text.encode())
    return read_config(tmp_path / "c.yaml", overrides)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "---\n# mine\n" + CLEAN.replace("128", '"128"  # wide') + "decoding:\n",
        CLEAN.replace("128", "128.0").replace("1e-5", "0.00001"),
    ],
)
def test_as_people_save_it(tmp_path, text):
    config = read(tmp_path, text)
    assert (config.model.width, config.training.lr, config.online.speeds) == (128, 1e-5, (0.9, 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model:\n  widht: 8", "did you mean model.width"),
        ("model:\ndropout: 0", "did you mean model.dropout"),
        ("model:\n\twidth: 8", "c.yaml:2"),
        ("model:\n  width: 8\n  width: 16", "c.yaml:3: width is given twice"),
        ("model:\n  width: 100000", "from 8 to 1024"),
        ("model:\n  width: 12.5", "a whole number"),
        ("model:\n  width: 30", "multiple of model.num_heads"),
        ("model:\n  encoder: lstm", "choose from transformer, conformer"),
        ("training:\n  lr: 0,001", "give a number"),
        ("training:\n  lr: nan", "give a number"),
        ("training:\n  lr: !!python/object/apply:os.getpid []", "single value"),
        ("decoding:\n  median: 4", "odd"),
        ("online:\n  speeds: [1.1, 1]", "must rise"),
        ("model: 3", "is a section"),
        ("", "holds no settings"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_overrides_win(tmp_path):
    config = read(tmp_path, CLEAN, "model.width=64", "online.codecs=[none,gsm]")
    assert (config.model.width, config.online.codecs) == (64, ("none", "gsm"))


@given(st.lists(st.sampled_from([*"[]{}:-&*!\"'\n\t ?1", "model", "width", "  "]), max_size=20))
def test_any_text_gives_settings_or_one_line(tmp_path_factory, parts):
    try:
        assert read(tmp_path_factory.getbasetemp(), "".join(parts)).model.width >= 8
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("name", ["SA", "TB", "CB"])
def test_the_papers_procedure(name):
    config = read_config(ROOT / f"egs/simu/conf/{name}.yaml")
    training, adaptation = config.training, config.adaptation
    assert (training.epochs, training.batch_size, training.chunk_s) == (100, 64, 50)
    assert (training.schedule, training.lr, training.warmup_steps) == ("noam", 1, 25000)
    assert (adaptation.schedule, adaptation.lr, adaptation.epochs) == ("constant", 1e-5, 100)
    assert training.average_last == adaptation.average_last == 10
    assert (config.decoding.threshold, config.decoding.median) == (0.5, 11)
    assert config.spec_augment.time_masks == (0 if name == "SA" else 2)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_an_accent_in_a_comment_saved_on_windows(tmp_path, encoding):
    (tmp_path / "c.yaml").write_bytes("# by José\r\ndecoding:\r\n  median: 3\r\n".encode(encoding))
    assert read_config(tmp_path / "c.yaml").decoding.median == 3
