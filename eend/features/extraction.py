"""One job's share of a feature directory."""

from pathlib import Path

import torch

from eend.config import FeatureConfig
from eend.errors import InputError
from eend.features.directory import forget_part, write_part
from eend.features.labels import frame_labels
from eend.features.mel import LogMel, has_signal
from eend.formats.ark import ark_writer
from eend.frames import num_output_frames
from eend.outputs.owner import OutputFolder
from eend.simulation.simulated_set import recordings

_LEAST_AUDIBLE = 0.05  # of the labelled speech


def extract(
    source: Path, folder: OutputFolder, share: slice, config: FeatureConfig, compress: bool
) -> None:
    dest, job, mel = folder.path, share.start + 1, LogMel(config)
    num_frames, num_speakers = {}, {}
    with (
        ark_writer(dest / f"feats.{job}.ark", compress) as feats,
        ark_writer(dest / f"labels.{job}.ark") as labels,
    ):
        for recording in recordings(source, config.sample_rate, share):
            if recording.turns is None:
                raise InputError(
                    f"{source}: has no rttm; training needs labels (see eend make-data)"
                )
            features = torch.cat(list(mel.stream(recording.blocks())))
            count = num_output_frames(len(features))
            marks = frame_labels(recording.turns, recording.region, count, mel.clock)
            spoken = marks[:, 1:].any(1)
            if spoken.any() and has_signal(features).numpy()[spoken].mean() < _LEAST_AUDIBLE:
                raise InputError(
                    f"{source}: {recording.name} is digital silence where its labels have speech; "
                    "check the audio and how it was converted"
                )
            feats.write(recording.name, features.numpy())
            labels.write(recording.name, marks)
            num_frames[recording.name] = len(features)
            num_speakers[recording.name] = marks.shape[1] - 1
        forget_part(folder, job)
    tables = feats.entries, labels.entries, num_frames, num_speakers
    write_part(dest, share, tables, feats.checksum + labels.checksum, config)
