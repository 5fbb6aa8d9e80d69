"""DER beside Senko's on the same audio, and whether one speaker gets one label."""

import hashlib
from pathlib import Path

from eend.datadir.directory import read_data_dir
from eend.formats.audio import read_audio
from eend.formats.audio_output import write_audio
from eend.formats.rttm import read_rttm, write_rttm
from eend.scoring.scorer import score

from ..bench import peer_program
from ..calls import PEER_RATE
from ..processes import run
from ..speech import real_speech
from ..table import Line

_BAD_DER = 20


def _rendered(bench, speech, kind, count, name, *options):
    folder = speech.simulate(kind, bench.sized(count), "dev", bench.scratch / name, *options)
    run("eend", "render", folder)
    return folder


def _our_rttm(bench, folder):
    path = bench.scratch / f"{folder.name}.ours.rttm"
    path.write_text(run(*bench.diarize_command(folder), threads=bench.options.threads))
    return path


def _fill_senko_cache(bench, sources, cache):
    inbox = bench.scratch / "for_senko"
    missing = [key for key in sources if not (cache / f"{key}.rttm").exists()]
    for key in missing:
        samples = read_audio(sources[key], PEER_RATE)
        write_audio(inbox / f"{key}.wav", samples.clip(-1, 1), PEER_RATE)
    if missing:
        command = [peer_program("python"), "-m", "benchmarks.peers.senko_rttms", inbox, cache]
        run(*command, threads=bench.options.threads)


def senko_rttms(bench, folders):
    """An RTTM for each data directory. Answers are kept under a hash of the audio file."""
    cache = bench.options.cache / "senko-0.2.2"
    keys, sources = {folder: {} for folder in folders}, {}
    for folder in folders:
        data = read_data_dir(folder)
        for name in data.recordings:
            keys[folder][name] = hashlib.sha256(Path(data.wavs[name]).read_bytes()).hexdigest()
            sources[keys[folder][name]] = data.audio(name)
    _fill_senko_cache(bench, sources, cache)
    paths = [bench.scratch / f"{folder.name}.senko.rttm" for folder in folders]
    for path, own in zip(paths, keys.values(), strict=True):
        write_rttm(path, {n: read_rttm(cache / f"{k}.rttm").get(k, []) for n, k in own.items()})
    return paths


class _Ders:
    def __init__(self, folder, hypothesis):
        scores = score(folder, hypothesis)
        self.pooled = scores.pooled.errors.der
        self.each = {one.pair.name: one.figures.errors.der for one in scores.recordings}
        self.bad_share = sum(der > _BAD_DER for der in self.each.values()) / len(self.each)

    def __str__(self):
        return f"{self.pooled:.2f}% DER, {self.bad_share:.0%} of {len(self.each)} over {_BAD_DER}%"

    def listed(self):
        return ", ".join(f"{name} {der:.2f}%" for name, der in self.each.items())


def _line(name, ours, senko, target, met, note=""):
    return Line(f"accuracy, {name}", str(ours), "Senko", str(senko), "", target, met, note=note)


def _one_speaker(bench, speech):
    folder = _rendered(bench, speech, "conversations", 200, "test_one_speaker", "--num-speakers=1")
    names, said = read_data_dir(folder).recordings, read_rttm(_our_rttm(bench, folder))
    share = sum(len({turn.speaker for turn in said.get(n, [])}) == 1 for n in names) / len(names)
    figure = f"{share:.1%} of {len(names)} get one label"
    return Line("accuracy, one speaker", figure, target="95%", met=share >= 0.95)


def sets(bench, speech):
    kinds = "conversations", "similar"
    return [speech.root / "calls", *(_rendered(bench, speech, k, 100, f"test_{k}") for k in kinds)]


def accuracy(bench):
    speech = real_speech(bench)
    folders = sets(bench, speech)
    ours = [_Ders(folder, _our_rttm(bench, folder)) for folder in folders]
    senko = [_Ders(*pair) for pair in zip(folders, senko_rttms(bench, folders), strict=True)]
    note = (
        f"ours {ours[0].listed()}; Senko {senko[0].listed()}. Collar 0.25 s, overlap scored. "
        "Senko gets 16 kHz mono and counts the speakers itself; our model is built for two."
    )
    met = ours[0].pooled <= 4 and max(ours[0].each.values()) <= 15
    yield _line("real calls", ours[0], senko[0], "4%, no call over 15%", met, note)
    yield _line("simulated conversations", ours[1], senko[1], "2%", ours[1].pooled <= 2)
    met = ours[2].pooled <= senko[2].pooled / 2 and ours[2].bad_share < 0.03
    yield _line("similar voices", ours[2], senko[2], "half of Senko's, under 3% over 20%", met)
    yield _one_speaker(bench, speech)
