import os
from pathlib import Path

import pytest
from hypothesis import settings

from eend.cli import main

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _cache_outside_home(tmp_path_factory):
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))


@pytest.fixture(scope="session")
def shared():
    """Real speech and md-eval's answers, which are not part of the project."""
    folder = Path(os.environ.get("EEND_TEST_DATA", ROOT.parent / "shared"))
    if not folder.is_dir():
        pytest.skip("no reference data: set EEND_TEST_DATA")
    return folder


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda"):
        import torch

        if not torch.cuda.is_available():
            pytest.skip("no GPU")


@pytest.fixture(scope="session")
def voices(tmp_path_factory):
    """The synthetic corpus: train, dev, test, noise and rirs."""
    root = tmp_path_factory.mktemp("voices")
    assert main(["synthesize", "--num-speakers", "16", str(root)]) == 0
    return root


@pytest.fixture(scope="session")
def conversations(voices, tmp_path_factory):
    """A simulated set of seven short conversations."""
    path = tmp_path_factory.mktemp("sets") / "talks"
    options = ["--set=conversations", "--num=7", "--duration=10", f"--noise={voices / 'noise'}"]
    assert main(["simulate", *options, str(voices / "train"), str(path)]) == 0
    return path


@pytest.fixture(scope="session")
def feats(conversations, tmp_path_factory):
    path = tmp_path_factory.mktemp("feats")
    assert main(["make-feats", str(conversations), str(path)]) == 0
    return path


@pytest.fixture
def eend(capsys):
    """Run ``eend ARGS...`` in this process; returns (status, stdout, stderr)."""

    def run(*args):
        try:
            status = main([str(arg) for arg in args])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
