"""From an audio file to an RTTM: speed on long and short input, and four hours in one piece."""

import math

from eend.formats.audio import measure_audio
from eend.formats.rttm import read_rttm
from eend.scoring.der import score_recording

from ..bench import our_worker, peer_program, peer_worker
from ..calls import PEER_RATE, find_calls
from ..processes import Command, Failed, Skipped, run
from ..table import Line, comparison, duration, speed

_RATE = 8000
_WINDOW_S, _WINDOWS_IN_BATCH = 10, 32  # as pyannote's own pipeline has them
_PYANNOTE = "onnx-community/pyannote-segmentation-3.0"
_DOWNLOAD = "import sys, huggingface_hub as hub; print(hub.hf_hub_download(*sys.argv[1:]))"


def _pyannote_model():
    try:
        return run(peer_program("python"), "-c", _DOWNLOAD, _PYANNOTE, "onnx/model.onnx").strip()
    except Failed as error:
        raise Skipped(f"{_PYANNOTE} could not be downloaded") from error


def diarize_long(bench):
    call, folder = find_calls(bench)[0], bench.scratch
    our_s, senko_s = bench.sized(3600), max(30, bench.sized(300))
    pyannote_s = bench.sized(3) * _WINDOWS_IN_BATCH * _WINDOW_S
    wav, flac, pyannote, senko = bench.race(
        *(
            our_worker("diarize", model=bench.model, audio=audio, bf16=False)
            for audio in (call.write(folder / f"call.{k}", _RATE, our_s) for k in ("wav", "flac"))
        ),
        peer_worker(
            "pyannote_speed",
            model=_pyannote_model(),
            audio=call.write(folder / "pyannote.wav", PEER_RATE, pyannote_s),
            window_s=_WINDOW_S,
            batch_size=_WINDOWS_IN_BATCH,
        ),
        peer_worker(
            "senko_speed",
            audio=call.write(folder / "senko.wav", PEER_RATE, senko_s),
            warm_up_audio=call.write(folder / "warm_up.wav", PEER_RATE, 30),
        ),
    )
    note = (
        f"{call.description}, repeated to {our_s} s of 8 kHz mono WAV. pyannote gets the first "
        f"{pyannote_s} s and Senko {senko_s} s, at 16 kHz. All are in fp32; no loading is timed."
    )
    yield comparison("diarize_long", wav, "pyannote's segmentation alone", pyannote, 2, note=note)
    yield comparison("diarize_long", wav, "Senko", senko, 50)
    yield Line("diarize_long, from FLAC", speed(flac), our_bytes=flac.peak_bytes)


def diarize_minute(bench):
    call = find_calls(bench)[0]
    audio = call.write(bench.scratch / "minute.wav", _RATE, 60)
    [timing] = bench.race(Command(*bench.diarize_command(audio)))
    yield duration("diarize_minute", timing, 3, f"the whole process, on {call.description}.")


def _repeated(bench, call, period_s, count):
    """DER and the whole process's timing."""
    audio = call.write(bench.scratch / "call.wav", _RATE, count * period_s)
    command = Command(*bench.diarize_command("--overwrite", "--out-dir", bench.scratch, audio))
    [timing] = bench.race(command, rounds=1)
    said = read_rttm(bench.scratch / "call.rttm").get("call", [])
    return score_recording(call.repeated_turns(period_s, count), said).der, timing


def four_hours(bench):
    for call in find_calls(bench):
        period_s = measure_audio(call.source).duration_s
        count = math.ceil(bench.sized(4 * 3600) / period_s)
        alone, short = _repeated(bench, call, period_s, 1)
        der, long = _repeated(bench, call, period_s, count)
        yield Line(
            f"four_hours, {call.description}",
            f"{der:.2f}% DER on {count * period_s / 3600:.2f} h, in {long.cost:.1f} s",
            *("ours on the call alone", f"{alone:.2f}% DER"),
            target="within 1 point, under 600 MB",
            met=abs(der - alone) <= 1 and long.peak_bytes < 6e8,
            our_bytes=long.peak_bytes,
            their_bytes=short.peak_bytes,
        )
