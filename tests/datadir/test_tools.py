import subprocess
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from eend.datadir.combining import combine
from eend.datadir.directory import DataDir, Segment, Side, read_data_dir
from eend.datadir.splitting import hold_out, split_evenly
from eend.errors import InputError
from eend.formats.tables import read_ids

UTILS = Path(__file__).resolve().parents[2] / "utils"
SPEAKERS = {"a": "AB", "b": "CDE", "c": "A", "quiet": ""}


@pytest.fixture
def source(folder):
    turns = [(name, who) for name, people in SPEAKERS.items() for who in people]
    return folder(
        "src",
        wav_scp="".join(f"{name} {name}.wav\n" for name in reversed(SPEAKERS)),
        reco2dur="".join(f"{name} 10\n" for name in SPEAKERS),
        uem="".join(f"{name} 1 1 9\n" for name in SPEAKERS),
        rttm="".join(f"SPEAKER {name} 1 1 2 <NA> <NA> {who} <NA> <NA>\n" for name, who in turns),
        segments="".join(f"{who}{name} {name} 1 3\n" for name, who in turns),
        utt2spk="".join(f"{who}{name} {who}\n" for name, who in turns),
        text="".join(f"{who}{name}{' hello there' * (who != 'B')}\n" for name, who in turns),
        spk2lang="A en\nC fr\n",
        spk2gender="A f\nB m\nC f\n",
    )


def tables(path):
    return {file.name: file.read_text() for file in Path(path).iterdir() if file.is_file()}


def test_a_subset_carries_every_table_and_keeps_silence(eend, source):
    status, _, said = eend("subset-data", "--max-speakers", 2, source, "out")
    assert status == 0
    assert "left out 1: b" in said
    line = "SPEAKER {} 1 1.000 2.000 <NA> <NA> {} <NA> <NA>\n".format
    assert tables("out") == {
        "wav.scp": "a a.wav\nc c.wav\nquiet quiet.wav\n",
        "reco2dur": "a 10\nc 10\nquiet 10\n",
        "reco2num_spk": "a 2\nc 1\nquiet 0\n",
        "uem": "a 1 1.000 9.000\nc 1 1.000 9.000\nquiet 1 1.000 9.000\n",
        "rttm": line("a", "A") + line("a", "B") + line("c", "A"),
        "segments": "Aa a 1 3\nAc c 1 3\nBa a 1 3\n",
        "utt2spk": "Aa A\nAc A\nBa B\n",
        "spk2utt": "A Aa Ac\nB Ba\n",
        "text": "Aa hello there\nAc hello there\nBa\n",
        "spk2lang": "A en\n",
        "spk2gender": "A f\nB m\n",
    }


@pytest.mark.parametrize(
    ("arguments", "kept"),
    [
        ("--first src 2", ["a", "b"]),
        ("--last src 1", ["quiet"]),
        ("--reco-list list src", ["b", "c"]),
        ("--exclude-list list src", ["a", "quiet"]),
        ("--spk-list list src", ["a", "c"]),
        ("--min-speakers 2 --max-speakers 2 src", ["a"]),
    ],
)
def test_ways_to_select(eend, source, arguments, kept):
    Path("list").write_text("b\r\nc c.wav\r\nA\r\n")
    assert eend("subset-data", *arguments.split(), "out")[0] == 0
    assert read_data_dir(Path("out")).recordings == kept


@pytest.mark.parametrize(
    ("arguments", "utterances"),
    [
        ("--utterances --first src 3", "Aa Ac Ba"),
        ("--utterances --spk-list list src", "Aa Ac"),
        ("--utt-list list src", "Cb"),
        ("--first src 1", "Aa Ba"),
    ],
)
def test_utterances_are_selected_as_in_kaldi(eend, source, arguments, utterances):
    (source / "rttm").unlink()
    Path("list").write_text("A\nCb b 1 3\n")
    assert eend("subset-data", *arguments.split(), "out")[0] == 0
    for table in ("segments", "utt2spk", "text"):
        assert sorted(read_ids(Path("out", table))) == utterances.split()
    assert read_ids(Path("out/wav.scp")) == {name[1] for name in utterances.split()}


