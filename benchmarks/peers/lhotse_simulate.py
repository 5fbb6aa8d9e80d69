"""Our plan as lhotse's cuts, which it mixes, reverberates and turns into filter banks.

Building the cuts is not timed, and the features are not written anywhere.
"""

from functools import cache
from pathlib import Path

import lhotse
import numpy as np
from lhotse.cut import MixedCut, MixTrack

from eend.config import FeatureConfig
from eend.formats.plan import PLAN, read_plan
from eend.formats.tables import read_table

from ..worker import arguments, serve

_FEATURES = FeatureConfig()


def _recordings(folder):
    wavs = read_table(folder / "wav.scp")
    return cache(
        lambda name: lhotse.Recording.from_file(wavs[name]).resample(_FEATURES.sample_rate)
    )


def _piece(recording, start_s, length_s, at_s):
    length_s = min(length_s, recording.duration - start_s)
    return MixTrack(recording.to_cut().truncate(offset=start_s, duration=length_s), offset=at_s)


def read_cuts(source):
    speech, noises, rirs = (
        _recordings(source / "sources" / k) for k in ("speech", "noise", "rirs")
    )

    def voice(track, duration_s):
        pieces = [_piece(speech(name), *times) for name, *times in track.pieces]
        dry = MixedCut(track.speaker, pieces)
        return dry.pad(duration_s).reverb_rir(rirs(track.rir)) if track.rir else dry

    for name, duration_s, tracks, noise, snr_db, *_ in read_plan(source / PLAN):
        voices = MixedCut(name, [MixTrack(voice(track, duration_s)) for track in tracks])
        starts_s = np.arange(0, voices.duration - 0.01, noises(noise).duration).tolist()
        looped = [_piece(noises(noise), 0, voices.duration - at_s, at_s) for at_s in starts_s]
        yield MixedCut(name, [MixTrack(voices), MixTrack(MixedCut(noise, looped), snr=snr_db)])


def main(source):
    lhotse.set_caching_enabled(True)
    cuts = list(read_cuts(Path(source)))
    fbank = lhotse.Fbank(
        lhotse.FbankConfig(sampling_rate=_FEATURES.sample_rate, num_filters=_FEATURES.num_bins)
    )

    def work(step=1):
        return sum(len(cut.compute_features(fbank)) for cut in cuts[::step]) * fbank.frame_shift

    serve(work, lambda: work(step=10))


if __name__ == "__main__":
    main(**arguments())
