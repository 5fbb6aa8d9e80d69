"""egs/callhome on miniature corpora. This shows the plumbing, and nothing about accuracy."""

import hashlib
import json
import re
import shutil
from collections import Counter
from pathlib import Path

import pytest

from eend.datadir.directory import read_data_dir
from eend.formats.settings import read_config
from eend.model.file import Model, save_model
from eend.model.network import Network
from tests.corpora import miniatures
from tests.shell.launching import ROOT, environment, finish, start

TINY = (
    "model.num_blocks=1 model.width=16 model.channels=4 model.feed_forward=16 "
    "training.epochs=2 training.batch_size=8 training.average_last=2 training.chunk_s=10 "
    "adaptation.epochs=2 adaptation.average_last=2 adaptation.chunk_s=10"
)
SMALL = ["--num-train=6", "--num-valid=2", "--hold-out=0.25", "--librispeech-parts=train-clean-100"]
SMALL += ["--detector=level"]  # the miniatures' speech is bursts of noise
ARCHIVES = {
    "musan": "musan.tar.gz",
    "simulated_rirs_8k": "sim_rir_8k.zip",
    "sre2000-key": "sre2000-key.tar.gz",
    "speaker_list": "speaker_list.tgz",
}


class Recipe:
    """Everything lies in a folder whose name a shell or a launcher could take for more."""

    def __init__(self, folder):
        self.script = ROOT / "egs/callhome/run.sh"
        self.folder = folder / "it's a $(JOB)"
        self.data, self.bin = self.folder / "data", self.folder / "bin"
        miniatures.write_everything(self.folder / "ldc", self.folder / "downloads")
        miniatures.write_sph2pipe(self.bin)

    def attempt(self, *options, nj=1, **variables):
        command = [self.script, "--dir=.", f"--nj={nj}", *options]
        env = environment(self.bin, OMP_NUM_THREADS="1", **variables)
        return finish(start(command, self.folder, env))

    def run(self, *options, **settings):
        done = self.attempt(*options, **settings)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    def train(self, *options, **settings):
        return self.run("--ldc=ldc", "--set", TINY, *SMALL, *options, **settings)

    def read(self, name):
        return read_data_dir(self.data / name)

    def speakers(self, name):
        return {turn.speaker for turns in self.read(name).turns.values() for turn in turns}


@pytest.fixture
def recipe(tmp_path):
    return Recipe(tmp_path)


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    """All nine stages with the default model and sets, and then the other sets."""
    recipe = Recipe(tmp_path_factory.mktemp("callhome"))
    downloads = recipe.folder / "downloads"
    for member, name in ARCHIVES.items():  # as if fetched by hand, so that no mirror is needed
        (downloads / name).write_bytes(miniatures.pack(downloads, member, Path(name).suffix))
        (downloads / member).rename(recipe.folder / member)
    musan_md5 = hashlib.md5((downloads / "musan.tar.gz").read_bytes()).hexdigest()
    (downloads / "md5sum.txt").write_text(f"{musan_md5}  musan.tar.gz\n")
    recipe.output = recipe.train(
        "--download=true", "--url=none", "--check-space=false", nj=2
    ).stdout
    recipe.train("--train-set=R1+S0+S2", "--stop-stage=1")
    return recipe


def test_nine_stages_end_with_the_result_beside_the_published_ones(paper, eend):
    assert re.findall(r"== stage (\d)", paper.output) == list("012345678")
    assert re.search(r"Published figures, not from this run:\n(\|.*\n)*.*6\.82", paper.output)
    exp, last = paper.folder / "exp/CB_S1+R2", paper.output.splitlines()[-1]
    options = "--json", "--region=reference", paper.folder / "data/callhome_part2/rttm"
    der = json.loads(eend("score", *options, exp / "adapted/rttm")[1])["der"]
    assert last.startswith("adapted: ") and f"{der:.2f}" in last and "0.25" in last
    assert (exp / "adapted/report.html").exists()


def test_part_2_is_only_ever_tested_on(paper):
    tested = paper.read("callhome_part2").wavs.keys()
    assert tested and not tested & paper.read("callhome_part1").wavs.keys()
    logs = [log for log in paper.folder.rglob("*.log") if "part2" in log.read_text()]
    assert {log.name.split(".")[0] for log in logs} == {"prepare", "infer", "score"}
    assert {log.parts[-3] for log in logs} == {"callhome_part2", "unadapted", "adapted"}


def test_each_compressed_file_is_decoded_once(paper):
    counts = Counter((paper.bin / "decoded").read_text().splitlines())
    assert len(counts) == 3 + 2 + 2 and set(counts.values()) == {1}


def test_no_speaker_is_in_both_training_and_validation(paper):
    trained = set().union(*(paper.speakers(f"train_{kind}") for kind in ("S0", "S1", "R2")))
    validated = paper.speakers("valid_S1") | paper.speakers("valid_R1")
    assert len(validated) >= 2 and not trained & validated


@pytest.mark.parametrize(("kind", "shortest_s"), [("R1", 1.5), ("R2", 0)])
def test_real_calls_carry_the_planted_speech(paper, kind, shortest_s):
    spans = sorted(span for side in miniatures.SPEECH.values() for span in side)
    planted = [time for start, end in spans if end - start >= shortest_s for time in (start, end)]
    calls = paper.read(f"train_{kind}").turns
    assert {name[:3] for name in calls} == {"sw_", "sre"}
    for turns in calls.values():
        assert [time for turn in turns for time in turn[:2]] == pytest.approx(planted, abs=0.12)
        assert len({turn.speaker for turn in turns}) == 2


