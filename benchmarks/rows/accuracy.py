"""DER beside Senko's on the same audio, with the number of speakers not given."""

import hashlib
import shutil
from pathlib import Path

from eend.datadir.directory import read_data_dir
from eend.formats.audio import read_audio
from eend.formats.audio_output import write_audio
from eend.formats.rttm import read_rttm, write_rttm
from eend.scoring.scorer import score

from ..accuracy_sets import RATE, SimulatedSets, call_sides, disturbances, lone_voices, write_set
from ..bench import peer_program
from ..calls import PEER_RATE
from ..processes import run
from ..speech import real_speech
from ..table import Line

_BAD_DER = 20


def _rendered(folder):
    run("eend", "render", f"--sample-rate={RATE}", folder)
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
        shutil.rmtree(inbox)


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
    for path, by_name in zip(paths, keys.values(), strict=True):
        write_rttm(path, {n: read_rttm(cache / f"{k}.rttm").get(k, []) for n, k in by_name.items()})
    return paths


def _num_speakers(turns):
    return len({turn.speaker for turn in turns})


class _Figures:
    def __init__(self, folder, hypothesis):
        scores, said = score(folder, hypothesis), read_rttm(hypothesis)
        self.errors, self.der = scores.pooled.errors, scores.pooled.errors.der
        self.each = {one.pair.name: one.figures.errors.der for one in scores.recordings}
        true = read_rttm(folder / "rttm")
        exact = [_num_speakers(true[n]) == _num_speakers(said.get(n, [])) for n in true]
        self.exact_share = sum(exact) / len(exact)

    def __str__(self):
        return f"{self.der:.2f}% DER, count exact in {self.exact_share:.0%} of {len(self.each)}"


def _beside_senko(bench, name, folder, target, is_met):
    ours = _Figures(folder, _our_rttm(bench, folder))
    senko = _Figures(folder, *senko_rttms(bench, [folder]))
    note = f"ours {ours.errors}."
    if len(ours.each) <= 3:
        note += " " + ", ".join(
            f"{n} {d:.2f}% ({senko.each[n]:.2f}%)" for n, d in ours.each.items()
        )
    met = is_met(ours, senko)
    return Line(f"accuracy, {name}", str(ours), "Senko", str(senko), "", target, met, note=note)


def _real(bench, root):
    for name, most in {"calls": 2.5, "meetings": 24, "broadcast": 6}.items():
        yield _beside_senko(bench, name, root / name, f"{most}%", lambda o, _, m=most: o.der <= m)


def _disturbed(bench, calls):
    data, cases = read_data_dir(calls), {}
    for name in data.recordings:
        for kind, case in disturbances(data.audio(name), data.turns[name]).items():
            cases.setdefault(kind, {})[name] = case
    plain = _Figures(calls, _our_rttm(bench, calls))
    for number, (kind, changed) in enumerate(cases.items()):
        recordings = ((name, samples, turns) for name, (samples, turns, _) in changed.items())
        folder = write_set(bench.scratch / f"disturbed{number}", recordings)
        rttm = _our_rttm(bench, folder)
        figures, said = _Figures(folder, rttm), read_rttm(rttm)
        labelled_s = sum(
            max(0, min(turn.end_s, span[1] - 0.5) - max(turn.start_s, span[0] + 0.5))
            for name, (_, _, span) in changed.items()
            for turn in (said.get(name, []) if span else [])
        )
        shown = (
            f"{figures}; {labelled_s:.1f} s of the sound labelled" if labelled_s else str(figures)
        )
        met = abs(figures.der - plain.der) < 2 and not labelled_s
        yield Line(f"accuracy, calls with {kind}", shown, target="within 2 points", met=met)


def _one_label(bench, name, folder, least_share):
    names, said = read_data_dir(folder).recordings, read_rttm(_our_rttm(bench, folder))
    count = sum(_num_speakers(said.get(name, [])) == 1 for name in names)
    figure, met = f"{count} of {len(names)} get one label", count >= least_share * len(names)
    return Line(f"accuracy, {name}", figure, target=f"{least_share:.0%}", met=met)


def _pairs(bench, sets):
    folders = map(_rendered, sets.pairs(bench.sized(20)))
    ders = [d for f in folders for d in _Figures(f, _our_rttm(bench, f)).each.values()]
    bad = sum(der > _BAD_DER for der in ders)
    figure = f"{bad} of {len(ders)} over {_BAD_DER}% DER; mean {sum(ders) / len(ders):.2f}%"
    return Line("accuracy, pairs of one sex", figure, target="under 3%", met=bad < 0.03 * len(ders))


def _half_of_senko(ours, senko):
    return ours.der <= senko.der / 2


def accuracy(bench):
    root = real_speech(bench).root
    yield from _real(bench, root)
    sides = write_set(bench.scratch / "sides", call_sides(root / "calls"))
    yield _one_label(bench, "the calls' sides", sides, 1)
    yield from _disturbed(bench, root / "calls")
    yield _one_label(bench, "lone voices", lone_voices(bench.scratch / "lone"), 0.97)
    sets = SimulatedSets(bench.scratch)
    yield _pairs(bench, sets)
    yield _beside_senko(
        *(bench, "2 to 8 speakers in rooms", _rendered(sets.rooms(bench.sized(30)))),
        *("half of Senko's; count exact in 80%",),
        lambda ours, senko: _half_of_senko(ours, senko) and ours.exact_share >= 0.8,
    )
    hour = _rendered(sets.hour())
    yield _beside_senko(bench, "an hour of 16 speakers", hour, "half of Senko's", _half_of_senko)
