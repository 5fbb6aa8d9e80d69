"""Write call.flac, a made-up telephone call, and its true labels call.rttm, beside this file.

The voices are Piper's en_US-ljspeech-medium and en_US-john-medium, which were trained on
public-domain recordings (LJ Speech and LibriVox). Their timing varies from run to run.

    benchmarks/setup_peers.sh && .venv-peers/bin/python docs/example/make_example.py
"""

from pathlib import Path

import numpy as np
import soundfile
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from scipy.signal import butter, sosfilt

RATE = 8000
VOICES = {"shop": "ljspeech", "caller": "john"}
SPEECH_RMS, NOISE_RMS = 0.05, 0.0008
MARGIN_S = 0.4

# Who speaks, the seconds since the latest end of speech (negative to overlap), and the words.
SCRIPT = [
    ("shop", MARGIN_S, "Good morning, this is the bicycle shop."),
    ("caller", 0.45, "Hi, I left a green bike with you on Monday, and I wondered if it's ready."),
    ("shop", 0.5, "Yes, we fitted a new chain, and we tightened the brakes while we were at it."),
    ("caller", -2.0, "Okay."),
    ("caller", 0.35, "That's great, could I pick it up after work today?"),
    ("shop", -0.5, "Of course, we're open until half past six."),
    ("caller", 0.45, "Perfect, and how much do I owe you?"),
    ("shop", 0.4, "It comes to forty dollars, parts included."),
    ("caller", 0.35, "Thanks a lot, see you around six."),
]


def load_voice(name: str) -> PiperVoice:
    model = f"en/en_US/{name}/medium/en_US-{name}-medium.onnx"
    files = (hf_hub_download("rhasspy/piper-voices", model + end) for end in ("", ".json"))
    return PiperVoice.load(*files)


def trim(samples: np.ndarray) -> np.ndarray:
    """Drop the silence at each end, and shorten pauses to 0.2 s, so that one label is true.

    A 10 ms frame is silent if it is 30 dB or more below the loudest.
    """
    frames = np.pad(samples, (0, -len(samples) % (RATE // 100))).reshape(-1, RATE // 100)
    power = np.square(frames).mean(1)
    loud = np.flatnonzero(power > power.max() * 1e-3)
    near_loud = np.unique((loud[:, None] + np.arange(-10, 11)).clip(loud[0], loud[-1]))
    return frames[near_loud].ravel()


def say(voice: PiperVoice, words: str) -> np.ndarray:
    chunks = voice.synthesize(words, SynthesisConfig(length_scale=1.0))
    wide = np.concatenate([chunk.audio_float_array for chunk in chunks])
    telephone = butter(2, (200, 3600), "bandpass", fs=RATE, output="sos")
    samples = trim(sosfilt(telephone, soxr.resample(wide, voice.config.sample_rate, RATE)))
    return samples * SPEECH_RMS / samples.std()


def main() -> None:
    voices = {speaker: load_voice(name) for speaker, name in VOICES.items()}
    placed, end = [], 0
    for speaker, gap_s, words in SCRIPT:
        start, samples = end + round(gap_s * RATE), say(voices[speaker], words)
        placed.append((speaker, start, samples))
        end = max(end, start + len(samples))
    call = np.random.default_rng(0).normal(0, NOISE_RMS, end + round(MARGIN_S * RATE))
    lines = []
    for speaker, start, samples in placed:
        call[start : start + len(samples)] += samples
        times = f"{start / RATE:.3f} {len(samples) / RATE:.3f}"
        lines.append(f"SPEAKER call 1 {times} <NA> <NA> {speaker} <NA> <NA>\n")
    soundfile.write(Path(__file__).with_name("call.flac"), call, RATE, "PCM_16")
    Path(__file__).with_name("call.rttm").write_text("".join(lines))


if __name__ == "__main__":
    main()
