"""Senko's whole pipeline with its defaults. Its interface takes no speaker count."""

import os

import senko


def load():
    """A function from a 16 kHz mono WAV file to its turns, as (start, end, speaker)."""
    # Senko's own warm-up compiles the clustering for over 20 minutes of audio, which it never gets.
    diarizer = senko.Diarizer(device="cpu", warmup=False)
    diarizer.logical_cores = int(os.environ["OMP_NUM_THREADS"])

    def diarize(path):
        result = diarizer.diarize(str(path))
        # Its merged segments are for display: they close pauses of up to 4 s.
        segments = result["raw_segments"] if result else []
        return [(segment["start"], segment["end"], segment["speaker"]) for segment in segments]

    return diarize
