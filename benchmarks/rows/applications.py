"""What applications do with eend diarize: compressed audio, many short files, and transcripts."""

import os
from dataclasses import replace

import numpy as np

from eend.formats.audio import read_audio
from eend.formats.audio_output import write_audio
from eend.formats.rttm import read_rttm
from eend.inference.diarizer import Diarizer
from tests.inference.stand_in import KINDS, WORD_S, count_right, write_stand_in

from ..bench import our_worker, reference_data
from ..calls import find_calls
from ..processes import Command, Skipped
from ..table import Line, comparison, duration, seconds

_PHONE_RATE, _PHONE_BIT_RATE = 44100, 64_000  # as a phone's voice recorder writes
_RATE, _CLIP_S, _NUM_DISTINCT_CLIPS = 16000, 30, 20


def diarize_m4a(bench):
    from tests.formats.media import write_media

    call, duration_s = find_calls(bench)[0], bench.sized(3600)
    wav = call.write(bench.scratch / "call.wav", _PHONE_RATE, duration_s)
    samples, total = read_audio(call.source, _PHONE_RATE), duration_s * _PHONE_RATE
    pieces = ((at / _PHONE_RATE, samples[: total - at]) for at in range(0, total, len(samples)))
    m4a = write_media(wav.with_suffix(".m4a"), pieces, _PHONE_RATE, "aac", bit_rate=_PHONE_BIT_RATE)
    from_m4a, from_wav = bench.race(*(Command(*bench.diarize_command(path)) for path in (m4a, wav)))
    note = f"the whole process, on {duration_s} s of 44.1 kHz mono, as AAC at 64 kbit/s and as WAV."
    yield comparison("diarize_m4a", from_m4a, "ours from WAV", from_wav, 0.5, seconds, note)


def diarize_short_files(bench):
    call, count, folder = find_calls(bench)[0], bench.sized(2000), bench.scratch / "clips"
    samples = read_audio(call.source, _RATE)
    for number in range(count):
        path = folder / f"{number}.wav"
        if number < _NUM_DISTINCT_CLIPS:
            write_audio(
                path, np.resize(np.roll(samples, number * 7 * _RATE), _CLIP_S * _RATE), _RATE
            )
        else:
            os.link(folder / f"{number % _NUM_DISTINCT_CLIPS}.wav", path)
    long_s = bench.sized(3600)
    long_audio = call.write(bench.scratch / "long.wav", _RATE, long_s)
    words = bench.diarize_command("--out-dir", bench.scratch / "results", folder)
    cache = {"XDG_CACHE_HOME": str(bench.scratch / "cache")}
    short, long = bench.race(
        Command(*words, "--overwrite", variables=cache),
        our_worker("diarize", model=bench.model, audio=long_audio),
        rounds=min(bench.options.rounds, 3),
    )
    short = replace(short, costs=[cost / (count * _CLIP_S) for cost in short.costs])
    note = (
        f"the whole process, on {count} WAV files of {_CLIP_S} s at 16 kHz (links to "
        f"{_NUM_DISTINCT_CLIPS} clips), beside one file of {long_s} s with the model loaded."
    )
    yield comparison("diarize_short_files", short, "ours on one long file", long, 0.5, note=note)
    [rerun] = bench.race(Command(*words, variables=cache), rounds=1)
    yield duration("diarize_short_files, a rerun with nothing new", rerun, None)


def words(bench):
    if (folder := reference_data("data/calls")) is None:
        raise Skipped("it needs the real calls in EEND_TEST_DATA")
    diarizer, counts = Diarizer(bench.model, device="cpu"), dict.fromkeys(KINDS, 0)
    for call in sorted(folder.glob("*.flac")):
        result, truth = diarizer(call), read_rttm(call.with_suffix(".rttm"))[call.stem]
        for kind in KINDS:
            transcript = write_stand_in(bench.scratch, truth, kind)
            counts[kind] += count_right(result.with_transcript(transcript))
    for kind, (right, total) in counts.items():
        figure = f"{100 * right / total:.1f}% of {total} words get the right speaker"
        yield Line(f"words, {kind}", figure, target="95%", met=bool(right >= 0.95 * total))
    yield Line("words", note=f"a stand-in transcript: a word every {WORD_S} s of each true turn.")
