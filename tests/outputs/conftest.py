import os
import shutil
from pathlib import Path

import pytest

RELEASED = Path(__file__).with_name("release-0.1")


def lay_out_released(folder):
    """What the steps of release 0.1 made from speech/ and tiny.yaml, without the logs."""
    shutil.copytree(RELEASED, folder, dirs_exist_ok=True)
    for audio in folder.glob("speech/*.flac"):
        os.utime(audio, ns=(10**18, 10**18))  # that release knew audio by its size and time


@pytest.fixture
def released(tmp_path, monkeypatch):
    lay_out_released(tmp_path)
    monkeypatch.chdir(tmp_path)
    return tmp_path
