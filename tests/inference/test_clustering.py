import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from eend.config import ClusteringConfig, Config, ModelConfig
from eend.errors import InputError
from eend.formats.posteriors import Embeddings, Posteriors, read_posteriors, write_posteriors
from eend.inference.clustering import SpeakerCount, cluster
from eend.inference.decoding import decode
from eend.inference.segments import find_segments, unit
from eend.inference.tuning import tune


def planted(seed, num_speakers, turns_each=6, shared=0.0, colour=0.3):
    """Turns of 3 s with pauses between, and embeddings as a good network would give them."""
    rng = np.random.default_rng(seed)
    voices = unit(unit(rng.normal(size=(num_speakers, 128))) + shared * unit(np.ones(128)))
    order = rng.permutation(np.repeat(np.arange(num_speakers), turns_each))
    labels = np.eye(num_speakers, dtype="f")[np.repeat(order, 35)]
    labels[np.arange(len(labels)) % 35 >= 30] = 0
    return labels, embedded(rng, labels, voices, colour)


def embedded(rng, labels, voices, colour=0.3):
    """``colour`` is how much the speakers' spectra differ, beside how much frames do."""
    noise = rng.normal(size=(len(labels), 128))
    talking = (labels.sum(1)[:, None] > [0, 1]).astype("f")
    local, pooled = (labels @ voices + scale * noise for scale in (0.2, 0.02))
    spectrum = labels @ rng.normal(0, colour, (len(voices), 40)) + rng.normal(size=(len(noise), 40))
    return Embeddings(talking, local.astype("e"), pooled.astype("e"), spectrum.astype("e"))


def assert_found(activity, labels):
    assert activity.shape == labels.shape
    assert np.array_equal(activity[:, (labels.T @ activity).argmax(1)], labels)


@settings(max_examples=15)
@given(st.integers(0, 999), st.integers(1, 20))
def test_planted_speakers_are_counted_and_found(seed, num_speakers):
    labels, embeddings = planted(seed, num_speakers)
    assert_found(cluster(embeddings, ClusteringConfig(), SpeakerCount()), labels)


def test_an_hour_of_sixty_speakers():
    labels, embeddings = planted(0, 60, turns_each=17)
    assert_found(cluster(embeddings, ClusteringConfig(), SpeakerCount()), labels)


def test_an_overlap_gets_both_of_its_speakers():
    rng = np.random.default_rng(0)
    labels = np.repeat([[1, 0, 0], [1, 0, 1], [0, 0, 1], [0, 1, 0]], [90, 10, 90, 90], 0)
    embeddings = embedded(rng, labels, unit(rng.normal(size=(3, 128))))
    assert_found(cluster(embeddings, ClusteringConfig(), SpeakerCount()), labels)


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ((2, None, None), 2),
        ((6, None, None), 6),
        ((None, 5, 9), 5),
        ((None, 2, 9), 4),
        ((None, None, 1), 1),
    ],
)
def test_the_count_keeps_to_its_bounds(options, found):
    activity = cluster(planted(0, 4)[1], ClusteringConfig(), SpeakerCount.from_options(*options))
    assert (activity.max(0) == 1).sum() == found


@pytest.mark.parametrize(
    "options",
    [
        (0, None, None),
        (2.5, None, None),
        (True, None, None),
        (101, None, None),
        (2, 1, None),
        (None, 3, 2),
    ],
)
def test_impossible_counts(options):
    with pytest.raises(InputError, match="speakers"):
        SpeakerCount.from_options(*options)


def test_alike_voices_are_parted_by_their_spectra():
    def found(colour):
        embeddings = planted(0, 2, turns_each=20, shared=1.6, colour=colour)[1]
        return cluster(embeddings, ClusteringConfig(), SpeakerCount())

    assert found(0).shape[1] == 1
    assert_found(found(0.7), planted(0, 2, turns_each=20)[0])


def test_a_change_of_line_makes_no_new_speakers():
    labels, embeddings = planted(0, 2, turns_each=40)
    embeddings.spectrum[len(labels) // 2 :, 20:] += 5
    assert_found(cluster(embeddings, ClusteringConfig(), SpeakerCount()), labels)


def test_whitening_evens_out_what_varies_within_segments():
    embeddings = planted(0, 3, turns_each=100, colour=9)[1]
    scales = np.linspace(1, 3, 40)
    segments = find_segments(embeddings._replace(spectrum=embeddings.spectrum * scales))
    np.testing.assert_allclose(np.diag(segments.scatter) / segments.degrees, scales**2, rtol=0.1)
    variances = np.square(scales[:, None] * segments.whitening()).sum(0)
    assert variances.sum() == pytest.approx(1, rel=0.03)
    assert variances.max() < 2 * variances.min()


@pytest.mark.parametrize("num_frames", [0, 2, 3, 25, 40])
def test_next_to_no_speech_is_one_speaker(num_frames):
    embeddings = planted(0, 1)[1].part(slice(num_frames))
    activity = cluster(embeddings, ClusteringConfig(), SpeakerCount())
    assert np.array_equal(activity, embeddings.talking[:, :1])


def test_stored_embeddings_are_tuned_until_alike_voices_are_parted(tmp_path):
    labels, embeddings = planted(0, 2, turns_each=20, shared=1.6, colour=0.45)
    truth = Posteriors("r", labels, 0.1, len(labels) / 10, embeddings)
    write_posteriors(tmp_path / "r.h5", truth)
    model = ModelConfig(subsampling="residual", output="embedding")
    config = Config(model=model, clustering=ClusteringConfig(0.05))
    reference = {"r": decode(truth, config.decoding)}
    best, der, untuned_der = tune([read_posteriors(tmp_path / "r.h5")], reference, {}, config, 0)
    assert best.clustering.threshold > 0.05
    assert der == 0 < 40 < untuned_der


def test_a_recording_played_many_times_keeps_its_speakers():
    """Its last second is an odd sound, which is too brief for a speaker however often it comes."""
    labels, embeddings = planted(0, 2)
    odd = embedded(np.random.default_rng(1), np.ones((10, 1)), unit(np.ones((1, 128))))
    repeated = Embeddings(
        *(np.concatenate([*pair] * 30) for pair in zip(embeddings, odd, strict=True))
    )
    activity = cluster(repeated, ClusteringConfig(), SpeakerCount())
    assert_found(activity[: len(labels)], labels)


@pytest.mark.parametrize(("pause_frames", "found"), [(0, 1), (5, 2)])
def test_alike_voices_that_run_on_into_each_other_are_one(pause_frames, found):
    rng = np.random.default_rng(0)
    voices = unit(unit(rng.normal(size=(2, 128))) + 1.1 * unit(np.ones(128)))
    turn = np.arange(20 + pause_frames)[:, None] < 20
    labels = np.concatenate([turn * np.eye(2)[who] for who in rng.integers(0, 2, 80)])
    embeddings = embedded(rng, labels, voices)._replace(pooled=np.ones((len(labels), 128), "e"))
    assert cluster(embeddings, ClusteringConfig(), SpeakerCount()).shape[1] == found