@pytest.mark.parametrize("kind", ["S0", "S1", "S2"])
def test_simulated_sets_draw_on_their_own_utterances(paper, kind):
    mixtures = paper.read(f"train_{kind}").turns
    shortest_s = min(turn.end_s - turn.start_s for turns in mixtures.values() for turn in turns)
    assert len(mixtures) == 6 and (shortest_s < 1.5) == (kind == "S2")
    speakers = paper.speakers(f"train_{kind}")
    assert any(name.isdigit() for name in speakers) == (kind == "S0")
    assert not any(name.startswith("unknown") for name in speakers)


def test_a_later_stage_refuses_sets_made_otherwise(paper):
    done = paper.attempt("--set", TINY, *SMALL, "--stage=3", "--beta=5")
    assert done.returncode == 1 and "train_S1 is out of date" in done.stderr


def test_everything_missing_is_listed_before_any_work(recipe):
    for name in "ldc/LDC2011S04", "ldc/LDC98S75/doc", "downloads/musan", "downloads/LibriSpeech":
        shutil.rmtree(recipe.folder / name)
    next(recipe.folder.rglob("iaad.sph")).unlink()
    (recipe.bin / "sph2pipe").unlink()
    options = "--ldc=ldc", "--train-set=S0", "--rirs=nowhere", f"--num-train={10**12}"
    done = recipe.attempt(*options, cuda_cmd="no-such.pl --gpu 1")
    expected = ["iaad.sph", "callstat.tbl", "LDC2011S04", "--musan", "--rirs", "--librispeech"]
    expected += ["sph2pipe"] * (not shutil.which("sph2pipe")) + ["no-such.pl", "disk space"]
    lines = done.stderr.partition("What it lacks:\n")[2].splitlines()
    assert done.returncode == 1 and len(lines) == len(expected) and not recipe.data.exists()
    assert all(word in line for word, line in zip(expected, lines, strict=True))


def test_some_corpora_and_segments_of_ones_own(recipe):
    for release in (recipe.folder / "ldc").iterdir():
        if release.name not in ("LDC98S75", "LDC2001S97"):
            shutil.rmtree(release)
    shutil.rmtree(recipe.folder / "downloads/musan")
    rows = [f"u{k}{side} sw_1000{k}-{side} 1.25 3" for k in range(3) for side in "AB"]
    (recipe.folder / "mine").write_text("\n".join(rows))
    options = "--skip-missing=true", "--segments=mine", "--train-set=R2", "--stop-stage=1"
    assert "less data than the paper's" in recipe.train(*options).stderr
    calls = recipe.read("train_R2").turns | recipe.read("valid_R2").turns
    assert len(calls) == 3 and calls["sw_10000"] == [(1.25, 3, "sw_1001"), (1.25, 3, "sw_1002")]


def test_the_bundled_model_needs_only_callhome(recipe, eend, tmp_path):
    assert eend("init", "callhome", tmp_path / "mine")[0] == 0
    recipe.script = tmp_path / "mine/run.sh"
    options = "--callhome=ldc/LDC2001S97", "--model=bundled"
    done = recipe.run(*options, "--set=adaptation.epochs=1 adaptation.average_last=1")
    assert re.findall(r"== stage (\d)", done.stdout) == list("025678")
    assert re.search(r"\nunadapted: .*DER.*\nadapted: .*DER", done.stdout)
    assert not (recipe.data / "sides").exists()


def test_all_calls_are_reported_by_number_of_speakers(recipe):
    narrow = (
        "features.sample_rate=8000",
        "features.num_bins=24",
        "model.channels=8",
        "model.width=16",
    )
    config = read_config(ROOT / "egs/simu/conf/bundled.yaml", narrow)
    network = Network(config.model, config.features.num_bins)
    save_model(recipe.folder / "any.safetensors", Model(network, config.features, config.decoding))
    options = "--callhome=ldc/LDC2001S97", "--model=any.safetensors", "--calls=all"
    done = recipe.run(*options, "--set=adaptation.epochs=1 adaptation.average_last=1")
    parts = [recipe.read(f"callhome_part{number}_all") for number in (1, 2)]
    assert sum(len(part.wavs) for part in parts) == len(miniatures.CALLHOME_SPEAKERS)
    calls = Counter(map(len, parts[1].labelled_speakers().values()))
    rows = re.findall(r"^(\d+) +(\d+) ", done.stdout.partition("\nadapted: ")[2], re.M)
    assert {int(speakers): int(count) for speakers, count in rows} == calls
    assert len(calls) > 1


@pytest.mark.parametrize(
    "option",
    [
        "--calls=all",
        "--train-set=S3",
        "--train-set=S1+",
        "--model=XL",
        "--stage=9",
        "--num-train=1.5",
    ],
)
def test_a_wrong_option_is_named(tmp_path, option):
    done = finish(start([ROOT / "egs/callhome/run.sh", "--dir=.", option], tmp_path))
    assert done.returncode == 1 and option.split("=")[0] in done.stderr
    assert not list(tmp_path.iterdir())
