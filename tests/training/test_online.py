from dataclasses import replace

import numpy as np
import pytest
import torch

from eend.config import Config, FeatureConfig, ModelConfig, OnlineConfig, TrainingConfig
from eend.datadir.directory import DataDir, read_data_dir, write_data_dir
from eend.features.mel import LogMel
from eend.simulation.render import Renderer
from eend.training.online.data import OnlineData
from eend.training.online.source import OnlineSource

ONLINE = OnlineConfig(
    steps_per_epoch=1,
    speeds=(0.9, 1.0),
    codecs=("none", "gsm"),
    max_bank_hours=0.2,
    reverberation=0.7,
    telephone=0.5,
    music=0.3,
    background_speech=0.3,
    level_step=0.3,
)
FEATURES = {"power": FeatureConfig(), "waveform": FeatureConfig(16000, 32, 10, 40)}


def rendered(source, scenes):
    inputs = source.renderer.pack(scenes)
    return source.features({name: torch.from_numpy(array) for name, array in inputs.items()})


@pytest.fixture(scope="module", params=FEATURES)
def source(request, voices):
    config = Config(FEATURES[request.param], ModelConfig(num_speakers=4))
    config = replace(config, online=replace(ONLINE, rendering=request.param))
    online_data = OnlineData(
        voices / "train", voices / "noise", voices / "rirs", (), voices / "noise"
    )
    training = TrainingConfig(chunk_s=8, batch_size=200)
    return OnlineSource(online_data, config, training, torch.device("cpu"))


def test_a_batch_sounds_like_its_scenes_written_as_audio(source, voices, tmp_path):
    for kind, name in {
        "speech": "train",
        "noise": "noise",
        "music": "noise",
        "rirs": "rirs",
    }.items():
        write_data_dir(tmp_path / "sources" / kind, DataDir(read_data_dir(voices / name).wavs))
    features = source.renderer.mel.config
    mel, renderer = LogMel(features), Renderer(tmp_path, features.sample_rate)
    scenes = [source.sampler.draw(str(seed)) for seed in range(16)]
    # Adding powers leaves out the peaks and notches of a room's frequency response.
    most_db = 3 if source.sampler.config.rendering == "power" else 1
    for scene, batched in zip(scenes, rendered(source, scenes), strict=True):
        samples = renderer.render(scene)
        if np.abs(samples).max() == 1:
            continue  # written audio is turned down so as not to clip
        written = mel.power(samples)
        blocks = [power.unflatten(0, (-1, 40)).mean(1) for power in (written, batched.exp())]
        loud = blocks[0] > blocks[0].max() / 1000
        assert (10 * (blocks[0] / blocks[1]).log10()[loud]).abs().mean() < most_db


def test_each_speakers_track_sounds_where_their_labels_say(source):
    agree = total = 0
    keys = [str(seed) for seed in range(20)]
    for key, labels in zip(keys, source.load(keys).labels, strict=True):
        scene = source.scene(key)._replace(level_step=None)
        for track, marks in zip([t for t in scene.tracks if t.speaker], labels.T, strict=False):
            dry = track._replace(rir=None, direct_db=None, gain_db=0 * track.gain_db)
            power = rendered(source, [scene._replace(tracks=[dry])])[0, 5::10].exp().mean(1)
            sounding = (power > 1e-3 * power.mean()).numpy()
            agree += (sounding & (marks > 0)).sum()
            total += (sounding | (marks > 0)).sum()
    assert agree / total > 0.93


def test_scenes_are_fresh_repeatable_and_of_every_kind(source):
    first, again, later = (source.load(source.batch(0, step)).labels for step in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, later)
    counts = np.bincount(np.concatenate([first, later]).any(1).sum(1))
    assert 0 < counts[0] < counts[1] < counts[2] > counts[4] > 0


def test_an_identity_is_one_speaker_at_one_speed(source):
    keys, seen = source.batch(0, 0), set()
    for key, identities in zip(keys, source.load(keys).inputs["identities"], strict=True):
        voices = [(t.speaker, t.speed) for t in source.scene(key).tracks if t.speaker]
        seen |= set(zip(voices, identities, strict=False))
    assert len(seen) == len(dict(seen)) == len({n for _, n in seen}) == source.num_identities


def test_a_scene_with_no_sound_is_digital_silence(source):
    assert rendered(source, [source.sampler.draw("a")._replace(tracks=[])]).max() < -23


def test_the_bank_keeps_to_its_size(voices):
    config = Config(online=OnlineConfig(1, max_bank_hours=0.02))
    source = OnlineSource(
        OnlineData(voices / "train"), config, TrainingConfig(), torch.device("cpu")
    )
    speakers = source.sampler.inventory.speakers
    assert len(speakers) == 16
    assert sum(sum(speaker.lengths_s[:-1]) for speaker in speakers) <= 72
