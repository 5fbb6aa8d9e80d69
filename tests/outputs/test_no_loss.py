"""Every command and step, aimed at a user's files and at its own inputs, loses no byte of them.

A new command, step or option with a path fails the first two tests until it is entered here.
"""

import argparse
import importlib
import io
import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import soundfile

from eend.cli import COMMANDS, main
from eend.datadir.directory import TABLES
from tests.conftest import ROOT
from tests.corpora.miniatures import write_librispeech
from tests.outputs.conftest import lay_out_released
from tests.recipes.running import run

# DIR and FILE stand for an output.
USES = {
    "diarize": [
        "--model model.safetensors --nj 1 --out-dir DIR calls",
        "--model model.safetensors --nj 1 --speaker-audio DIR calls",
        "--model model.safetensors --nj 1 --summary FILE calls",
    ],
    "score": ["--report FILE set test/rttm"],
    "plot": ["--recording set-0000000 --reference set test/rttm FILE"],
    "stats": ["--plot FILE set"],
    "init": ["simu DIR"],
    "make-data": ["--no-labels calls DIR"],
    "fix-data": ["DIR"],
    "subset-data": ["speech 1 DIR"],
    "combine-data": ["DIR speech sides"],
    "split-data": ["--out-dir DIR speech 2", "--hold-out 0.5 speech new DIR"],
    "prepare": ["librispeech libri DIR"],
    "synthesize": ["--num-speakers 4 DIR"],
    "segment": ["calls DIR"],
    "label-calls": ["sides DIR"],
    "unpack-data": ["piped DIR"],
    "simulate": ["--set conversations --num 1 --duration 2 speech DIR"],
    "render": ["DIR"],
    "make-feats": ["set DIR"],
    "train": [
        "--config tiny.yaml --device cpu --train feats DIR",
        "--config tiny.yaml --set online.steps_per_epoch=1 --speech speech --bank DIR new",
    ],
    "average": ["train FILE"],
    "infer": ["model.safetensors set DIR"],
    "tune": ["model.safetensors set test/posteriors FILE"],
    "decode": ["model.safetensors test/posteriors FILE"],
    "step": ["simulated --input speech=speech DIR", "data --store DIR link"],
    "config": [],
    "validate-data": [],
}
OPTIONS_READ = {
    *("--config", "--noise", "--music", "--rirs", "--turns", "--speech", "--valid", "--uem"),
    *("--history", "--posteriors", "--audio", "--target", "--labels", "--key", "--transcript"),
    *("--reco-list", "--exclude-list", "--spk-list", "--utt-list", "--listing"),
}
STEPS = {
    "adapt.sh": "--model model.safetensors --cuda-cmd false labelled DIR",
    "average.sh": "train FILE",
    "hold_out.sh": "labelled DIR",
    "infer.sh": "model.safetensors set DIR",
    "label_calls.sh": "sides DIR",
    "make_feats.sh": "set DIR",
    "once.sh": "--input speech DIR true",
    "prepare_data.sh": "piped DIR",
    "report.sh": "set DIR",
    "score_der.sh": "--report FILE set test/rttm",
    "segment.sh": "calls DIR",
    "simulate.sh": "speech DIR",
    "train.sh": "--train-config tiny.yaml feats DIR",
    "tune.sh": "model.safetensors set new FILE",
}
IN_THE_WAY = [
    *("wav.scp", "rttm", "segments", "utt2spk", "feats.scp", "plan.jsonl", "checkpoint.pt"),
    *("model.safetensors", "report.html", "score.txt", "plot.png", "call.rttm", "run.sh"),
    *("audio/call.flac", "audio/call.wav", "posteriors/set-0000000.h5", "sources/speech/wav.scp"),
    *(f"log/{name}.log" for name in ("infer.1", "train", "score", "segment.1", "make_feats.1")),
]
BESIDE = [
    f"{folder}/notes.txt"
    for folder in (".", "audio", "log", "posteriors", "parts/1", "split/1", "sources", "data")
]


def fill(folder, names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(f"{folder.name} {name}\n")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    """Small inputs for every command, and two folders of a user's. Paths in tables are relative."""
    root = tmp_path_factory.mktemp("original")
    lay_out_released(root)
    fill(root / "mine", IN_THE_WAY + BESIDE)
    fill(root / "notes", BESIDE)
    (root / "mine/rttm").write_text("SPEAKER call 1 0.000 1.000 <NA> <NA> Ann <NA> <NA>\n")
    write_librispeech(root / "libri", readers=(19,))
    sides = [soundfile.read(root / f"speech/{name}.flac")[0] for name in "ab"]
    tables = {
        "calls/wav.scp": "call calls/audio/call.flac",
        "piped/wav.scp": "call cat calls/audio/call.flac |",
        "sides/reco2file_and_channel": "a call A\nb call B",
        "labelled/rttm": "\n".join(f"SPEAKER {n} 1 0 1 <NA> <NA> {n} <NA> <NA>" for n in "ab"),
    }
    for name in ("sides", "labelled"):
        shutil.copytree(root / "speech", root / name, ignore=shutil.ignore_patterns("*.flac"))
    for name, text in tables.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text + "\n")
    (root / "calls/audio").mkdir()
    soundfile.write(root / "calls/audio/call.flac", np.stack(sides, 1), 8000)
    return root


