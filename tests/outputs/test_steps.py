"""When a step says "up to date", it is true; and experiments leave each other's results alone."""

import io
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import kaldiio
import numpy as np
import pytest
import soundfile

from eend.cli import main
from eend.formats.model_file import read_model_file
from eend.formats.rttm import read_rttm
from eend.formats.settings import read_config
from eend.formats.tables import read_table
from eend.training.archives import ArchiveSource
from tests.conftest import ROOT
from tests.corpora.miniatures import write_librispeech
from tests.recipes.running import run

pytestmark = pytest.mark.usefixtures("released")


@pytest.fixture
def step(monkeypatch):
    """A step's script, in this process: ``eend step``, and if it finds work, these commands."""

    def run_step(holding, *commands):
        said = io.TextIOWrapper(io.BytesIO())
        fields = []

        class Script:
            def readline(self):
                fields.extend(said.buffer.getvalue().decode().split("\0"))
                for command in commands if fields[0] == "true" else ():
                    assert main(command.replace("DEST", fields[1]).split()) == 0
                return "done\n"

        with monkeypatch.context() as patch:
            patch.setattr(sys, "stdin", Script())
            patch.setattr(sys, "stdout", said)
            assert main(["step", *holding.split()]) == 0
        return fields[2]

    return run_step


def make_feats(step, data, dest):
    return step(f"features --input data={data} {dest}", f"make-feats --resume {data} DEST")


def simulate(step, speech, dest, seed=0, store=""):
    holding = f"simulated --value seed={seed} --input speech={speech} {store} {dest}"
    return step(holding, f"simulate --set=S2 --num=1 --seed={seed} {speech} DEST")


def unpack(step, source, dest):
    Path("piped").mkdir(exist_ok=True)
    for name in ("segments", "utt2spk"):
        shutil.copy(f"speech/{name}", source)
    Path("piped/wav.scp").write_text("a cat speech/a.flac |\nb cat speech/b.flac |\n")
    return step(f"data --input source={source} {dest}", f"unpack-data {source} DEST")


def test_a_copy_trains_on_its_own_features(eend):
    def first_chunk(folder):
        config = read_config(None)
        return ArchiveSource([Path(folder)], config, config.training).load([0]).inputs["mel"]

    eend("make-feats", "set", "v1/feats")
    before = first_chunk("v1/feats")
    shutil.copytree("v1", "v2")
    eend("simulate", "--set=S2", "--num=2", "speech", "other/set")
    eend("make-feats", "other/set", "v1/feats")
    assert np.array_equal(first_chunk("v2/feats"), before)
    assert not np.array_equal(first_chunk("v1/feats"), before)


@pytest.mark.parametrize("transfer", [shutil.move, shutil.copytree])
def test_copied_or_moved_results_stand_on_their_own(step, transfer):
    def make(root):
        return [
            unpack(step, "piped", f"{root}/speech"),
            simulate(step, f"{root}/speech", f"{root}/set"),
            make_feats(step, f"{root}/set", f"{root}/feats"),
        ]

    assert make("v1") == [""] * 3
    transfer("v1", "v2")
    assert all("is up to date" in note for note in make("v2") + make("v2"))
    tables = list(Path("v2").rglob("*.scp"))
    assert len(tables) == 4
    assert all("/v2/" in entry for table in tables for entry in read_table(table).values())


@pytest.mark.parametrize("name", ["feats.1.ark", "labels.scp", "features.json"])
@pytest.mark.parametrize("harm", [os.remove, lambda path: os.truncate(path, 20)])
def test_damaged_features_are_made_again(step, name, harm):
    make_feats(step, "set", "mine")
    before = Path("mine", name).read_bytes()
    harm(f"mine/{name}")
    assert f"made again: {name}" in make_feats(step, "set", "mine")
    assert Path("mine", name).read_bytes() == before
    assert "up to date" in make_feats(step, "set", "mine")


def test_a_truncated_archive_of_the_release_is_made_again(eend):
    os.truncate("feats/feats.1.ark", 20_000)
    assert eend("make-feats", "--config=tiny.yaml", "--resume", "set", "feats")[0] == 0
    assert len(list(kaldiio.load_ark("feats/feats.1.ark"))) == 2


