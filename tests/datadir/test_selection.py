from hypothesis import given
from hypothesis import strategies as st

from eend.datadir.directory import DataDir
from eend.datadir.selection import keep_main_speakers
from eend.turns import Turn


def seconds(spans):
    return {second for span in spans for second in range(int(span[0]), int(span[1]))}


@given(st.lists(st.tuples(st.integers(0, 50), st.integers(1, 5)), min_size=1, max_size=3))
def test_the_others_time_leaves_the_region(spans):
    main = [Turn(0, 40, "A"), Turn(30, 60, "B")]
    others = [Turn(start, start + length, "CD"[start % 2]) for start, length in spans]
    turns, region = {"r": others + main, "pair": main}, [(5, 20), (25, 50)]
    data = DataDir(durations_s={"r": 60, "pair": 60}, turns=turns, uem={"r": region})
    kept, changed = keep_main_speakers(data, 2)
    assert (changed, kept.turns) == (["r"], {"r": main, "pair": main})
    assert seconds(kept.uem["r"]) == seconds(region) - seconds(others)
    assert kept.uem["pair"] == [(0, 60)]
