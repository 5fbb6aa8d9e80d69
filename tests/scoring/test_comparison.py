import json

import numpy as np
import pytest
from scipy.stats import bootstrap

from eend.scoring.comparison import bootstrap_ders
from tests.scoring.notation import rttm, save


def middle_95(draws):
    return tuple(np.percentile(draws, [2.5, 97.5]))


def test_the_interval_matches_the_normal_interval_of_a_mean_and_repeats():
    rates = np.random.default_rng(1).uniform(0, 20, (1, 400))
    half = 1.96 * rates.std() / 20
    ders = bootstrap_ders(rates, np.full_like(rates, 100))
    expected = rates.mean() - half, rates.mean() + half
    assert middle_95(ders) == pytest.approx(expected, abs=0.1 * half)
    assert (bootstrap_ders(rates, np.full_like(rates, 100)) == ders).all()


def test_a_difference_has_the_interval_of_scipys_paired_bootstrap():
    generator = np.random.default_rng(2)
    scored_s = generator.uniform(10, 1000, 60)
    first_s = scored_s * generator.uniform(0.05, 0.4, 60)
    second_s = first_s * generator.uniform(0.85, 1.05, 60)

    def difference(first_s, second_s, scored_s, axis):
        return 100 * (second_s - first_s).sum(axis) / scored_s.sum(axis)

    data = first_s, second_s, scored_s
    low, high = bootstrap(
        data, difference, paired=True, method="percentile", random_state=0
    ).confidence_interval
    first, second = bootstrap_ders(np.array(data[:2]), np.array([scored_s, scored_s]))
    assert middle_95(second - first) == pytest.approx((low, high), abs=0.05 * (high - low))
    assert middle_95(first)[0] < middle_95(second)[1] and high < 0  # only pairing shows the gain


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Of 10 s a recording, sa gets 5, 0 and 2 s wrong, and cb 1, 1 and 2 s."""
    monkeypatch.chdir(tmp_path)
    for path, texts in {
        "ref": ("A 0-5, B 5-10", "A 0-5, B 5-10", "A 0-4, B 4-8, C 8-10"),
        "exp/sa/test/rttm": ("x 0-10", "x 0-5, y 5-10", "x 0-4, y 4-10"),
        "exp/cb/test/rttm": ("x 0-5, y 5-9", "x 0-5, y 5-9", "x 0-4, y 4-10"),
    }.items():
        save(tmp_path / path, *map(rttm, texts, ["one", "two", "three"]))
    return "--collar=0", "ref", "exp/sa/test/rttm", "exp/cb/test/rttm"


def rows(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_two_systems_side_by_side(eend, files):
    status, out, err = eend("score", "--by-num-speakers", *files)
    assert (status, err) == (0, "")
    # Each bound is that of drawing one recording thrice, which has a chance of 1 in 27.
    assert {
        "recording scored s sa DER % cb DER %",
        "one 10.00 50.00 10.00",
        "2 2 25.00 10.00 50.0 100.0",
        "3 1 20.00 20.00 0.0 0.0",
        "sa 0.00 0.00 23.33 23.33 40.48 33.3 0.00 to 50.00",
        "cb minus sa -10.00 -40.00 to +10.00 1 1",
        "3 recordings; collar 0 s, overlap scored, region union",
    } <= set(rows(out))


def test_each_system_gets_the_figures_that_it_gets_alone(eend, files):
    result = json.loads(eend("score", "--json", *files, "ref")[1])
    for system, path in zip(result["systems"], [*files[2:], "ref"], strict=True):
        alone = json.loads(eend("score", "--json", *files[:2], path)[1])
        assert alone.items() <= system.items() and system["hypothesis"] == path
    assert [each["der"] for each in result["differences"]] == [-10, -23.333333, -13.333333]
    assert result["differences"][2] == {
        "system": "ref",
        "baseline": "exp/cb/test/rttm",
        "der": -13.333333,
        "interval": [-20, -10],
        "num_better": 3,
        "num_worse": 0,
    }


def test_one_system_by_number_of_speakers(eend, files):
    out = eend("score", "--by-num-speakers", *files[:3])[1]
    assert "2 2 0.00 0.00 25.00 25.00 37.50 50.0" in rows(out)
    assert out.splitlines()[-1] == eend("score", *files[:3])[1].splitlines()[-1]
    groups = json.loads(eend("score", "--json", *files[:3])[1])["by_num_speakers"]
    assert {n: (g["num_recordings"], g["der"]) for n, g in groups.items()} == {
        "2": (2, 25),
        "3": (1, 20),
    }


def test_only_speakers_inside_the_region_are_counted(eend, tmp_path):
    texts = {
        "uem": "rec 1 0.3 8",
        "ref": rttm("A 0.1-0.3, B 1-8, C 8-9"),
        "hyp": rttm("x 1-8, y 9-10"),
    }
    paths = [save(tmp_path / name, text) for name, text in texts.items()]
    result = json.loads(eend("score", "--json", "--uem", *paths)[1])
    assert (list(result["by_num_speakers"]), result["count_accuracy"]) == (["1"], 100)


def test_systems_that_treat_channels_differently_are_paired_by_recording(eend, tmp_path):
    reference = save(tmp_path / "ref", rttm("A 0-4"), rttm("B 4-8", channel="2"))
    mixed = save(tmp_path / "mixed", rttm("x 0-8"))
    options = "--collar=0", "--by-num-speakers", f"--report={tmp_path / 'a.html'}"
    _, out, err = eend("score", *options, reference, reference, mixed)
    assert {"rec 8.00 0.00 50.00", "mixed minus ref +50.00 - 0 1"} <= set(rows(out))
    assert err.startswith("eend score: mixed: 1 recording with channels") and err.count("\n") == 1


@pytest.mark.parametrize(
    ("more", "message"),
    [(["./exp/sa/test/rttm"], "given twice"), (range(40), "give their folder"), (["x"], "x: No")],
)
def test_mistakes_get_one_line(eend, files, more, message):
    status, out, err = eend("score", *files, *more)
    assert (status, out, err.count("\n")) == (1, "", 1) and message in err
