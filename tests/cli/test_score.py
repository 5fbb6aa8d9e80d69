import json
import subprocess
import sys

import pytest

from eend.errors import InputError
from eend.scoring.scorer import Settings, score
from tests.scoring.notation import rttm, save

LATE, EARLY = "A 5-10, B 10-20", "x 0-10, y 10-20"


@pytest.fixture
def scored(eend, tmp_path):
    """Score two RTTM texts with no collar; returns the JSON and the warnings."""

    def run(reference, hypothesis, *options, uem=None):
        if uem is not None:
            options += ("--uem", save(tmp_path / "uem", uem))
        paths = save(tmp_path / "ref", reference), save(tmp_path / "hyp", hypothesis)
        status, out, err = eend("score", "--json", "--collar", 0, *options, *paths)
        assert status == 0, err
        return json.loads(out), err

    return run


def test_the_last_line_has_the_pooled_figures_and_the_settings(eend, tmp_path):
    paths = save(tmp_path / "ref", rttm(LATE)), save(tmp_path / "hyp", rttm(EARLY))
    status, out, err = eend("score", *paths)
    assert (status, err) == (0, "")
    assert out.splitlines()[1].split() == [
        "rec",
        "14.00",
        "0.00",
        "33.93",
        "0.00",
        "33.93",
        "25.00",
    ]
    assert out.splitlines()[-1] == (
        "DER 33.93% (missed 0.00, false alarm 33.93, confusion 0.00), JER 25.00%, 1 recording; "
        "collar 0.25 s, overlap scored, region union"
    )


def test_the_region_spans_both_files(scored):
    result, warnings = scored(rttm(LATE), rttm(EARLY))
    assert (result["der"], result["region"], warnings) == (33.333333, "union", "")
    assert result["recordings"]["rec"]["mapping"] == {"A": "x", "B": "y"}


def test_region_reference_gives_md_evals_figure_and_says_what_it_hides(scored):
    result, warnings = scored(rttm(LATE), rttm(EARLY), "--region", "reference")
    assert (result["der"], result["region"]) == (0, "reference")
    assert "outside the reference's extent" in warnings


def test_a_uem_applies_to_an_id_with_a_dot(scored):
    texts = rttm(LATE, "a.p1"), rttm(EARLY, "a.p1")
    result, warnings = scored(*texts, "--region", "reference", uem="a.p1 1 0 20")
    assert (result["der"], result["region"], warnings) == (33.333333, "uem", "")


@pytest.mark.parametrize("channels", ["0 1 NA", "1 <NA> 0", "NA 0 1", "<NA> NA <NA>"])
def test_the_name_of_a_single_channel_does_not_matter(scored, channels):
    ours, theirs, uem = channels.split()
    texts = rttm(LATE, channel=ours), rttm(EARLY, channel=theirs)
    result, warnings = scored(*texts, uem=f"rec {uem} 2 20")
    assert (result["der"], warnings) == (20, "")


def test_two_channels_on_both_sides_are_scored_apart(scored):
    reference = rttm("A 0-4") + rttm("B 4-8", channel="2")
    hypothesis = rttm("x 0-4") + rttm("x 4-9", channel="2")
    result, _ = scored(reference, hypothesis, uem="rec 1 0 3\nrec 2 0 9")
    ders = {name: row["der"] for name, row in result["recordings"].items()}
    assert (ders, result["scored_s"]) == ({"rec channel 1": 0, "rec channel 2": 25}, 7)


def test_two_channels_against_one_are_pooled(scored):
    result, warnings = scored(rttm("A 0-4") + rttm("B 4-8", channel="2"), rttm("x 0-4, y 4-8"))
    assert result["der"] == 0
    assert "scored as one channel: rec" in warnings


def test_a_missing_recording_is_missed_and_times_are_pooled(scored):
    reference = rttm("A 0-45, B 45-90", "long") + rttm("A 0-10", "short")
    result, warnings = scored(reference, rttm("x 0-45, y 45-90", "long"))
    assert (result["der"], result["missed_s"], result["jer"]) == (10, 10, 33.333333)
    assert "1 recording not in the hypothesis, scored as all missed: short" in warnings


