import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, linkage

from eend.config import ClusteringConfig, Config, ModelConfig
from eend.errors import InputError
from eend.formats.posteriors import Embeddings, Posteriors, read_posteriors, write_posteriors
from eend.inference.clustering import Clusters, SpeakerCount, cluster, condense, unit
from eend.inference.decoding import decode
from eend.inference.tuning import tune


def planted(seed, num_speakers, turns_each=6, shared=0.0):
    """Turns of 3 s with pauses between, and embeddings as a good network would give them."""
    rng = np.random.default_rng(seed)
    voices = unit(unit(rng.normal(size=(num_speakers, 128))) + shared * unit(np.ones(128)))
    order = rng.permutation(np.repeat(np.arange(num_speakers), turns_each))
    labels = np.eye(num_speakers, dtype="f")[np.repeat(order, 35)]
    labels[np.arange(len(labels)) % 35 >= 30] = 0
    return labels, embedded(rng, labels, voices)


def embedded(rng, labels, voices):
    noise = rng.normal(size=(len(labels), 128))
    talking = (labels.sum(1)[:, None] > [0, 1]).astype("f")
    local, pooled = (labels @ voices + scale * noise for scale in (0.25, 0.02))
    return Embeddings(talking, local.astype("e"), pooled.astype("e"))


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


@given(st.integers(0, 999), st.integers(2, 8))
def test_condensing_is_average_linkage(seed, most):
    vectors, ones = (
        unit(np.random.default_rng(seed).normal(size=(4 * most, 8))),
        np.ones(4 * most, "f"),
    )
    labels = fcluster(linkage(vectors, "average", "cosine"), most, "maxclust")
    expected = [vectors[labels == label, 0].sum() for label in set(labels)]
    sums = condense(Clusters(vectors, ones, ones), most).sums
    np.testing.assert_allclose(np.sort(sums[:, 0]), np.sort(expected), atol=1e-5)


def test_stored_embeddings_are_tuned_until_alike_voices_are_parted(tmp_path):
    labels, embeddings = planted(0, 2, turns_each=20, shared=1.5)
    truth = Posteriors("r", labels, 0.1, len(labels) / 10, embeddings)
    write_posteriors(tmp_path / "r.h5", truth)
    model = ModelConfig(subsampling="residual", output="embedding")
    config = Config(model=model, clustering=ClusteringConfig(0.65))
    reference = {"r": decode(truth, config.decoding)}
    best, der, untuned_der = tune([read_posteriors(tmp_path / "r.h5")], reference, {}, config, 0)
    assert best.clustering.threshold > 0.65
    assert der == 0 < 40 < untuned_der
