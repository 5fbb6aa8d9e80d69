import json
import re
import shutil

import pytest

from tests.conftest import ROOT
from tests.recipes.running import run

COMPARE = ROOT / "egs/simu/local/compare.sh"


@pytest.fixture
def command(voices, conversations, eend, tmp_path):
    eend("render", shutil.copytree(conversations, tmp_path / "calls"))
    speech = {"train": "train", "extra": "test", "valid": "dev"}
    return [
        *(COMPARE, *(f"--{option}-speech={voices / name}" for option, name in speech.items())),
        *(f"--test-set={tmp_path / 'calls'}", f"--dir={tmp_path / 'my work'}", "--nj=1"),
        *("--hours=0.1", "--epochs=2", "--num-adapt=2", "--num-test=2"),
        "--set=model.num_blocks=1 training.warmup_steps=1 adaptation.epochs=1",
    ]


def test_a_run_gets_its_row_and_is_not_trained_twice(command, eend, tmp_path):
    run(*command, "--runs=CB_S1+R2")
    exp, data = tmp_path / "my work/exp/own", tmp_path / "my work/exp/own/tests/data"
    table = (exp / "table.md").read_text()
    assert re.findall(r"^\| `(.*)` \| (\S+)", table, re.M) == [("CB_S1+R2", "S1+R2*")]
    assert "stand-ins" in table
    assert (exp / "plot.png").read_bytes().startswith(b"\x89PNG")

    def der(reference, model, test):
        printed = eend("score", "--json", reference, exp / "CB_S1+R2" / model / test / "rttm")[1]
        return f"{json.loads(printed)['der']:.1f}"

    figures = re.findall(r"([\d.]+) → ([\d.]+)", table)
    assert figures[1][0] == der(data / "compare/beta3", "trained", "tests")
    assert figures[4][1] == der(tmp_path / "calls", "adapted", "test_set")

    trained = (exp / "CB_S1+R2/train/checkpoint.pt").stat().st_mtime_ns
    run(*command, "--runs=CB_S1+R2")
    assert (exp / "CB_S1+R2/train/checkpoint.pt").stat().st_mtime_ns == trained
    assert (exp / "table.md").read_text() == table


@pytest.mark.parametrize(
    ("option", "message"),
    [("--runs=XB", "choose from SA "), ("--epochs=3", "even"), ("--test-set=", "--test-set")],
)
def test_a_bad_option_is_named_before_any_work(command, tmp_path, option, message):
    assert message in run(*command, option, status=1)
    assert not (tmp_path / "my work").exists()
