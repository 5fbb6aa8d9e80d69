"""What release 0.1 stored opens whole, and its work is not done again."""

import json
import os
from pathlib import Path

import h5py
import kaldiio
import numpy as np
import pytest

from eend import Diarizer
from eend.formats.plan import read_plan
from eend.formats.posteriors import read_posteriors
from eend.formats.rttm import read_rttm
from eend.formats.settings import read_config
from eend.training.archives import ArchiveSource
from tests.conftest import ROOT
from tests.recipes.running import run

pytestmark = pytest.mark.usefixtures("released")
CONFIG = "--config=tiny.yaml"
DATA = {"train": "--train=feats", "online": "--speech=speech"}


def test_the_model_and_the_plan_give_the_released_posteriors(eend):
    assert eend("infer", "--device=cpu", "model.safetensors", "set", "new")[0] == 0
    for old in Path("test/posteriors").glob("*.h5"):
        with h5py.File(old) as file:
            expected = file["T_hat"][()]
        assert read_posteriors(old).activity.tolist() == expected.tolist()
        assert read_posteriors("new" / Path(old.name)).activity == pytest.approx(expected, abs=0.02)


def test_the_posteriors_give_the_released_turns(eend):
    assert eend("decode", "model.safetensors", "test/posteriors", "new.rttm")[0] == 0
    assert Path("new.rttm").read_text() == Path("test/rttm").read_text()


def test_the_plan_holds_the_released_labels():
    labels = read_rttm(Path("set/rttm"))
    planned = {scene.name: sorted(scene.turns()) for scene in read_plan(Path("set/plan.jsonl"))}
    assert planned.keys() == labels.keys()
    for name, turns in labels.items():
        assert [turn.speaker for turn in planned[name]] == [turn.speaker for turn in turns]
        assert np.allclose([t[:2] for t in planned[name]], [t[:2] for t in turns], atol=0.002)


def test_the_features_are_read_where_they_lie_now():
    config = read_config(Path("tiny.yaml"), ["training.chunk_s=10"])
    examples = ArchiveSource([Path("feats")], config, config.training).load([0, 1])
    for row, (_, matrix) in enumerate(kaldiio.load_ark("feats/feats.1.ark")):
        assert np.array_equal(examples.inputs["mel"][row, : len(matrix)], matrix)


@pytest.mark.parametrize("name", DATA)
def test_a_training_resumes(eend, name):
    history = Path(name, "history.jsonl").read_text()
    assert eend("train", CONFIG, DATA[name], "--check", name)[0] == 0
    for epochs in (2, 3):
        more = f"--set=training.epochs={epochs}", "--device=cpu"
        status, _, errors = eend("train", CONFIG, *more, DATA[name], name)
        assert status == 0, errors
    lines = Path(name, "history.jsonl").read_text()
    assert lines.startswith(history) and json.loads(lines.splitlines()[-1])["epoch"] == 3


def test_a_training_still_knows_its_data(eend):
    Path("speech/segments").write_text(Path("speech/segments").read_text().replace("0.8", "0.7"))
    assert (
        "the speech data changed" in eend("train", CONFIG, DATA["online"], "--check", "online")[2]
    )


def test_the_steps_keep_their_results():
    kept = [
        "set/plan.jsonl",
        "feats/feats.1.ark",
        "model.safetensors",
        "test/posteriors/set-0000000.h5",
    ]
    before = [os.stat(path).st_mtime_ns for path in kept]
    sizes = "--kind=conversations", "--num=2", "--duration=3"
    assert "up to date" in run(ROOT / "steps/simulate.sh", *sizes, "speech", "set")
    run(ROOT / "steps/make_feats.sh", "--nj=1", "--train-config=tiny.yaml", "set", "feats")
    step = ROOT / "steps/average.sh", "--train-config=tiny.yaml", "train", "model.safetensors"
    assert "up to date" in run(*step)
    run(ROOT / "steps/infer.sh", "--nj=1", "model.safetensors", "set", "test")
    assert [os.stat(path).st_mtime_ns for path in kept] == before
    assert len(dict(kaldiio.load_scp("feats/feats.scp"))) == 2


def test_its_folders_may_be_written_again(eend):
    assert eend("render", "set")[0] == 0
    assert (
        eend("simulate", "--set=conversations", "--num=1", "--duration=3", "speech", "set")[0] == 0
    )
    assert eend("make-feats", "set", "feats")[0] == 0
    assert eend("infer", "model.safetensors", "set", "test/posteriors")[0] == 0
    assert eend("decode", "model.safetensors", "test/posteriors", "test/rttm")[0] == 0
    assert not list(Path().rglob(".backup"))


def test_an_affinity_model_gives_the_released_posteriors():
    folder = ROOT / "tests/outputs/release-0.1"
    diarizer = Diarizer(folder / "affinity.safetensors", device="cpu")
    found = diarizer.posteriors(ROOT / "docs/example/call.flac").activity
    # In bf16, a frame on the border between the two speakers may change sides.
    assert np.abs(found - read_posteriors(folder / "affinity.h5").activity).mean() < 0.02
