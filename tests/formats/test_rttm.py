from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.errors import InputError
from eend.formats.rttm import read_rttm, read_rttm_channels, rttm_lines, write_rttm
from eend.limits import MAX_SPEAKERS_IN_RECORDING
from eend.turns import Turn
from tests.scoring.notation import rttm, save, turns

CLEAN = "SPEAKER r.1 1 0.5 2 <NA> <NA> Zoë <NA> <NA>\nSPEAKER r.1 1 3 1.25 <NA> <NA> B <NA> <NA>\n"
SAVED_AS = {
    "clean": CLEAN,
    "nine fields": CLEAN.replace(" <NA>\n", "\n"),
    "eight fields": CLEAN.replace(" <NA> <NA>\n", "\n"),
    "tabs": CLEAN.replace(" ", "\t"),
    "padded": CLEAN.replace(" ", "   ").replace("\n", " \n\n  "),
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "comments": f";; made by hand\n# and checked, a second time too\n{CLEAN}",
    "comments on the lines": CLEAN.replace("\n", " ;; not sure who\n"),
    "other types": f"SPKR-INFO r.1 1 <NA> <NA> <NA> unknown B <NA> <NA>\n{CLEAN}",
    "lower case": CLEAN.replace("SPEAKER", "speaker").replace("<NA>", "<na>"),
    "confidence": CLEAN.replace("B <NA>", "B 0.93"),
    "whole confidence": CLEAN.replace("B <NA>", "B 1"),
    "macOS accents": CLEAN.replace("ë", "e\u0308"),
    "unsorted": "\n".join(reversed(CLEAN.splitlines())),
    "two channels": CLEAN.replace("1 3", "<NA> 3"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_reads_files_as_people_save_them(tmp_path, form):
    path = save(tmp_path / "rttm", SAVED_AS[form])
    assert read_rttm(path) == {"r.1": turns("Zoë 0.5-2.5, B 3-4.25")}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("SPEAKER r.1 1 3 -1 <NA> <NA> B <NA> <NA>", "duration, -1, is negative"),
        ("SPEAKER r.1 1 -3 5 <NA> <NA> B <NA> <NA>", "start, -3, is negative"),
        ("SPEAKER r.1 1 abc 1 <NA> <NA> B <NA> <NA>", "'abc' is not a time"),
        ("SPEAKER r.1 1 3 1,5 <NA> <NA> B <NA> <NA>", "'1,5' is not a time"),
        ("SPEAKER r.1 1 nan 1 <NA> <NA> B <NA> <NA>", "'nan' is not a time"),
        ("SPEAKER r.1 1 3 inf <NA> <NA> B <NA> <NA>", "'inf' is not a time"),
        ("SPEAKER r.1 1 900000 1 <NA> <NA> B <NA> <NA>", "limit of 100 hours"),
        ("SPEAKER r.1 1 300000 300000 <NA> <NA> B <NA> <NA>", "limit of 100 hours"),
        ("SPEAKER r.1 1 3", "only 4 fields"),
        ("SPEAKER r.1 1 3 1 B", "only 6 fields"),
        ("SPEAKER r.1 1 3 1 <NA> <NA> Ann Lee <NA> <NA>", "cannot hold spaces"),
        ("SPEAKER r.1 1 3 1 <NA> <NA> Ann Lee", "cannot hold spaces"),
        ("SPEAKER c 1 0 10 <NA> <NA> Speaker 1 <NA>", "'Speaker 1' has a space"),
        ("SPEAKER c 1 0 10 <NA> <NA> Guest 2 <NA>", "'Guest 2' has a space"),
        ("SPEAKER c 1 0 10 <NA> <NA> Guest 00", "'Guest 00' has a space"),
        ("SPEAKER call 2 1 3 1 <NA> <NA> B <NA>", "cannot hold spaces"),
        ("SPEAKER,r.1,1,3,1,<NA>,<NA>,B,<NA>,<NA>", "not an RTTM line"),
        ("SPEAKR r.1 1 3 1 <NA> <NA> B <NA> <NA>", "not an RTTM line"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"bad.rttm:3: .*{cause}"):
        read_rttm(save(tmp_path / "bad.rttm", CLEAN, line))


def test_names_that_differ_only_after_a_space_are_not_merged(tmp_path):
    lines = [f"SPEAKER c 1 {number} 1 <NA> <NA> Guest {number} <NA>\n" for number in (0, 1)]
    with pytest.raises(InputError, match="rttm:2: the speaker 'Guest 1' has a space"):
        read_rttm(save(tmp_path / "rttm", *lines))


def test_keeps_channels_apart_on_request(tmp_path):
    path = save(tmp_path / "rttm", rttm("A 0-1"), rttm("B 0-2", channel="2"))
    assert read_rttm_channels(path) == {"rec": {"1": turns("A 0-1"), "2": turns("B 0-2")}}


def test_says_that_noscore_has_no_effect(tmp_path, caplog):
    read_rttm(save(tmp_path / "rttm", CLEAN, "NOSCORE r.1 1 0 1 <NA> <NA> <NA> <NA> <NA>"))
    assert "NOSCORE lines have no effect" in caplog.text


def test_speakers_are_limited_in_each_recording(tmp_path):
    lines = [rttm(f"s{index} 0-1") for index in range(MAX_SPEAKERS_IN_RECORDING)]
    assert len(read_rttm(save(tmp_path / "rttm", *lines, rttm("more 0-1", "other")))) == 2
    with pytest.raises(InputError, match="rec is past the limit of 1000 speakers"):
        read_rttm(save(tmp_path / "rttm", *lines, rttm("more 0-1")))


def test_written_turns_that_touch_still_do():
    assert list(rttm_lines("r", turns("B 1.0008-2, A 0.0004-1.0008"))) == [
        "SPEAKER r 1 0.000 1.001 <NA> <NA> A <NA> <NA>",
        "SPEAKER r 1 1.001 0.999 <NA> <NA> B <NA> <NA>",
    ]


@pytest.mark.parametrize(("recording", "speaker"), [("my call", "A"), ("r", "A B"), ("r", "")])
def test_an_unreadable_name_is_not_written(tmp_path, recording, speaker):
    path = save(tmp_path / "rttm", CLEAN)
    with pytest.raises(InputError, match="cannot be empty or hold spaces"):
        write_rttm(path, {recording: [Turn(0, 1, speaker)]})
    assert path.read_text(encoding="utf-8") == CLEAN


NAMES = st.text("aZ9é話.#;<>$'\"", min_size=1, max_size=6)
TURNS = st.builds(
    lambda start, length, name: Turn(start / 8, (start + length) / 8, name),
    st.integers(0, 10**6),
    st.integers(0, 999),
    NAMES,
)


@given(st.dictionaries(NAMES, st.lists(TURNS, min_size=1, max_size=5), max_size=3))
def test_round_trip(tmp_path_factory, recordings):
    path = tmp_path_factory.getbasetemp() / "round-trip.rttm"
    write_rttm(path, recordings)
    assert read_rttm(path) == {name: sorted(labels) for name, labels in recordings.items()}


@given(st.integers(0, len(CLEAN)), st.integers(0, 8), st.text("-.e19nai \n;", max_size=4))
def test_a_damaged_file_gives_valid_turns_or_a_message(tmp_path_factory, at, removed, added):
    path = tmp_path_factory.getbasetemp() / "damaged.rttm"
    with suppress(InputError):
        for labels in read_rttm(save(path, CLEAN[:at], added, CLEAN[at + removed :])).values():
            assert all(0 <= turn.start_s <= turn.end_s <= 360_000 for turn in labels)
