import json

import pytest

from eend.errors import InputError
from eend.inference.transcripts import read_transcript


@pytest.fixture
def read(tmp_path):
    def read(suffix, content, recording="call"):
        text = content if isinstance(content, str | bytes) else json.dumps(content)
        path = tmp_path / f"call.{suffix}"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_transcript(path, recording)

    return read


def cues(segments):
    return [(start_s, end_s, "".join(words).strip()) for start_s, end_s, words, _ in segments]


def word(text, start=None, end=None):
    return {"word": text} | ({} if start is None else {"start": start, "end": end})


def whisper(text, *words):
    return {"segments": [{"start": 1, "end": 4, "text": text, "words": words}]}


def cpp(text, start_ms, end_ms, **more):
    return {"offsets": {"from": start_ms, "to": end_ms}, "text": text, **more}


@pytest.mark.parametrize(
    ("content", "words", "times"),
    [
        (whisper(" \x1b[32mHi\x1b[0m\nthere.\0\ud83d"), [" Hi", " there."], [None, None]),
        (
            whisper(
                " A well-known fact", word(" A", 1, 2), word(" well", 2, 3), word("-known", 3, 4)
            ),
            [" A", " well-known", " fact"],
            [(1, 2), (2, 4), None],
        ),
        (
            whisper("It's $40 now", word("It's", 1, 2), word("$40"), word("now", 3, 4)),
            [" It's", " $40", " now"],
            [(1, 2), None, (3, 4)],
        ),
        (
            whisper(" Parts included", word(" Parks", 1, 2), word(" included", 2, 3)),
            [" Parts", " included"],
            [(1, 2), (2, 3)],
        ),
        (
            whisper("你好。OK", word("你好。", 1, 2), word("OK", 3, 4)),
            [" 你", "好。", "OK"],
            [(1, 2), (1, 2), (3, 4)],
        ),
    ],
    ids=["no word times", "openai-whisper", "WhisperX", "corrected text", "Chinese"],
)
def test_whisper(read, content, words, times):
    assert read("json", content) == [(1, 4, words, times)]


def test_whisper_cpp_tokens_become_words(read):
    tokens = [
        *(cpp("[_BEG_]", 0, 0), cpp(" Caf", 1000, 1200), cpp("FIRST", 1200, 1300)),
        *(cpp("SECOND", 1300, 1400), cpp(" open", 1500, 1900), cpp("?", 1900, 2000)),
        cpp("[_TT_100]", 2000, 2000),
    ]
    content = {
        "systeminfo": "AVX",
        "transcription": [cpp(" Café open?", 1000, 2000, tokens=tokens)],
    }
    raw = json.dumps(content, ensure_ascii=False).encode()
    raw = raw.replace(b"FIRST", b"\xc3").replace(b"SECOND", b"\xa9")  # the two bytes of é
    assert read("json", raw) == [(1, 2, [" Café", " open?"], [(1, 1.2), (1.5, 2)])]


def test_whisper_cpp_with_a_segment_for_each_token(read):
    parts = [cpp("", 0, 90), cpp(" bi", 90, 300), cpp("cycle", 300, 500), cpp(" shop", 500, 900)]
    expected = [(0, 0.09, ""), (0.09, 0.5, "bicycle"), (0.5, 0.9, "shop")]
    assert cues(read("json", {"transcription": parts})) == expected


def test_whisper_cpp_token_times_outside_their_segment_are_dropped(read):
    content = {"transcription": [cpp(" Hi", 9000, 9900, tokens=[cpp(" Hi", 100, 900)])]}
    assert read("json", content) == [(9, 9.9, [" Hi"], [None])]


SRT = """1
00:00:01,000 --> 00:00:02,500
{\\an8}<i>Café</i> <unk>
a < b

2
01:00:03,000 --> 01:00:04,000 X1:40 X2:600
42

3
01:00:05,000 --> 01:00:06,000
Room
101
"""


@pytest.mark.parametrize(
    "content",
    [
        SRT,
        SRT.replace("\n", "\r\n").encode("utf-16"),
        SRT.encode("cp1252"),
        SRT.replace("\n\n", "\n"),
        SRT.replace("\n", "\n\n"),
        SRT.replace(",000", ".0"),
        SRT[2:].replace("\n2\n", "\n").replace("\n3\n", "\n"),
    ],
    ids=["clean", "utf-16", "cp1252", "no blanks", "double spaced", "points", "no numbers"],
)
def test_srt(read, content):
    expected = [(1, 2.5, "Café <unk> a < b"), (3603, 3604, "42"), (3605, 3606, "Room 101")]
    assert cues(read("srt", content)) == expected


def test_vtt(read):
    content = (
        "WEBVTT - a call\n\nSTYLE\n::cue { color: red }\n\n00:01.000 --> 00:02.000 align:start\n"
        "<v Ann Lee>Fish &amp; <00:01.500><c.loud>chips</c></v>\n\nNOTE checked\nby ear\n\n"
        "part-2/7\n00:00:03.000 --> 00:00:04.000\nNOTE this &lt;b&gt;\n"
    )
    assert cues(read("vtt", content)) == [(1, 2, "Fish & chips"), (3, 4, "NOTE this <b>")]


def test_ctm_is_cut_at_pauses_and_between_channels(read):
    content = (
        ";; a comment\ncall A 1.0 0.5 good 0.9\ncall A 1.5 0.5 day NA lex ann\ncall A 3 1 bye\n"
        "call B 1.2 0.2 hi\nother 1 0 1 no\n"
    )
    segments = read("ctm", content)
    assert cues(segments) == [(1, 2, "good day"), (1.2, 1.4, "hi"), (3, 4, "bye")]
    assert segments[0].times == [(1, 1.5), (1.5, 2)]
    with pytest.raises(InputError, match="no words of third, only of call, other"):
        read("ctm", content, "third")


@pytest.mark.parametrize(
    ("suffix", "content", "message"),
    [
        ("json", '{"segments": [', "call.json:1: not JSON"),
        ("json", "[" * 100_000, "not as Whisper writes it"),
        ("json", {"text": "Hi"}, "not as Whisper writes it"),
        ("json", [{"start": 0, "end": 1, "text": None}], "segment 1: not as Whisper"),
        ("json", [{"start": 0, "end": "soon", "text": ""}], "segment 1: 'soon' is not a time"),
        ("json", [{"start": 2, "end": 1, "text": ""}], "runs from 2 to 1 s"),
        ("srt", "Dear all,\n", "has no times"),
        ("srt", SRT.replace("03,000 -->", "03,000 ->"), "call.srt:7: .* is not a cue's times"),
        ("ctm", "call 1 0.5 hi", "call.ctm:1: has 4 fields"),
        ("ctm", "call 1 0.5 -1 hi", "negative"),
        ("ctm", "call 1 0.5 1 New York", "'York' stands in the place of the confidence"),
        ("txt", "Hi", "ends in .json"),
    ],
    ids=range(12),
)
def test_bad_transcripts(read, suffix, content, message):
    with pytest.raises(InputError, match=message):
        read(suffix, content)