@pytest.fixture
def attempt(original, tmp_path, monkeypatch):
    """Call a function in a fresh copy, and make sure that every file is still there."""
    contents = {p.relative_to(original): p.read_bytes() for p in original.rglob("*") if p.is_file()}

    def call(function, words, planted=()):
        root = tmp_path / str(len(list(tmp_path.iterdir())))
        monkeypatch.chdir(shutil.copytree(original, root))
        monkeypatch.setattr("sys.stdin", io.StringIO("done\n"))
        fill(Path(), planted)
        expected = contents | {name: name.read_bytes() for name in planted}
        status = function(words)
        for name, content in expected.items():
            is_table = name.name in (*TABLES, "text", "feats.scp")
            backups = name.parent.glob(f".backup/*/{name.name}") if is_table else []
            found = [path.read_bytes() for path in (name, *backups) if path.is_file()]
            assert content in found, f"{' '.join(words)}: {name} is lost"
        return status

    return call


def aimed(use, targets):
    return [[t if word in ("DIR", "FILE") else word for word in use.split()] for t in targets]


def inputs_of(use, original):
    return [word for word in use.split() if (original / word).exists()]


def test_every_command_and_output_option_is_entered():
    assert USES.keys() == set(COMMANDS)
    for name, uses in USES.items():
        parser = argparse.ArgumentParser()
        importlib.import_module(f"eend.cli.{name.replace('-', '_')}").add_arguments(parser)
        options = {
            a.option_strings[0] for a in parser._actions if a.type is Path and a.option_strings
        }
        assert options <= OPTIONS_READ | set(" ".join(uses).split()), name


def test_every_step_is_entered():
    assert STEPS.keys() == {p.name for p in ROOT.glob("steps/*") if os.access(p, os.X_OK)}


@pytest.mark.parametrize(("name", "use"), [(n, use) for n, uses in USES.items() for use in uses])
def test_a_command(attempt, original, name, use):
    """After a run with nothing in its way, a user's file is put under each name that it wrote."""
    if "DIR" in use:
        free, targets = "notes", ["mine", "mine/rttm", "calls"]
    else:
        free = "notes/new.png" if name in ("plot", "stats") else "notes/new"
        targets = ["mine/rttm", "set/rttm", "calls/audio/call.flac"]
        targets += ["train/epoch-1.safetensors"] * (name == "average")
    [unhindered, *others] = aimed(f"{name} {use}", [free, *targets, *inputs_of(use, original)])
    needs_its_own = name in ("init", "fix-data", "render")  # an empty folder, or their input
    assert attempt(main, unhindered) == needs_its_own
    written = [
        path
        for path in sorted(Path("notes").rglob("*"))
        if path.is_file() and not (original / path).exists() and "/." not in str(path)
    ]
    assert written or needs_its_own or name == "step"
    for path in {re.sub(r"\d+", "", path.name): path for path in written}.values():
        attempt(main, unhindered, [path])
    for words in others:
        attempt(main, words)


@pytest.mark.parametrize("name", STEPS)
def test_a_step(attempt, original, name):
    """The jobs run the commands above, so the launcher here only empties its log, and fails."""
    launcher = original.parent / "launcher"
    launcher.write_text(
        '#!/bin/bash\nfor w; do [[ $w == *.log ]] && : >"${w/JOB/1}"; done\nexit 1\n'
    )
    launcher.chmod(0o755)

    def start(words):
        options = [] if name == "score_der.sh" else [f"--cmd={launcher}"]
        done = subprocess.run(
            [ROOT / "steps" / name, *options, *words], capture_output=True, text=True
        )
        assert "Traceback" not in done.stderr and "Usage" not in done.stderr, done.stderr

    use = STEPS[name]
    targets = ["mine", "notes"] if "DIR" in use else ["mine/model.safetensors"]
    for words in aimed(use, [*targets, inputs_of(use, original)[-1]]):
        attempt(start, words)


def test_segmenting_leaves_the_folders_that_it_once_cleared(attempt):
    attempt(lambda words: run(ROOT / "steps/segment.sh", *words), ["--nj=1", "calls", "notes"])
    assert "call-A" in Path("notes/wav.scp").read_text()
