import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.errors import InputError
from eend.formats.uem import read_uem, write_uem
from tests.scoring.notation import rttm, save


def test_reads_any_channel_and_merges_stretches(tmp_path):
    text = "\ufeff;; scored\r\na.p1\tNA\t20\t30\r\n\r\na.p1 1 0 6 # intro\r\na.p1 0 4 10\r\nb 1 1 2"
    assert read_uem(save(tmp_path / "uem", text)) == {"a.p1": [(0, 10), (20, 30)], "b": [(1, 2)]}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("r 0 10", "four fields"),
        ("my call 1 0 10", "four fields"),
        ("r 1 0 end", "'end' is not a time"),
        ("r 1 10 5", "not the duration"),
        ("r 1 -1 5", "start of 0 or more"),
        ("r 1 0 1e9", "limit of 100 hours"),
    ],
)
def test_a_bad_line_is_named_with_its_cause(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"uem:2: .*{cause}"):
        read_uem(save(tmp_path / "uem", "r 1 0 1\n", line))


@given(st.sets(st.integers(0, 10**8), min_size=2, max_size=10))
def test_round_trip(tmp_path_factory, edges_ms):
    edges_s = [edge_ms / 1000 for edge_ms in sorted(edges_ms)]
    regions = {"é.1": list(zip(edges_s[::2], edges_s[1::2], strict=False))}
    path = tmp_path_factory.getbasetemp() / "round-trip.uem"
    write_uem(path, regions)
    assert read_uem(path) == regions


def test_a_folder_is_read_as_its_files(eend, tmp_path):
    (tmp_path / "uems").mkdir()
    with pytest.raises(InputError, match="holds no file named uem"):
        read_uem(tmp_path / "uems")
    save(tmp_path / "uems/rec.uem", "rec 1 0 4\n")
    save(tmp_path / "uems/b.UEM", "b 1 1 2\n")
    save(tmp_path / "uems/._rec.uem", "what macOS leaves behind")
    assert read_uem(tmp_path / "uems") == {"rec": [(0, 4)], "b": [(1, 2)]}
    reference = save(tmp_path / "ref.rttm", rttm("A 0-8"))
    hypothesis = save(tmp_path / "hyp.rttm", rttm("A 0-3"))
    options = "--collar", 0, "--uem", tmp_path / "uems"
    assert "25.00" in eend("score", *options, reference, hypothesis)[1]
