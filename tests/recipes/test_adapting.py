import re

from eend import Diarizer
from eend.formats.rttm import read_rttm, write_rttm
from tests.conftest import ROOT
from tests.recipes.running import run


def test_from_a_folder_of_recordings_to_a_better_model(voices, eend, tmp_path):
    """These labels count a second after each turn as speech, which the model has to learn."""
    for name, count, speakers in (("pair", 8, 2), ("trio", 1, 3)):
        options = "--set=conversations", f"--num={count}", f"--num-speakers={speakers}"
        eend("simulate", *options, "--duration=30", voices / "train", tmp_path / name)
        eend("render", tmp_path / name)
        wider = {
            recording: [turn._replace(end_s=turn.end_s + 1) for turn in turns[:-2]] + turns[-2:]
            for recording, turns in read_rttm(tmp_path / name / "rttm").items()
        }
        write_rttm(tmp_path / name / "rttm", wider)
    labels = [f"--labels={tmp_path / name / 'rttm'}" for name in ("pair", "trio")]
    folders = [tmp_path / name / "audio" for name in ("pair", "trio")]
    assert eend("make-data", *labels, *folders, tmp_path / "mine")[0] == 0

    printed = run(ROOT / "steps/adapt.sh", "--nj=1", tmp_path / "mine", tmp_path / "exp")
    parts = [read_rttm(path) for path in tmp_path.glob("exp/data/adapt_[th]*/rttm")]
    [trio] = [part["trio-0000000"] for part in parts if "trio-0000000" in part]
    assert len({turn.speaker for turn in trio}) == 3
    before, after = map(float, re.findall(r"^(?:before|after): DER ([\d.]+)%", printed, re.M))
    assert after < 0.7 * before
    assert Diarizer(tmp_path / "exp/model.safetensors")(next(folders[0].iterdir()))
