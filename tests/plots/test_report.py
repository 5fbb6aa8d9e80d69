import base64
import json
import re
from html.parser import HTMLParser

import pytest

from tests.scoring.notation import rttm, save

HOSTILE = '</script><script>alert("$style")</script>\'&amp;'


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        self.texts.append(text)

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]


@pytest.fixture
def report(eend, tmp_path):
    def run(reference, hypothesis, *options):
        paths = save(tmp_path / "<i>ref", reference), save(tmp_path / "hyp", hypothesis)
        status, _, err = eend(
            "score", "--collar", 0, "--report", tmp_path / "a.html", *options, *paths
        )
        assert status == 0, err
        return Page(tmp_path / "a.html")

    return run


def test_worst_recording_first_with_its_timeline(report):
    reference = rttm("A 0-6", "good") + rttm("A 0-8, B 6-12", "poor")
    page = report(reference, rttm("x 0-6", "good") + rttm("y 1-9, x 9-15", "poor"))
    assert [text for text in page.texts if text in ("good", "poor")] == ["poor", "good"]
    assert {"35.00%", "95% bootstrap interval 0.00 to 50.00"} <= set(page.texts)
    reference, hypothesis = json.loads(page.values("data-timeline")[0])
    colours = [colour for _, colour, _ in reference["lanes"]]
    assert hypothesis["lanes"] == [["y", colours[0], [1, 9]], ["x", colours[1], [9, 15]]]
    assert hypothesis["errors"] == [
        [0, 1, "missed", ["A"], []],
        [6, 8, "missed", ["B"], []],
        [8, 9, "confusion", ["B"], ["y"]],
        [12, 15, "false alarm", [], ["x"]],
    ]


def test_only_mapped_speakers_share_a_colour(report):
    reference = ", ".join(f"A{n} {n}-{n + 1}" for n in range(40))
    hypothesis = ", ".join(f"x{n} {n}-{n + 1}" for n in range(38, 80))
    groups = json.loads(report(rttm(reference), rttm(hypothesis)).values("data-timeline")[0])
    speakers = {}
    for speaker, colour, _ in groups[0]["lanes"] + groups[1]["lanes"]:
        speakers.setdefault(colour, []).append(speaker)
    assert [each for each in speakers.values() if each[1:]] == [["A38", "x38"], ["A39", "x39"]]


def test_settings_are_explained_and_warnings_are_repeated(report, tmp_path):
    uem = save(tmp_path / "uem", "one 1 0 5")
    reference = rttm("A 0-5", "one") + rttm("A 0-5", "<two>")
    page = report(reference, rttm("x 0-5", "one"), "--uem", uem, "--collar", 0.5)
    assert {
        "0.5 s on each side of every reference boundary is not scored",
        f"from {uem}; for 1 recording that it lacks, union: from the first start to the last end "
        "in either the reference or the hypothesis",
        "1 recording not in the UEM, scored on the region 'union': <two>",
        "1 recording not in the hypothesis, scored as all missed: <two>",
    } <= set(page.texts)


def test_names_stay_text(report, tmp_path):
    labels = rttm(f"{HOSTILE} 0-5", HOSTILE)
    page = report(labels, labels)
    assert [tag for tag, _ in page.tags].count("script") == 1
    assert {HOSTILE, str(tmp_path / "<i>ref")} <= set(page.texts)
    assert json.loads(page.values("data-timeline")[0])[0]["lanes"][0][0] == HOSTILE


def test_holds_the_curves_of_each_training_and_needs_no_other_file(report, tmp_path):
    epoch = '{"epoch": 1, "train_loss": 0.5, "valid_loss": NaN, "valid_der": 30}\n'
    options = [f"--history={save(tmp_path / name, epoch)}" for name in ("train", "adapt")]
    page = report(rttm("A 0-5"), rttm("x 0-5"), *options)
    pictures = [base64.b64decode(source.split(",")[1]) for source in page.values("src")]
    assert [b"Validation DER" in picture for picture in pictures] == [False, True] * 2
    assert page.values("href") == ["data:,"]
    assert not re.search(
        r"https?:(?!//www.w3.org/2000/svg)|url\(|@import", (tmp_path / "a.html").read_text()
    )


def test_replaces_an_earlier_report_but_no_other_file(eend, tmp_path):
    labels, notes = save(tmp_path / "rttm", rttm("A 0-5")), save(tmp_path / "b.html", "<p>Mine")
    for name, status in ("a.html", 0), ("a.html", 0), ("b.html", 1):
        assert eend("score", "--report", tmp_path / name, labels, labels)[0] == status
    assert notes.read_text() == "<p>Mine"


def test_never_replaces_an_input(eend, tmp_path):
    path = save(tmp_path / "rttm", rttm("A 0-5"))
    status, _, err = eend("score", "--report", path, path, path)
    assert (status, path.read_text()) == (1, rttm("A 0-5"))
    assert "is an input too" in err
