"""Write this folder's manifests with lhotse (1.33), which the project itself does not need.

usage: python -m tests.datadir.manifests.write

Paths in the manifests start at the folder that ``write_audio_files`` fills.
"""

import os
import tempfile
from pathlib import Path

import numpy as np

from tests.corpora import miniatures

HERE = Path(__file__).resolve().parent
MEETING = [("ann", 0, 0.5, 2.25), ("bob", 1, 2.5, 1.0), ("ann", 0, 5.0, 2.0)]


def write_audio_files():
    ann, bob = miniatures.voice(1, [(0.5, 2.75), (5, 7)]), miniatures.voice(6, [(2.5, 3.5)])
    miniatures.write_sound(Path("ann.wav"), ann)
    miniatures.write_sound(Path("bob.wav"), bob)
    miniatures.write_sound(Path("room.wav"), ann + bob)
    miniatures.write_sound(Path("array.wav"), np.stack([ann, bob], axis=1))
    return ann, bob


def main():
    from lhotse import AudioSource, CutSet, Recording, RecordingSet, SupervisionSet
    from lhotse import SupervisionSegment as Supervision

    def recording(name, *sources):
        return Recording(name, list(sources), 8000, 96000, 12.0)

    write_audio_files()
    room = Recording.from_file("room.wav")
    recordings = RecordingSet.from_recordings(
        [
            room,
            Recording.from_file("array.wav"),
            recording("piped", AudioSource("command", [0], "cat room.wav")),
            recording(
                "headsets", AudioSource("file", [0], "ann.wav"), AudioSource("file", [1], "bob.wav")
            ),
            Recording.from_file("room.wav", recording_id="unlabelled"),
        ]
    )
    supervisions = SupervisionSet.from_segments(
        Supervision(
            f"{each.id}-{k}", each.id, start, length, channel % each.num_channels, speaker=who
        )
        for each in recordings
        for k, (who, channel, start, length) in enumerate(MEETING)
        if each.id != "unlabelled"
    )
    recordings.to_file(HERE / "recordings.jsonl.gz")
    supervisions.to_file(HERE / "supervisions.jsonl")
    supervisions.to_file(HERE / "supervisions.json.gz")
    cuts = {cut.recording_id: cut for cut in CutSet.from_manifests(recordings, supervisions)}
    cuts["room"].truncate(offset=2, duration=8).cut_into_windows(4).resample(16000).to_file(
        HERE / "windows.jsonl.gz"
    )
    CutSet([cuts["array"].to_mono()[1]]).to_file(HERE / "channel.jsonl.gz")
    CutSet([cuts["room"].perturb_speed(1.1)]).to_file(HERE / "faster.jsonl.gz")
    CutSet([cuts["room"].mix(cuts["piped"])]).to_file(HERE / "mixed.jsonl.gz")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        main()
