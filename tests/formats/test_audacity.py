import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.errors import InputError
from eend.formats.audacity import audacity_lines, read_audacity
from eend.formats.text import write_lines
from eend.turns import Turn


@pytest.mark.parametrize(
    "text",
    [
        "0.500000\t1.250000\tAnn Lee\n2.000000\t3.000000\tZoë\n",
        "\ufeff2,000000\t3,000000\tZoë\r\n0,500000\t1,250000\tAnn Lee\r\n",
        "0.5\t1.25\tAnn Lee\n\\\t100.0\t4000.0\n1.5\t1.5\ta point\n1.7\t1.7\t\n2\t3\tZoë",
        "0.5 1.25 Ann Lee\n2 3\tZoë\n",
        '"0.5"\t"1.25"\t"Ann Lee"\n"2"\t"3"\t"Zoë"\n',
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "l.txt").write_bytes(text.encode())
    assert read_audacity(tmp_path / "l.txt") == [Turn(0.5, 1.25, "Ann_Lee"), Turn(2, 3, "Zoë")]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1\t2\t", "has no text"),
        ("3.72\t6.39\tA\tgood morning", "fourth column, 'good morning'"),
        ("3\t2\tA", "runs from 3 to 2"),
        ("Hello, how are you?", "not an Audacity label"),
        ("1 200,5\t1 300,5\tA", "not an Audacity label"),
        ("#VALUE!\t2\tA", "not an Audacity label"),
    ],
)
def test_a_bad_label_is_named_with_its_line(tmp_path, line, message):
    (tmp_path / "l.txt").write_text(f"0\t1\tA\n{line}\n")
    with pytest.raises(InputError, match=f"l.txt:2: .*{message}"):
        read_audacity(tmp_path / "l.txt")


def test_a_transcript_in_the_labels_is_past_the_limit_of_speakers(tmp_path):
    write_lines(tmp_path / "l.txt", (f"{n}\t{n + 1}\tword {n}" for n in range(1001)))
    with pytest.raises(InputError, match="1000 speakers"):
        read_audacity(tmp_path / "l.txt")


@given(
    st.lists(st.tuples(st.integers(0, 10**6), st.integers(1, 999), st.text("aé<$1", min_size=1)))
)
def test_turns_come_back(tmp_path_factory, rows):
    turns = [Turn(start / 100, (start + length) / 100, who) for start, length, who in rows]
    path = tmp_path_factory.getbasetemp() / "labels.txt"
    write_lines(path, audacity_lines(turns))
    assert read_audacity(path) == sorted(turns)


@given(st.text('01.,e-\t \n\\"a', max_size=20))
def test_any_text_gives_turns_or_a_message(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.txt"
    path.write_text(text)
    try:
        assert all(0 <= turn.start_s < turn.end_s for turn in read_audacity(path))
    except InputError as error:
        assert str(error).startswith(f"{path}:")
