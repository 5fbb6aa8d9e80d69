"""Costs around the network that change no result, and so would come back unnoticed."""

import subprocess
import sys

from threadpoolctl import threadpool_info, threadpool_limits

from eend import Diarizer
from eend.inference import diarizer
from tests.conftest import ROOT

CALL = ROOT / "docs/example/call.flac"


def test_diarizing_does_not_import_torchs_compiler():
    code = "import sys, eend; eend.Diarizer(device='cpu')(sys.argv[1]); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code, CALL], text=True).split()
    assert "torch" in modules and "torch._dynamo" not in modules


def test_clustering_has_one_blas_thread_and_gives_the_others_back(monkeypatch):
    def counts():
        return [found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"]

    def watched(*arguments, cluster=diarizer.cluster):
        during.extend(counts())
        return cluster(*arguments)

    during = []
    monkeypatch.setattr(diarizer, "cluster", watched)
    with threadpool_limits(2, "blas"):
        Diarizer(device="cpu")(CALL)
        assert 1 in during and set(counts()) == {2}
