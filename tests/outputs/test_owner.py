"""What may be replaced, and what happens to the rest."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from eend.errors import InputError
from eend.formats.text import write_lines
from eend.outputs.fingerprint import fingerprint
from eend.outputs.kinds import Layout
from eend.outputs.owner import claim
from tests.conftest import ROOT
from tests.recipes.running import run

pytestmark = pytest.mark.usefixtures("released")
NOTES = Layout(("*.txt",))
LABELS = "SPEAKER set-0000000 1 0.000 1.000 <NA> <NA> Ann <NA> <NA>\n"


def put(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def test_only_recorded_files_are_replaced_and_edits_are_kept():
    with claim(Path("out"), NOTES):
        for name in "ab":
            write_lines(Path(f"out/{name}.txt"), ["made"])
    shutil.copytree("out", "copy", copy_function=shutil.copy)  # with new times
    put("copy/b.txt", "edit\n")
    with claim(Path("copy"), NOTES) as folder:
        folder.clear()
    assert [str(path) for path in Path("copy").rglob("*.txt")] == ["copy/.backup/1/b.txt"]
    put("out/c.txt", "mine")
    with pytest.raises(InputError, match=r"holds c\.txt, which"), claim(Path("out"), NOTES):
        pass


def test_a_file_of_ours_is_not_replaced_while_an_input_refers_to_it():
    with claim(Path("out"), NOTES):
        write_lines(Path("out/my call.txt"), ["made"])
    put("data/wav.scp", "call decode '--in=out/my call.txt' |\n")
    with (
        pytest.raises(InputError, match="is an input too"),
        claim(Path("out"), NOTES, [Path("data")]),
    ):
        pass


def test_one_writer_holds_a_folder_but_jobs_share_it(eend):
    holder = (
        "import pathlib, sys; from eend.outputs.owner import locked\n"
        "with locked(pathlib.Path('out'), 'writer', slice(0, None, 2)): print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", holder], stdin=-1, stdout=-1) as other:
        other.stdout.readline()
        assert "another job is writing here" in eend("make-feats", "set", "out")[2]
        assert eend("make-feats", "--job=2/2", "set", "out")[0] == 0
        other.communicate(b"\n")


@pytest.mark.parametrize(
    ("command", "name", "message"),
    [
        ("decode model.safetensors test/posteriors ref.rttm", "ref.rttm", "is not an RTTM that"),
        ("score --report ref.rttm set test/rttm", "ref.rttm", "is not a cb-eend report"),
        ("make-feats set kaldi", "kaldi/feats.scp", "holds feats.scp"),
        ("simulate --num=1 --set=S2 speech mine", "mine/wav.scp", "holds wav.scp"),
    ],
)
def test_a_refusal_names_the_file_and_leaves_no_trace(eend, command, name, message):
    put(name, LABELS)
    Path("mine/sources").mkdir(parents=True)
    before = set(Path().rglob("*"))
    status, _, errors = eend(*command.split())
    assert status == 1 and message in errors and errors.count("\n") == 1
    assert set(Path().rglob("*")) == before and Path(name).read_text() == LABELS


def test_a_data_directorys_labels_are_safe_whatever_they_call_the_speakers(eend):
    shutil.copy("test/rttm", "set/rttm")
    assert eend("decode", "model.safetensors", "test/posteriors", "set/rttm")[0] == 1


def test_inference_spares_a_folder_of_references():
    put("corpus/rttm/call.rttm", LABELS)
    printed = run(ROOT / "steps/infer.sh", "model.safetensors", "set", "corpus", status=1)
    assert "corpus/rttm: is a folder" in printed
    assert [str(path) for path in Path("corpus").rglob("*")] == [
        "corpus/rttm",
        "corpus/rttm/call.rttm",
    ]


def test_a_link_is_followed(eend):
    os.symlink("elsewhere/turns.rttm", "link")
    for _ in range(2):
        assert eend("decode", "model.safetensors", "test/posteriors", "link")[0] == 0
    assert Path("link").is_symlink()
    assert Path("elsewhere/turns.rttm").read_text() == Path("test/rttm").read_text()


@pytest.mark.parametrize("size", [0, 300, 40_000])
def test_a_truncated_checkpoint_is_named(eend, size):
    os.truncate("train/checkpoint.pt", size)
    status, _, errors = eend("train", "--config=tiny.yaml", "--train=feats", "train")
    assert status == 1 and "checkpoint.pt" in errors and "move" in errors


def test_a_file_size_limit_is_named(eend):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        status, _, errors = eend("infer", "model.safetensors", "set", "out")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1
    assert errors == "eend infer: out/set-0000000.h5: File too large; raise the limit (ulimit -f)\n"
    assert not list(Path("out").glob("*.h5*"))


@pytest.mark.parametrize(
    "entry",
    [
        "voice memo.m4a",
        '"voice memo.m4a"',
        "~/voice memo.m4a",
        'ffmpeg -i "voice memo.m4a" -f wav - |',
        r"decode <~/voice\ memo.m4a|",
        'decode --in="$HOME/voice memo.m4a" |',
        "bash -c \"cat 'voice memo.m4a' | decode\" |",
        "cat voice*.m4a |",
    ],
)
def test_a_fingerprint_follows_the_audio_and_not_its_time(entry, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("eend.outputs.digests._SETTLED_NS", 0)  # so that the cache takes part
    put("data/wav.scp", f"memo {entry}\n")
    found = []
    for time_s, middle in enumerate("aab"):
        put("voice memo.m4a", "0" * 100_000 + middle + "0" * 100_000)
        os.utime("voice memo.m4a", (time_s, time_s))
        found += {fingerprint(Path("data")), fingerprint(Path("data"))}
    assert len(found) == 3 and found[0] == found[1] != found[2]