def test_a_missing_recording_is_diarized_again_and_corrections_are_kept():
    script = ROOT / "steps/infer.sh", "--nj=1", "model.safetensors", "set", "out"
    run(*script)
    kept = os.stat("out/posteriors/set-0000000.h5").st_mtime_ns
    os.remove("out/posteriors/set-0000001.h5")
    Path("out/rttm").write_text(corrected := Path("out/rttm").read_text().replace(".", ".0"))
    assert "set-0000001.h5 changed or went missing" in run(*script)
    assert len(read_rttm(Path("out/rttm"))) == 2
    assert os.stat("out/posteriors/set-0000000.h5").st_mtime_ns == kept
    assert Path("out/.backup/1/rttm").read_text() == corrected


def test_two_models_are_not_mixed_in_one_folder():
    Path("waiting").write_text("#!/bin/sh\necho started; cat gate\n")
    Path("waiting").chmod(0o755)
    os.mkfifo("gate")
    script = ROOT / "steps/infer.sh", "--cmd=./waiting"
    with subprocess.Popen([*script, "model.safetensors", "set", "out"], stdout=-1) as first:
        first.stdout.readline()
        try:
            printed = run(script[0], "online/epoch-1.safetensors", "set", "out", status=1)
        finally:
            Path("gate").write_text("")
    assert "another job is writing here" in printed


def test_speakers_added_to_a_corpus_are_noticed(step):
    def prepare():
        return step("command --listing corpus listed", "prepare librispeech corpus DEST")

    write_librispeech(Path("corpus"), readers=(19,))
    prepare()
    assert "up to date" in prepare()
    write_librispeech(Path("corpus"), readers=(26,))
    assert "the corpus changed" in prepare()
    assert set(read_table(Path("listed/spk2utt"))) == {"19", "26"}


def test_experiments_share_what_is_the_same_and_keep_the_rest(step):
    def make(tag, seed):
        return simulate(step, "speech", f"exp/{tag}/train", seed, "--store data")

    make("a", 0)
    plan = os.stat("data/train/plan.jsonl")
    assert "uses data/variant2/train, as seed was 0, is now 1" in make("b", 1)
    assert [make("c", 1), make("a", 0)] == [
        f"data/{v}train is up to date" for v in ("variant2/", "")
    ]
    assert os.path.samefile("exp/b/train", "exp/c/train")
    assert os.stat("exp/a/train/plan.jsonl").st_mtime_ns == plan.st_mtime_ns


def test_a_training_outlives_its_intermediate_files(step, eend):
    train = "train", "--config=tiny.yaml", "--speech=data/speech", "--device=cpu"
    unpack(step, "piped", "data/speech")
    assert eend(*train, "exp")[0] == 0
    shutil.rmtree("data")
    unpack(step, "piped", "data/speech")
    assert eend(*train, "--check", "exp")[0] == 0


def test_an_average_follows_changed_clustering_settings():
    script = (
        ROOT / "steps/average.sh",
        "--train-config=tiny.yaml",
        "--set=clustering.threshold=0.123",
    )
    assert "made again: clustering.threshold was" in run(*script, "train", "model.safetensors")
    assert read_model_file(Path("model.safetensors"))[0].clustering.threshold == 0.123


def test_audio_is_written_at_the_rate_asked_for():
    options = "--kind=S2", "--num=1", "--write-audio=true", "--sample-rate=16000"
    run(ROOT / "steps/simulate.sh", *options, "speech", "wide")
    assert soundfile.info("wide/audio/wide-0000000.flac").samplerate == 16000


@pytest.mark.parametrize(
    ("arguments", "asked"),
    [
        ("infer.sh --nj=2 model.safetensors set out", "JOB=1:2 .* --device cpu"),
        ("infer.sh --nj=1 model.safetensors set out", "JOB=1:1 .* --device auto"),
        ("infer.sh --device=cuda model.safetensors set out", "--gpu 1 JOB=1:2 .* --device cuda"),
        ("prepare_data.sh --nj=200 speech out", "--num-threads 16 "),
    ],
)
def test_what_a_step_asks_of_the_launcher(arguments, asked):
    Path("launcher").write_text('#!/bin/sh\necho "$@"; exit 1\n')
    Path("launcher").chmod(0o755)
    name, *words = arguments.split()
    assert re.match(asked, run(ROOT / "steps" / name, "--cmd=./launcher", *words, status=1))


def test_a_training_that_asked_for_gpus_does_not_fall_back_on_cpus():
    script = ROOT / "steps/train.sh", "--num-gpus=2", "--train-config=tiny.yaml", "feats", "exp"
    assert re.search("CUDA|GPU", run(*script, status=1, CUDA_VISIBLE_DEVICES=""))
    assert not Path("exp/checkpoint.pt").exists()
