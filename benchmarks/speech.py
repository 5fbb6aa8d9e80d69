"""Single speakers, noises and rooms to simulate from: real ones if at hand, else synthetic."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from .bench import reference_data
from .processes import Skipped, run


def _kept(folder, make):
    """A folder of the cache, made unless an earlier run finished it."""
    if not (folder / ".done").exists():
        shutil.rmtree(folder, ignore_errors=True)
        make(folder)
        (folder / ".done").touch()
    return folder


@dataclass(frozen=True)
class Speech:
    """``root`` holds the data directories train, dev, noise and rirs, and if real, calls."""

    root: Path
    is_real: bool
    turns: tuple[Path, ...]
    threads: int

    def __str__(self):
        return "real speech" if self.is_real else "synthetic voices"

    def part(self, name):
        """As plain files, which is how the recipe's first stage leaves it."""
        if not self.is_real:
            return self.root / name
        need = "speech" if name in ("train", "dev") else "audio"
        command = ["eend", "unpack-data", "--need", need, "--threads", self.threads]
        return _kept(self.root / "plain" / name, lambda dest: run(*command, self.root / name, dest))

    def sounds(self):
        turns = [f"--turns={path}" for path in self.turns]
        return [f"--noise={self.part('noise')}", f"--rirs={self.part('rirs')}", *turns]

    def simulate_command(self, kind, count, speakers, dest, *options):
        """``speakers`` is the name of a part, or the path of any data directory."""
        source = speakers if isinstance(speakers, Path) else self.part(speakers)
        words = ["eend", "simulate", "--set", kind, "--num", count, *self.sounds(), *options]
        return [*words, source, dest]

    def simulate(self, kind, count, speakers, dest, *options):
        run(*self.simulate_command(kind, count, speakers, dest, *options))
        return dest


def synthetic_speech(bench):
    root = _kept(bench.options.cache / "synthetic", lambda dest: run("eend", "synthesize", dest))
    return Speech(root, False, (), bench.options.threads)


def find_speech(bench):
    if not (data := reference_data("data")):
        return synthetic_speech(bench)
    root = _kept(bench.options.cache / "real", lambda dest: run(data / "prepare.sh", dest))
    return Speech(root, True, tuple(sorted(data.glob("turns/*.rttm"))), bench.options.threads)


def real_speech(bench):
    if not reference_data("data"):
        raise Skipped("it needs real speech; set EEND_TEST_DATA")
    return find_speech(bench)


def make_features(config, source, dest, jobs, *options):
    command = ["eend", "make-feats", "--config", config, *options, source, dest]
    with ThreadPoolExecutor(jobs) as pool:
        list(pool.map(lambda job: run(*command, f"--job={job + 1}/{jobs}"), range(jobs)))
    run(*command, f"--merge={jobs}")
    return dest
