"""The stages around the network: simulation, scoring and the commands' start."""

import re
import shutil

from ..bench import our_worker, peer_program, peer_worker, reference_data
from ..processes import Command
from ..speech import find_speech
from ..table import Line, comparison, duration, seconds

_DATA_TOOLS = "make", "validate", "fix", "subset", "combine", "split"
_OUR_DER, _MD_EVAL_DER = r"DER ([\d.]+)%", r"DIARIZATION ERROR = ([\d.]+)"


def simulate(bench):
    speech, count = find_speech(bench), bench.sized(100)
    plan = speech.simulate("S1", count, "train", bench.scratch / "S1")
    ours, theirs = bench.race(
        our_worker("simulate", source=plan, dest=bench.scratch / "feats"),
        peer_worker("lhotse_simulate", source=plan),
        threads=1,
    )
    note = f"one core, {count} S1 mixtures of {speech}. Only ours writes its features and labels."
    yield comparison("simulate", ours, "lhotse", theirs, 4, note=note)


def _labels_to_score(bench):
    if folder := reference_data("scoring/voxconverse_test"):
        return folder / "ref.rttm", folder / "diaper.rttm", "VoxConverse's test set"
    speech = find_speech(bench)
    folders = (
        speech.simulate("conversations", 200, "dev", bench.scratch / seed / "x", "--seed", seed)
        for seed in "01"
    )
    return *(folder / "rttm" for folder in folders), f"two simulations of {speech}"


def _der(timing, pattern):
    return f"{float(re.findall(pattern, timing.facts['output'])[-1]):.2f}%"


def score(bench):
    reference, hypothesis, what = _labels_to_score(bench)
    ours = Command("eend", "score", "--region", "reference", reference, hypothesis)
    md_eval = Command("sctk", "md-eval", "-c", 0.25, "-r", reference, "-s", hypothesis)
    if shutil.which("sctk"):
        ours_timed, theirs = bench.race(ours, md_eval)
        note = (
            f"whole processes, {what}, collar 0.25 s. DER: ours {_der(ours_timed, _OUR_DER)}, "
            f"md-eval {_der(theirs, _MD_EVAL_DER)}. Only ours also computes JER."
        )
        yield comparison("score", ours_timed, "md-eval", theirs, 2, seconds, note)
    else:
        yield Line("score", note="md-eval is skipped: install Debian's sctk.")
    spyder = Command(peer_program("spyder"), "--collar", 0.25, reference, hypothesis)
    ours_timed, theirs = bench.race(ours, spyder)
    yield comparison("score", ours_timed, "spy-der", theirs, None, seconds)


def startup(bench):
    for words in ["--help"], *([f"{tool}-data", "--help"] for tool in _DATA_TOOLS):
        [timing] = bench.race(Command("eend", *words))
        yield duration(f"startup, `eend {' '.join(words)}`", timing, 0.3)
