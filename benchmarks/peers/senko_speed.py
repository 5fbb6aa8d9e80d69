"""Senko from an audio file to its turns, with its models already loaded."""

import soundfile

from ..worker import arguments, serve
from .senko_diarizer import load


def main(audio, warm_up_audio):
    diarize, duration_s = load(), soundfile.info(audio).duration

    def work():
        assert diarize(audio), "Senko found no speech"
        return duration_s

    serve(work, lambda: diarize(warm_up_audio))


main(**arguments())
