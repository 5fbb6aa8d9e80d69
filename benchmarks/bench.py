"""What every row is given: the options, folders to work in, and the two environments."""

import os
import shutil
import sys
from argparse import Namespace
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from .processes import Failed, Skipped, Worker, race, run
from .sharing import Sharing

ROOT = Path(__file__).resolve().parents[1]
CONF = ROOT / "egs/simu/conf"


def as_settings(changes):
    return [f"--set={change}" for change in changes]


@cache
def peer_program(name):
    """From the environment of $EEND_PEERS_PYTHON, or else from .venv-peers, made on demand."""
    if given := os.environ.get("EEND_PEERS_PYTHON"):
        if not (python := shutil.which(given)):
            raise Skipped(f"EEND_PEERS_PYTHON names {given}, which is no program")
        return Path(python) if name == "python" else Path(python).with_name(name)
    try:
        run(Path(__file__).with_name("setup_peers.sh"))
    except Failed as error:
        print(error, file=sys.stderr)
        raise Skipped("the peers could not be installed; see setup_peers.sh") from error
    return ROOT / ".venv-peers/bin" / name


def our_worker(module, **arguments):
    return Worker(sys.executable, f"ours.{module}", **arguments)


def peer_worker(module, **arguments):
    return Worker(peer_program("python"), f"peers.{module}", **arguments)


def reference_data(part):
    """Real speech and labels, which are not part of the project; None without them."""
    folder = Path(os.environ.get("EEND_TEST_DATA", ROOT.parent / "shared"), part)
    return folder.absolute() if folder.is_dir() else None


@dataclass(frozen=True)
class Bench:
    """``scratch`` goes when the row ends. ``options.cache`` stays from run to run."""

    options: Namespace
    scratch: Path
    sharing: Sharing

    def race(self, *contestants, rounds=None, threads=None):
        rounds, threads = rounds or self.options.rounds, threads or self.options.threads
        return race(contestants, rounds, threads, self.sharing.quiet())

    def sized(self, amount):
        return max(1, round(amount * self.options.size))

    @property
    def model(self):
        if not self.options.model.is_file():
            raise Skipped(f"there is no model {self.options.model}; give --model")
        return self.options.model

    def diarize_command(self, *arguments):
        return ["eend", "diarize", "--device", "cpu", "--model", self.model, *arguments]
