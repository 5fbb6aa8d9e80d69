import os
import subprocess
import unicodedata
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.errors import InputError
from eend.formats.tables import read_ids, read_table, write_table
from eend.formats.text import numbered_lines, parse_seconds, read_text

CLEAN = {"a": "/x/my call.wav", "zoë": "sox 'b c.wav' -t wav - |"}
words = st.text(st.characters(categories=["L", "N"]) | st.sampled_from("-_.$<'"), min_size=1)
words = words.map(partial(unicodedata.normalize, "NFC"))


@pytest.mark.parametrize(
    "text",
    [
        "a /x/my call.wav\nzoë sox 'b c.wav' -t wav - |\n",
        "zoë sox 'b c.wav' -t wav - |\r\na /x/my call.wav",
        "\ufeffa\t/x/my call.wav \n\n# a remark\n\ufeff  zoë   sox 'b c.wav' -t wav - |\r",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, text):
    (tmp_path / "t").write_bytes(text.encode())
    assert read_table(tmp_path / "t") == CLEAN
    assert read_ids(tmp_path / "t") == set(CLEAN)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a 1\n\na 2\n", "t:3: the id a is a duplicate of line 1, with another value"),
        (b"a 1\na 1\n", "t:2: the id a is a duplicate of line 1; .* fix-data"),
        (b"a 1\nb\n", "t:2: 'b' is not an id, a space and a value"),
        (b"a 1\nzo\x81 2\n", "t: not text in UTF-8"),
        ("a 1\n".encode("utf-16-le"), "t: not text in UTF-8"),
    ],
)
def test_a_fault_is_named_with_its_line(tmp_path, content, message):
    (tmp_path / "t").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "t")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["é", "Müller", "Ñ", "ÉÈ", "€", "O\u2019Neil"])
@pytest.mark.parametrize("before", ["", "# caf", "a 1\n" * 5000 + "b "], ids=len)
def test_text_in_the_encodings_that_editors_save(tmp_path, encoding, name, before):
    (tmp_path / "t").write_bytes(f"{before}{name}\r\nmodel:\r\n".encode(encoding))
    assert read_text(tmp_path / "t") == f"{before}{name}\nmodel:\n"


@given(st.text(st.characters(exclude_characters="\0\r\ufeff", exclude_categories=["Cs"])))
def test_utf_8_is_never_taken_for_another_encoding(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "utf-8"
    path.write_bytes(text.encode())
    assert read_text(path) == text


def test_an_id_is_composed_but_a_path_keeps_its_spelling(tmp_path):
    (tmp_path / "t").write_bytes("Jose\u0301 Jose\u0301.flac\n".encode())
    assert read_table(tmp_path / "t") == {"Jos\xe9": "Jose\u0301.flac"}


def test_a_missing_file_is_an_input_error(tmp_path):
    with pytest.raises(InputError, match="No such file"):
        list(numbered_lines(tmp_path / "absent"))


@pytest.mark.parametrize("text", ["1,5", "nan", "inf", "", "1:30", "1e9"])
def test_what_is_no_time_is_refused(text):
    with pytest.raises(InputError, match=r"^f:7: "):
        parse_seconds(text, "f:7")


@given(st.dictionaries(words, st.lists(words, min_size=1, max_size=3).map(" ".join)))
def test_tables_come_back_and_are_sorted_as_sort_sorts(tmp_path_factory, table):
    path = tmp_path_factory.getbasetemp() / "table"
    write_table(path, table)
    assert read_table(path) == table
    subprocess.run(["sort", "-c", path], env=os.environ | {"LC_ALL": "C"}, check=True)


@given(st.binary(max_size=60) | st.text("ab \t\r\n#\ufeff", max_size=30).map(str.encode))
def test_any_bytes_give_a_table_or_one_line(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "bytes"
    path.write_bytes(content)
    try:
        assert all(key.split() == [key] and value for key, value in read_table(path).items())
    except InputError as error:
        assert "\n" not in str(error)