def test_stray_recordings_are_counted_and_named(scored):
    strays = "".join(rttm("x 0-1", name) for name in "abcde")
    result, warnings = scored(rttm(LATE), rttm(EARLY) + strays, uem="a 1 0 9")
    assert result["der"] == 33.333333
    assert "5 recordings only in the hypothesis, not scored: a, b, c and 2 more" in warnings
    assert "1 recording not in the UEM, scored on the region 'union': rec" in warnings


def test_the_last_line_says_when_the_uem_covers_only_some(eend, tmp_path):
    path = save(tmp_path / "rttm", rttm(LATE, "a"), rttm(LATE, "b"))
    uem = save(tmp_path / "uem", "a 1 0 9")
    assert eend("score", "--uem", uem, path, path)[1].endswith(f"{uem} (union for 1 recording)\n")


def test_ignoring_overlap_says_when_a_doubled_line_hides_errors(scored):
    result, warnings = scored(rttm("A 0-4, A 0-4, B 4-8"), rttm("y 4-8"), "--ignore-overlap")
    assert (result["der"], result["ignore_overlap"]) == (0, True)
    assert "own lines overlap" in warnings


def test_a_data_directory_brings_its_uem_and_its_silent_recordings(eend, tmp_path):
    save(tmp_path / "data/rttm", rttm("A 0-10"))
    save(tmp_path / "data/wav.scp", "rec false |\nquiet false |\n")
    save(tmp_path / "data/uem", "rec 1 0 10\nquiet 1 0 10\n")
    save(tmp_path / "out/rec.rttm", rttm("x 0-15"))
    save(tmp_path / "out/quiet.RTTM", rttm("x 0-2", "quiet"))
    command = "score", "--json", "--collar", 0, tmp_path / "data", tmp_path / "out"
    _, out, warnings = eend(*command)
    result = json.loads(out)
    assert (result["der"], result["recordings"]["quiet"]["der"], warnings) == (20, None, "")
    assert json.loads(eend(*command, "--region", "union")[1])["der"] == 70


CROWD = ", ".join(f"s{index} 0-9" for index in range(65))


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ref": ""}, "nothing to score"),
        ({"ref": rttm("A 1-1.4")}, "nothing to score"),
        ({"ref": rttm("A 0-1, A 5-4")}, "ref:2: the duration, -1.000, is negative"),
        ({"ref": rttm(CROWD)}, "rec: more than 64 speakers talk at once"),
        ({"ref/rttm": rttm(LATE), "ref/uem": ""}, "the UEM is empty"),
        ({}, "ref: No such file"),
        ({"ref/notes.txt": ""}, "holds no file named rttm or *.rttm"),
        ({"ref/a.rttm": rttm(LATE), "ref/b.rttm": rttm(LATE)}, "rec also occurs in another RTTM"),
    ],
)
def test_bad_input_gets_one_line(eend, tmp_path, files, message):
    for name, text in files.items():
        save(tmp_path / name, text)
    status, out, err = eend("score", tmp_path / "ref", save(tmp_path / "hyp", rttm(EARLY)))
    assert (status, out, err.count("\n")) == (1, "", 1)
    assert message in err


@pytest.mark.parametrize("settings", [Settings(collar_s=-1), Settings(region="all")])
def test_bad_settings_are_refused_from_python_too(tmp_path, settings):
    path = save(tmp_path / "rttm", rttm(LATE))
    with pytest.raises(InputError, match="a collar of 0 to 60 s and a region from"):
        score(path, path, settings)


def test_scoring_waits_for_no_large_library(tmp_path):
    path = save(tmp_path / "rttm", rttm(LATE))
    command = [sys.executable, "-X", "importtime", "-m", "eend", "score", path, path]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "eend.scoring.der" in imports
    assert "numpy" not in imports
