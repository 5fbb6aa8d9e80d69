import math

import pytest

from eend.errors import InputError
from eend.formats.history import read_history
from tests.scoring.notation import save

FIRST = '{"epoch": 1, "train_loss": 0.5, "valid_loss": 0.6, "valid_der": 30, "audio_hours": 2}\n'


def test_figures_that_were_not_measured_are_nan(tmp_path):
    second = '{"epoch": 2, "train_loss": 0.4, "valid_loss": null}'
    assert read_history(save(tmp_path / "history", FIRST, second)) == [
        (1, 0.5, 0.6, 30, 2),
        pytest.approx((2, 0.4, math.nan, math.nan, math.nan), nan_ok=True),
    ]


@pytest.mark.parametrize("line", [FIRST[:30], "[1]", '{"epoch": 2}', FIRST.replace("30", '"low"')])
def test_a_bad_line_is_named(tmp_path, line):
    with pytest.raises(InputError, match="history:2: not a one-line JSON object"):
        read_history(save(tmp_path / "history", FIRST, line))


def test_an_empty_history_is_refused(tmp_path):
    with pytest.raises(InputError, match="holds no epochs"):
        read_history(save(tmp_path / "history"))
