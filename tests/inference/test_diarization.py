"""The result: its figures, its formats, and the words that it is joined to."""

import csv
import io
import json
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend import Diarization, Diarizer, InputError
from eend.formats.rttm import read_rttm
from tests.conftest import ROOT
from tests.inference.stand_in import KINDS, count_right, write_stand_in

EXAMPLE = ROOT / "docs/example"
TALK = Diarization([(0, 4, "A"), (1, 2, "B"), (3.5, 6, "B"), (8, 9, "A")], "talk", 10, "a/talk.wav")


def timed(*words):
    """One segment, from (start, end, text)."""
    return {
        "start": words[0][0],
        "end": words[-1][1],
        "text": " ".join(text for *_, text in words),
        "words": [{"start": start, "end": end, "word": text} for start, end, text in words],
    }


def untimed(start, end, text):
    return {"start": start, "end": end, "text": text}


def who_said(turns, *segments):
    result = Diarization(turns, duration_s=20).with_transcript({"segments": list(segments)})
    return [f"{said.speaker}: {said.text}" for said in result.utterances]


def test_talk_times_and_overlap():
    assert TALK == [(0, 4, "A"), (1, 2, "B"), (3.5, 6, "B"), (8, 9, "A")]
    assert (TALK.talk_times_s, TALK.overlap_s) == ({"A": 5, "B": 3.5}, 1.5)
    assert TALK.without_overlaps() == [(0, 4, "A"), (4, 6, "B"), (8, 9, "A")]


TURNS = st.lists(st.tuples(st.integers(0, 15), st.integers(1, 5), st.sampled_from("ABC"))).map(
    lambda drawn: [(start, start + length, speaker) for start, length, speaker in drawn]
)


def grid(turns):
    """Speakers x seconds."""
    talking = np.zeros((3, 20), int)
    for start, end, speaker in turns:
        talking["ABC".index(speaker), start:end] = 1
    return talking


@given(TURNS)
def test_the_figures_agree_with_counting_seconds(turns):
    result, talking = Diarization(turns), grid(turns)
    rows = {name: row for name, row in zip("ABC", talking, strict=True) if row.any()}
    overlap = talking.sum(0) > 1
    assert result.talk_times_s == {name: row.sum() for name, row in rows.items()}
    assert result.overlap_times_s == {name: row[overlap].sum() for name, row in rows.items()}
    assert result.overlap_s == overlap.sum()
    alone = grid(result.without_overlaps())
    assert (alone <= talking).all()
    assert (alone.sum(0) == talking.any(0)).all()


def test_a_segment_is_split_where_the_speaker_changes():
    segment = timed((0, 1, "is"), (1, 2, "it"), (2.1, 3, "yes"), (3, 4, "sir"), (4.5, 5, "good"))
    turns = [(0, 2, "A"), (2, 4, "B"), (4.4, 5, "C")]
    assert who_said(turns, segment) == ["A: is it", "B: yes sir", "C: good"]


def test_a_sentence_stays_whole_under_a_backchannel_which_gets_its_own_speaker():
    sentence = timed((0, 1, "we"), (1, 2, "fixed"), (2, 3, "it"))
    turns = [(0, 1.2, "A"), (1, 2, "B"), (1.8, 3, "A")]
    assert who_said(turns, sentence) == ["A: we fixed it"]
    assert who_said([(0, 9, "A"), (4, 5, "B")], untimed(4, 5, "okay")) == ["B: okay"]


def test_without_word_times_the_change_falls_at_the_end_of_a_sentence():
    segment = untimed(0, 10, "How much do I owe you? It comes to forty dollars in all.")
    expected = ["A: How much do I owe you?", "B: It comes to forty dollars in all."]
    assert who_said([(0, 3, "A"), (7, 10, "B")], segment) == expected


def test_two_words_at_once_have_two_speakers():
    segment = timed((0, 1, "we"), (1, 2, "fixed"), (1.4, 2.2, "okay"))
    assert who_said([(0, 2.2, "A"), (1.4, 2.2, "B")], segment) == ["A: we fixed", "B: okay"]


def test_words_outside_the_turns():
    assert who_said([(0, 1, "A"), (9, 10, "B")], timed((7, 8, "so"))) == ["B: so"]
    assert who_said([], untimed(1, 2, "Thank you.")) == ["unknown: Thank you."]
    with pytest.raises(InputError, match="words at 60 s, but audio lasts 20 s"):
        who_said([], untimed(60, 61, "elsewhere"))


