import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.scoring.notation import rttm, save

ROOT = Path(__file__).resolve().parents[2]
ODD = "my 'ref' $(touch ran)"


@pytest.fixture
def step(tmp_path):
    """Run the step in a recipe's folder, which links to steps/, or in another folder."""
    (tmp_path / "steps").symlink_to(ROOT / "steps")
    paths = save(tmp_path / ODD, rttm("A 5-10, B 9-20")), save(tmp_path / "hyp", rttm("x 0-10"))
    search_path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*options, cwd=tmp_path):
        command = ["steps/score_der.sh", *options, *paths]
        environment = {**os.environ, "PATH": search_path}
        return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)

    return run


def test_from_the_repositorys_root(step):
    last = step("--collar", "0", cwd=ROOT).stdout.splitlines()[-1]
    assert last.startswith("DER 100.00% (missed 68.75, false alarm 31.25, confusion 0.00)")


def test_compares_several_hypotheses(step):
    lines = step("--by-num-speakers", ODD).stdout.splitlines()
    assert {"speakers", "system", "difference"} <= {line.partition(" ")[0] for line in lines}


@pytest.mark.parametrize("switch", [["--ignore-overlap"], ["--ignore-overlap", "true"]])
def test_passes_every_option_on_as_text(step, tmp_path, switch):
    save(tmp_path / f"{ODD}.uem", "rec 1 5 12")
    save(tmp_path / "a b", '{"epoch": 1, "train_loss": 1}')
    options = (
        "--uem",
        f"{ODD}.uem",
        "--region=reference",
        "--report",
        "r 1.html",
        "--history",
        "a b",
    )
    result = json.loads(step(*switch, *options, "--json").stdout)
    assert (result["collar_s"], result["ignore_overlap"]) == (0.25, True)
    assert (result["uem"], result["scored_s"]) == (f"{ODD}.uem", 5.25)
    assert "<figcaption>a b<" in (tmp_path / "r 1.html").read_text()
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--colar", "0"], "unknown option"),
        (["--uem", "no"], "No such file"),
    ],
)
def test_mistakes_fail(step, options, message):
    result = step(*options)
    assert result.returncode != 0
    assert message in result.stderr