@pytest.mark.parametrize("arguments", ["--utt-list list src", "--utterances --first src 1"])
def test_a_labelled_conversation_never_loses_a_turn(eend, source, arguments):
    Path("list").write_text("Ba\n")
    assert "whole recordings" in eend("subset-data", *arguments.split(), "out")[2]
    assert read_data_dir(Path("out")).labelled_speakers() == {"a": {"A", "B"}}


def test_a_folder_of_references_in_the_way_of_a_table_is_refused(eend, folder, source):
    folder("out", wav_scp="mine mine.wav\n")
    folder("out/rttm", mine="labels")
    status, _, said = eend("subset-data", source, "out")
    assert status == 1 and "out/rttm: is a folder" in said
    assert tables("out") == {"wav.scp": "mine mine.wav\n"}


def test_a_random_subset_follows_its_seed(eend, source):
    def draw(seed):
        eend("subset-data", "--seed", seed, source, 2, "out")
        return tuple(read_data_dir(Path("out")).recordings)

    draws = [draw(seed) for seed in range(4)]
    assert len(set(draws)) > 1
    assert [draw(seed) for seed in range(4)] == draws


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("subset-data src 5 out", "has only 4"),
        ("subset-data --min-speakers 4 src out", "--min-speakers leaves no recording"),
        ("subset-data src src/rttm", "is a file"),
        ("split-data src 0", "N: '0' is not a whole number"),
        ("split-data src a out", "give either"),
        ("split-data --hold-out 0.5 src src out", "three different"),
        ("combine-data out src bare", "bare: has no rttm"),
        ("combine-data out src other", "the id a is also in src"),
        ("combine-data out src absent", "absent: no such directory"),
        ("split-data --hold-out 0.5 bare train out", "one recording cannot be divided"),
        ("fix-data misnamed", "none of the turns belongs"),
    ],
)
def test_a_refusal_writes_nothing(eend, folder, source, command, message):
    folder("bare", wav_scp="z z.wav\n")
    folder("other", wav_scp="a elsewhere.wav\n", rttm="", uem="")
    folder("misnamed", wav_scp="a.wav a.wav\n", rttm=tables(source)["rttm"])
    before = sorted(Path().rglob("*"))
    status, _, said = eend(*command.split())
    assert status == 1
    assert message in said
    assert sorted(Path().rglob("*")) == before


def test_a_rewrite_leaves_nothing_stale_and_loses_nothing(eend, folder, source):
    before = tables(source)
    folder("src", notes="mine")
    eend("combine-data", source, folder("bare", wav_scp="z z.wav\n"))
    assert tables(source) == {"wav.scp": "z z.wav\n", "notes": "mine"}
    eend("combine-data", source, folder("bare", wav_scp="y y.wav\n"))
    assert tables(source / ".backup/1") == before
    assert tables(source / ".backup/2") == {"wav.scp": "z z.wav\n"}


def test_parts_for_jobs_combine_to_the_whole(eend, source):
    assert eend("split-data", source, 100)[:2] == (0, "4\n")
    parts = sorted((source / "split4").iterdir())
    assert [len(read_data_dir(part).wavs) for part in parts] == [1, 1, 1, 1]
    eend("combine-data", "joined", *parts, parts[0])
    eend("fix-data", source)
    assert tables("joined") == tables(source)


def test_combining_scores_all_of_a_recording_that_had_no_uem(eend, folder, source):
    eend("combine-data", "out", source, folder("b", wav_scp="z z.wav\n", reco2dur="z 7\n", rttm=""))
    uem = read_data_dir(Path("out")).uem
    assert (uem["a"], uem["z"]) == ([(1, 9)], [(0, 7)])


def test_fixing_drops_only_what_does_not_belong(eend, folder):
    path = folder(
        "d",
        wav_scp="é é.wav\r\nb b.wav\r\nb b.wav\r\nZ\tZ.wav\r\n",
        segments="u b 0 1\nv gone 0 1\nw b 1 2\nx b 2 2\n",
        utt2spk="x a\nv a\nu a\n",
    )
    before = tables(path)
    status, _, said = eend("fix-data", path)
    assert status == 0
    assert "dropped 3 line(s)" in said
    assert tables(path) == {
        "wav.scp": "Z Z.wav\nb b.wav\né é.wav\n",
        "segments": "u b 0 1\n",
        "utt2spk": "u a\n",
        "spk2utt": "a u\n",
    }
    assert tables(path / ".backup/1") == before
    assert eend("fix-data", path)[::2] == (0, "")