def test_an_empty_transcript_of_speech_gets_a_warning(caplog):
    assert who_said(TALK) == []
    assert "its transcript has no words" in caplog.text


WORDS = st.lists(
    st.tuples(st.text("aé好.,<-", min_size=1, max_size=4), st.none() | st.integers(0, 20))
)


@given(TURNS, st.lists(st.tuples(st.integers(0, 18), st.integers(0, 3), WORDS), max_size=4))
def test_no_word_is_lost_or_reordered(turns, drawn):
    segments = [
        untimed(start, start + length, " ".join(text for text, _ in words))
        | {"words": [{"word": text, "start": at, "end": at} for text, at in words]}
        for start, length, words in drawn
    ]
    result = Diarization(turns, duration_s=20).with_transcript(segments)
    said = "".join(word.text for utterance in result.utterances for word in utterance.words)
    assert said.split() == [text for *_, words in drawn for text, _ in words]
    assert all(0 <= each.start_s <= each.end_s for each in result.utterances)


def test_the_formats_with_words():
    first = timed((0.1, 0.5, "=1+1"), (0.5, 0.9, "<b>"))
    result = TALK.with_transcript([first, untimed(2, 3, "more"), untimed(4.5, 5.25, 'a, "b"')])
    assert result.format("txt") == (
        '[00:00:00.100 - 00:00:03.000] A: =1+1 <b> more\n[00:00:04.500 - 00:00:05.250] B: a, "b"\n'
    )
    assert result.format("srt").endswith('\n\n3\n00:00:04,500 --> 00:00:05,250\nB: a, "b"\n\n')
    vtt = "WEBVTT\n\n00:00:00.100 --> 00:00:00.900\nA: =1+1 &lt;b&gt;\n\n"
    assert result.format("vtt").startswith(vtt)
    assert list(csv.reader(io.StringIO(result.format("csv")))) == [
        ["path", "recording", "start_s", "end_s", "speaker", "text"],
        ["a/talk.wav", "talk", "0.1", "3.0", "A", "'=1+1 <b> more"],
        ["a/talk.wav", "talk", "4.5", "5.25", "B", 'a, "b"'],
    ]
    said = json.loads(result.format("json"))["utterances"][0]
    assert (said["speaker"], said["text"]) == ("A", "=1+1 <b>")
    assert said["words"][1] == {"start_s": 0.5, "end_s": 0.9, "text": "<b>"}


def test_the_formats_without_words():
    assert TALK.format("txt").startswith("[00:00:00.000 - 00:00:04.000] A\n")
    assert TALK.format("srt").startswith("1\n00:00:00,000 --> 00:00:04,000\nA\n\n2\n")
    with pytest.raises(InputError, match="choose from rttm"):
        TALK.format("docx")


def test_pyannote():
    pytest.importorskip("pyannote.core")
    annotation = Diarization([*TALK, (8, 9, "B")], "talk").to_pyannote()
    assert (annotation.uri, annotation.chart()) == ("talk", [("A", 5), ("B", 4.5)])


def test_without_pyannote(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyannote", None)
    with pytest.raises(ImportError, match="pip install"):
        TALK.to_pyannote()


def test_whispers_transcript_of_the_example(eend):
    status, printed, _ = eend(
        "diarize", "--transcript", EXAMPLE / "call.json", EXAMPLE / "call.flac"
    )
    segments = json.loads((EXAMPLE / "call.json").read_text())["segments"]
    expected = [f"speaker{index % 2 + 1}:{each['text']}" for index, each in enumerate(segments)]
    assert (status, [line.split("] ")[1] for line in printed.splitlines()]) == (0, expected)


def test_words_on_the_real_calls(shared, tmp_path):
    diarizer, counts = Diarizer(), dict.fromkeys(KINDS, 0)
    for call in sorted((shared / "data/calls").glob("*.flac")):
        result, truth = diarizer(call), read_rttm(call.with_suffix(".rttm"))[call.stem]
        for kind in KINDS:
            counts[kind] += count_right(
                result.with_transcript(write_stand_in(tmp_path, truth, kind))
            )
    shares = {kind: right / total for kind, (right, total) in counts.items()}
    # A CTM interleaves the words of an overlap, which hides whose they are.
    assert shares.pop("ctm") >= 0.93
    assert min(shares.values()) >= 0.95
