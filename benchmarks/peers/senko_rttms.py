"""Usage: senko_rttms AUDIO_DIR RTTM_DIR    Writes NAME.rttm for each NAME.wav."""

import sys
from pathlib import Path

from eend.formats.rttm import write_rttm
from eend.turns import Turn

from .senko_diarizer import load

diarize = load()
for path in sorted(Path(sys.argv[1]).glob("*.wav")):
    turns = [Turn(*turn) for turn in diarize(path)]
    write_rttm(Path(sys.argv[2], f"{path.stem}.rttm"), {path.stem: turns})
