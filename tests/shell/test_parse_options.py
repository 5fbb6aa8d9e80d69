import subprocess
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

UTILS = Path(__file__).resolve().parents[2] / "utils"
SCRIPT = """#!/usr/bin/env bash
# Usage: step.sh [options] DATA
#
#   --beta B   the mean pause
set -euo pipefail
# Not part of the help.
stage=0 beta=2 train_set=S1 verbose=false empty=
. "$(dirname "$0")/utils/parse_options.sh"
[[ ${1:-} != wrong ]] || usage_error
printf '%s\\0' "$stage" "$beta" "$train_set" "$verbose" "$empty" "$@"
"""
HELP = "Usage: step.sh [options] DATA\n\n  --beta B   the mean pause\n"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    (folder / "utils").symlink_to(UTILS)
    (folder / "step.sh").write_text(SCRIPT)
    (folder / "mine.conf").write_text("beta=5\ntrain_set=R2\n")
    (folder / "train.yaml").write_text("beta: 5\n")
    return folder


def step(folder, *args):
    return subprocess.run(["bash", "step.sh", *args], cwd=folder, capture_output=True)


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ("", "0 2 S1 false "),
        ("--stage -1 --beta=2.5 --train-set S1+R2 --verbose true a", "-1 2.5 S1+R2 true  a"),
        ("--train_set=a=b --empty --stage -- --beta", "0 2 a=b false --stage --beta"),
        ("--beta 3 --config mine.conf", "0 3 R2 false "),
        ("--config=mine.conf --train-set= data --stage 4", "0 5  false  data --stage 4"),
    ],
)
def test_options_set_variables(folder, args, expected):
    assert step(folder, *args.split()).stdout.decode().split("\0")[:-1] == expected.split(" ")


@settings(max_examples=25)
@given(
    st.lists(st.sampled_from([*" '\"\\\n*=;%é", "$(echo x)", "`id`", "--", "$HOME"])).map("".join)
)
def test_values_stay_text(folder, text):
    values = step(folder, "--train-set", text, f"--empty={text}").stdout.decode().split("\0")
    assert values[2] == values[4] == text


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--bta", "3"], "unknown option --bta"),
        (["--PATH", "/"], "unknown option --PATH"),
        (["--beta[$(touch made)]", "3"], "unknown option"),
        (["--beta"], "--beta needs a value"),
        (["--beta", "two"], "takes a number"),
        (["--verbose", "yes"], "takes true or false"),
        (["--stage", "1.5"], "whole number"),
        (["--stage", "a[$(touch made)]"], "whole number"),
        (["--config", "absent"], "no such file"),
        (["--config", "train.yaml"], "not YAML"),
    ],
)
def test_mistakes_get_one_line(folder, args, message):
    done = step(folder, *args)
    assert (done.returncode, done.stdout, done.stderr.count(b"\n")) == (2, b"", 1)
    assert message in done.stderr.decode() and not (folder / "made").exists()


def test_help_is_the_leading_comment(folder):
    asked, mistaken = step(folder, "--beta", "3", "--help"), step(folder, "wrong")
    assert (asked.returncode, asked.stdout.decode()) == (0, HELP)
    assert (mistaken.returncode, mistaken.stderr.decode()) == (2, HELP)


def test_an_array_collects_a_repeated_option(folder):
    script = "set -eu; sets=(); . utils/parse_options.sh; printf '%s|' \"${sets[@]}\""
    args = "--sets", "a b", "--sets=", "--sets=$(touch made)", "--sets", "*"
    done = subprocess.run(["bash", "-c", script, "step", *args], cwd=folder, capture_output=True)
    assert done.stdout == b"a b|$(touch made)|*|"
