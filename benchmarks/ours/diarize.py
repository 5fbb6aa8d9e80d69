"""From an audio file to an RTTM, with the model already loaded."""

from pathlib import Path

import soundfile
import torch

from eend.allocator import reuse_freed_memory
from eend.formats.rttm import write_rttm
from eend.inference.diarizer import Diarizer

from ..worker import arguments, serve


def main(model, audio, device="cpu", bf16=True):
    reuse_freed_memory()  # as eend diarize does
    if not bf16:
        torch.cpu._is_avx512_bf16_supported = lambda: False
    diarizer, duration_s = Diarizer(model, device=device), soundfile.info(audio).duration

    def work():
        write_rttm(Path(f"{audio}.rttm"), {"call": diarizer(audio)})
        return duration_s

    serve(work)


main(**arguments())
