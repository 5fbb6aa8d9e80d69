"""From an audio file to an RTTM, with the model already loaded."""

from pathlib import Path

import soundfile

from eend.formats.rttm import write_rttm
from eend.inference.diarizer import Diarizer

from ..worker import arguments, serve


def main(model, audio, device="cpu"):
    diarizer, duration_s = Diarizer(model, device=device), soundfile.info(audio).duration

    def work():
        write_rttm(Path(f"{audio}.rttm"), {"call": diarizer(audio)})
        return duration_s

    serve(work)


main(**arguments())