def calls_between(pairs):
    sides = {f"c{n}-{'AB'[k]}": Side(f"c{n}", k + 1) for n in range(len(pairs)) for k in (0, 1)}
    speakers = [f"s{who}" for pair in pairs for who in pair]
    return DataDir(
        wavs={name: f"{name}.flac" for name in sides},
        segments={
            name: Segment(name, 1, 2, who) for name, who in zip(sides, speakers, strict=True)
        },
        sides=sides,
    )


pairs = st.lists(st.lists(st.integers(0, 12), min_size=2, max_size=2, unique=True), min_size=1)


@given(pairs, st.integers(1, 20))
def test_parts_are_even_and_keep_calls_whole(pairs, most):
    data = calls_between(pairs)
    parts = split_evenly(data, most)
    sizes = [len(part.wavs) for part in parts]
    assert len(parts) == min(most, len(pairs))
    assert max(sizes) - min(sizes) <= 2
    assert all(len(sides) == 2 for part in parts for sides in part.calls().values())
    assert combine(dict(enumerate(parts))) == data


@given(pairs, st.floats(0.001, 0.999), st.integers(0, 9))
def test_no_speaker_is_on_both_sides_of_a_hold_out(pairs, fraction, seed):
    data = calls_between(pairs)
    rest, held = hold_out(data, fraction, True, seed)
    assert rest.wavs
    assert held.wavs
    assert not rest.speakers & held.speakers
    assert sorted(rest.recordings + held.recordings) == data.recordings


def test_a_hold_out_is_of_the_size_asked_for_and_holds_whole_calls():
    data = calls_between([(n % 100, (7 * n + 1) % 100) for n in range(200)])
    assert len(hold_out(data, 0.1, False, 0)[1].wavs) == 40
    held = hold_out(data, 0.1, True, 0)[1]
    assert len(held.wavs) == pytest.approx(40, abs=4)
    assert sum(len(sides) == 2 for sides in held.calls().values()) >= 5
    assert held == hold_out(data, 0.1, True, 0)[1] != hold_out(data, 0.1, True, 1)[1]


def test_a_hold_out_by_speaker_uses_the_names_in_an_rttm(eend, source):
    for name in ("segments", "utt2spk"):
        (source / name).unlink()
    for seed in range(4):
        eend(
            "split-data", "--hold-out", 0.5, "--by-speaker", "--seed", seed, source, "rest", "held"
        )
        assert set(read_data_dir(Path("held")).wavs) in (
            {"a", "c"},
            {"b", "quiet"},
            {"b"},
            {"quiet"},
        )


def test_one_speaker_cannot_be_held_out():
    data = DataDir({"a": "a", "b": "b"}, {name: Segment(name, 0, 1, "ann") for name in "ab"})
    with pytest.raises(InputError, match="all share speakers"):
        hold_out(data, 0.5, True, 0)


def test_the_scripts_with_kaldi_names(source):
    Path("utils").symlink_to(UTILS)

    def run(script, *args):
        return subprocess.run([f"utils/{script}.sh", *args], capture_output=True, text=True)

    odd = "it's $(touch ran)"
    assert run("subset_data_dir", "--first", "src", "3", odd).returncode == 0
    assert run("split_data", odd, "100").stdout == "3\n"
    assert run("combine_data", "out", f"{odd}/split3/1", f"{odd}/split3/2").returncode == 0
    assert "2 recordings" in run("fix_data_dir", "out").stdout
    assert (
        run("validate_data_dir", "--no-feats", "--no-text", "--audio=skip", "out").returncode == 0
    )
    assert run("validate_data_dir", "out").returncode == 1
    assert not Path("ran").exists()
    (source / "rttm").unlink()
    assert "5 utterances" in run("subset_data_dir", "src", "5", "five").stdout
