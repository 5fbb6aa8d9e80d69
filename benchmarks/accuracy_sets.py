"""The labelled sets on which accuracy is measured, made from speakers whom no model has heard."""

import os
from collections import defaultdict
from pathlib import Path

import numpy as np

from eend.datadir.directory import DataDir, read_data_dir, write_data_dir
from eend.formats.audio import read_audio
from eend.formats.audio_output import write_audio
from eend.simulation.effects import at_level
from eend.simulation.inventory import Inventory
from eend.simulation.speakers import collect_speakers
from eend.turns import Turn

from .bench import reference_data
from .processes import Skipped, run

RATE = 16000
_LEAST_SPEECH_S = 20  # with less, a conversation would only repeat a speaker's few words
_COLLECTIONS = "crema", "an4", "so"
_LOW_VOICE_HZ = 160


def wide_corpus():
    """A folder with the 16 kHz data directories dev, noise_dev and music_dev."""
    folder = Path(os.environ.get("EEND_WIDE_DATA", "/nonexistent"))
    if not (folder / "dev").is_dir():
        raise Skipped("it needs held-out speakers at 16 kHz; set EEND_WIDE_DATA")
    return folder


def _subset(data, speakers, dest):
    segments = {name: s for name, s in data.segments.items() if s.speaker in speakers}
    wavs = {s.recording: data.wavs[s.recording] for s in segments.values()}
    durations_s = {name: data.durations_s[name] for name in wavs}
    write_data_dir(dest, DataDir(wavs, segments, durations_s))
    return dest


class SimulatedSets:
    """Each method plans a set and returns its folder. Tuning takes another ``seed``."""

    def __init__(self, folder, seed=0):
        self.folder, self.seed, self.corpus = folder, seed, wide_corpus()
        self.dev = read_data_dir(self.corpus / "dev")
        self.speakers = [
            s for s in collect_speakers(self.dev) if sum(s.lengths_s) >= _LEAST_SPEECH_S
        ]
        self.speech = _subset(self.dev, {s.name for s in self.speakers}, folder / "speakers")

    def simulate(self, name, *options, speech=None, turns="group-turns"):
        rttms = [
            f"--turns={path}" for path in sorted(reference_data("data").glob(f"{turns}/*.rttm"))
        ]
        sounds = f"--noise={self.corpus / 'noise_dev'}", f"--music={self.corpus / 'music_dev'}"
        given = f"--seed={self.seed}", *rttms, *sounds, *options
        run("eend", "simulate", *given, speech or self.speech, self.folder / name)
        return self.folder / name

    def rooms(self, count):
        sizes = "--min-speakers=2", "--num-speakers=8", "--duration=300"
        return self.simulate("rooms", "--set=rooms", f"--num={count}", *sizes)

    def hour(self):
        sizes = "--num=1", "--num-speakers=16", "--duration=3600"
        return self.simulate("hour", "--set=conversations", *sizes)

    def pairs(self, count_each):
        """A set for each collection and sex. Median pitch stands in for the sex."""
        members = [s for s in self.speakers if s.name.startswith(_COLLECTIONS)]
        groups = defaultdict(set)
        for speaker, voice in zip(
            members, Inventory(members).with_voices(self.dev).voices, strict=True
        ):
            collection = next(name for name in _COLLECTIONS if speaker.name.startswith(name))
            groups[f"{collection}_{'low' if voice.pitch_hz < _LOW_VOICE_HZ else 'high'}"].add(
                speaker.name
            )
        return [
            self.simulate(
                *(f"pairs_{name}", "--set=conversations", f"--num={count_each}"),
                speech=_subset(self.dev, names, self.folder / name),
                turns="turns",
            )
            for name, names in sorted(groups.items())
            if len(names) > 1
        ]


def write_set(folder, recordings):
    """A data directory of (name, samples, turns), each scored from its start to its end."""
    wavs, turns, uem = {}, {}, {}
    for name, samples, labels in recordings:
        wavs[name] = str(folder / f"{name}.wav")
        turns[name], uem[name] = labels, [(0.0, len(samples) / RATE)]
        write_audio(Path(wavs[name]), samples.clip(-1, 1), RATE)
    write_data_dir(folder, DataDir(wavs, turns=turns, uem=uem))
    return folder


def lone_voices(folder):
    """Every held-out recording of one speaker that lasts from 10 s to 8 minutes, as it is."""
    dev = read_data_dir(wide_corpus() / "dev")
    wavs = {name: dev.wavs[name] for name, s in dev.durations_s.items() if 10 <= s <= 480}
    write_data_dir(folder, DataDir(wavs))
    return folder


def call_sides(calls):
    data = read_data_dir(calls)
    for name in data.recordings:
        for channel in (1, 2):
            yield f"{name}-{channel}", read_audio(data.audio(name), RATE, channel), []


def _inserted(samples, turns, sound, at_s):
    """With a sound put into the first pause after ``at_s``."""
    ends_s = (
        turn.end_s for turn in turns if not any(t.start_s <= turn.end_s < t.end_s for t in turns)
    )
    at_s = min(end_s for end_s in ends_s if end_s >= at_s) if at_s else 0
    shift_s = len(sound) / RATE
    moved = [_shifted(turn, shift_s) if turn.start_s >= at_s else turn for turn in turns]
    return np.insert(samples, round(at_s * RATE), sound), moved, (at_s, at_s + shift_s)


def _shifted(turn, shift_s):
    return Turn(turn.start_s + shift_s, turn.end_s + shift_s, turn.speaker)


def disturbances(source, turns):
    """Changes that should leave a call's speakers: the samples, turns and span of any new sound."""
    sides = [read_audio(source, RATE, channel) for channel in (1, 2)]
    call = (sides[0] + sides[1]) / 2
    time_s, length_s = np.arange(len(call)) / RATE, len(call) / RATE
    music = read_data_dir(wide_corpus() / "music_dev")
    tune = np.concatenate(
        [read_audio(music.audio(name), RATE)[: 15 * RATE] for name in music.recordings]
    )
    tune = at_level(np.resize(tune, 120 * RATE), 20 * np.log10(call.std()))
    hiss = 0.003 * np.random.default_rng(0).standard_normal(30 * RATE)
    thrice = np.tile(call, 3)
    thrice[len(thrice) // 2 :] /= 10 ** (30 / 20)
    return {
        "a DC offset": (call + 0.01, turns, None),
        "60 Hz hum": (call + 0.01 * np.sin(2 * np.pi * 60 * time_s), turns, None),
        "leading hiss": _inserted(call, turns, hiss, 0),
        "one side 10 dB down": ((sides[0] + sides[1] / 10**0.5) / 2, turns, None),
        "40 dB quieter": (call / 100, turns, None),
        "three times over, with a 30 dB drop": (
            *(thrice, [_shifted(t, n * length_s) for n in range(3) for t in turns], None),
        ),
        "30 s of music first": _inserted(call, turns, tune[: 30 * RATE], 0),
        "2 minutes of music inside": _inserted(call, turns, tune, length_s / 2),
    }
